package tune

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/units"
)

// MaxVariants bounds a search, which takes over a tenth of a second for each.
const MaxVariants = 4096

// Combinations returns every way to pick one index below each of the counts. The last one varies fastest.
func Combinations(counts []int) ([][]int, error) {
	all := [][]int{{}}
	for _, count := range counts {
		if len(all)*count > MaxVariants {
			return nil, fmt.Errorf("lists of %v values make more than %d variants", counts, MaxVariants)
		}
		var longer [][]int
		for _, picks := range all {
			for pick := range count {
				longer = append(longer, append(picks[:len(picks):len(picks)], pick))
			}
		}
		all = longer
	}
	return all, nil
}

// Ranking is every variant: the usable ones from the fastest, and then the others.
type Ranking []Entry

// String returns a table, without a final newline.
func (r Ranking) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for i, e := range r {
		if problem, _, _ := strings.Cut(e.Problem, "\n"); problem != "" {
			fmt.Fprintf(table, "   -\t%s\t%s\n", e.Name, problem)
		} else {
			fmt.Fprintf(table, "%4d\t%s\t%8s %6.2fx  spread %.1f%%%s\n", i+1, e.Name, units.Time(e.Median),
				float64(max(e.Median, 1))/float64(max(r[0].Median, 1)), 100*e.Spread, usageCells(e.Usage))
		}
	}
	_ = table.Flush() // a Builder takes all
	return strings.TrimSuffix(text.String(), "\n")
}

func usageCells(u gpu.Usage) string {
	if u == (gpu.Usage{}) {
		return ""
	}
	return fmt.Sprintf("\t%d registers\t%s spilled\t%s shared", u.Registers, units.Bytes(u.SpillBytes), units.Bytes(u.SharedBytes))
}
