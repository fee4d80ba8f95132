package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/units"
)

// The table shows at most so many rows of work on devices, and of calls on the host. One more row sums up the rest.
const mostDeviceRows, mostHostRows = 40, 8

// textColumns come first, and the rest are amounts.
const textColumns = 2

// Table returns the rows by their time on the device, then those of the host alone, and then the total.
// It has columns for registers, spills and shared memory only where a driver has reported them.
func (p *Profile) Table() (columns []string, cells [][]string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	rows := slices.SortedFunc(maps.Values(p.rows), func(a, b *row) int {
		return cmp.Or(cmp.Compare(min(b.commands, 1), min(a.commands, 1)), cmp.Compare(b.device, a.device), cmp.Compare(b.host, a.host),
			cmp.Compare(a.name, b.name), cmp.Compare(a.label, b.label))
	})
	split := slices.IndexFunc(rows, func(r *row) bool { return r.commands == 0 })
	if split < 0 {
		split = len(rows)
	}
	total := sum("total", rows)
	columns = []string{"name", "label", "calls", "device", "median", "share", "bytes", "barriers", "host"}
	hasUsage := slices.ContainsFunc(rows, func(r *row) bool { return r.usage != gpu.Usage{} })
	if hasUsage {
		columns = append(columns, "registers", "spills", "shared")
	}
	for _, r := range slices.Concat(shorten(rows[:split], mostDeviceRows), shorten(rows[split:], mostHostRows), []*row{total}) {
		cells = append(cells, r.cells(total.device)[:len(columns)])
	}
	return columns, cells
}

func shorten(rows []*row, most int) []*row {
	if len(rows) <= most+1 {
		return rows
	}
	return append(rows[:most:most], sum(fmt.Sprintf("%d more", len(rows)-most), rows[most:]))
}

func sum(name string, rows []*row) *row {
	all := &row{rowKey: rowKey{name: name}}
	for _, r := range rows {
		all.commands, all.calls, all.device, all.host = all.commands+r.commands, all.calls+r.calls, all.device+r.device, all.host+r.host
		all.bytes, all.barriers = all.bytes+r.bytes, all.barriers+r.barriers
	}
	return all
}

func (r *row) cells(totalDevice time.Duration) []string {
	when := func(applies bool, text string) string {
		if applies {
			return text
		}
		return ""
	}
	return []string{
		printable(r.name), printable(r.label), strconv.Itoa(cmp.Or(r.commands, r.calls)),
		when(r.commands > 0, units.Time(r.device)),
		when(len(r.durations) > 0, units.Time(r.median())),
		when(r.commands > 0, fmt.Sprintf("%.1f%%", 100*float64(r.device)/float64(max(totalDevice, 1)))),
		when(r.bytes > 0, units.Bytes(r.bytes)),
		when(r.commands > 0, strconv.Itoa(r.barriers)),
		when(r.calls > 0, units.Time(r.host)),
		when(r.usage.Registers > 0, strconv.Itoa(r.usage.Registers)),
		when(r.usage.SpillBytes > 0, units.Bytes(r.usage.SpillBytes)),
		when(r.usage.SharedBytes > 0, units.Bytes(r.usage.SharedBytes)),
	}
}

// printable keeps a name from breaking the table or steering a terminal.
func printable(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// String returns the table, and a line with the wall time and all that went to and from the devices.
func (p *Profile) String() string {
	columns, cells := p.Table()
	lines, widths := append([][]string{columns}, cells...), make([]int, len(columns))
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	for _, line := range lines {
		padded := make([]string, len(line))
		for i, cell := range line {
			padded[i] = fmt.Sprintf("%*s", widths[i], cell)
			if i < textColumns {
				padded[i] = fmt.Sprintf("%-*s", widths[i], cell)
			}
		}
		text.WriteString(strings.TrimRight(strings.Join(padded, "  "), " ") + "\n")
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	text.WriteString(units.Time(time.Since(p.start)) + " of wall time")
	if p.moved != p.movedBefore {
		fmt.Fprintf(&text, ", %s uploaded, %s downloaded",
			units.Bytes(p.moved.uploaded-p.movedBefore.uploaded), units.Bytes(p.moved.downloaded-p.movedBefore.downloaded))
	}
	return text.String()
}
