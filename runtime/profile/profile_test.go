package profile

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu"
)

const us = time.Microsecond

func TestTable(t *testing.T) {
	p := New()
	p.addTimings(0, "gpu", []gpu.Timing{
		{Kind: "dispatch", Kernel: "blur", Duration: 10 * us}, {Kind: "dispatch", Kernel: "blur", Duration: 20 * us, Barriers: 1},
		{Kind: "dispatch", Kernel: "blur", Duration: 720 * us, Barriers: 1},
		{Kind: "copy", Label: "out\x1b[2J", Duration: 250 * us, Bytes: 2048},
	})
	p.AddCall(Call{Name: "blur", Duration: 3 * us})
	p.AddCall(Call{Name: "vk.loop", Duration: 10 * us, Inner: 3 * us})
	_, got := p.Table()
	want := [][]string{
		{"blur", "", "3", "750 µs", "20.0 µs", "75.0%", "", "2", "3.00 µs"},
		{"(copy)", `"out\x1b[2J"`, "1", "250 µs", "250 µs", "25.0%", "2.00 KiB", "0", ""},
		{"vk.loop", "", "1", "", "", "", "", "", "7.00 µs"},
		{"total", "", "4", "1.00 ms", "", "100.0%", "2.00 KiB", "2", "10.0 µs"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%q\nwant\n%q", got, want)
	}
	p.Reset()
	if _, got := p.Table(); len(got) != 1 || got[0][2] != "0" {
		t.Errorf("after a reset: %q", got)
	}
}

func TestUsageAddsColumns(t *testing.T) {
	p := New()
	p.addTimings(0, "gpu", []gpu.Timing{
		{Kernel: "blur", Usage: gpu.Usage{Registers: 40, SharedBytes: 2048}}, {Kernel: "blur", Usage: gpu.Usage{Registers: 32, SpillBytes: 16}},
	})
	columns, cells := p.Table()
	if got := fmt.Sprintf("%q", [][]string{columns[9:], cells[0][9:]}); got != `[["registers" "spills" "shared"] ["40" "16 B" "2.00 KiB"]]` {
		t.Error("got", got)
	}
}

func TestManyTimingsStaySmall(t *testing.T) {
	p := New()
	for i := range 200_001 {
		p.addTimings(0, "gpu", []gpu.Timing{{Kernel: "k", Duration: time.Duration(i) * us}})
	}
	for i := range 100 {
		p.addTimings(0, "gpu", []gpu.Timing{{Kernel: "k", Label: fmt.Sprint(i), Duration: us}})
	}
	_, rows := p.Table()
	if kept := len(p.rows[rowKey{name: "k"}].durations); kept > 4000 || rows[0][4] != "100 ms" {
		t.Errorf("%d durations are kept, and their median is %s", kept, rows[0][4])
	}
	if rest := rows[len(rows)-2]; len(rows) != mostDeviceRows+2 || rest[0] != "61 more" || rest[3] != "61.0 µs" {
		t.Errorf("%d rows, ending in %q", len(rows), rest)
	}
}

func TestTraceKeepsNamesAndNeverOverlaps(t *testing.T) {
	const name = "a \"b\"\\\n<c>"
	p, path := New(), filepath.Join(t.TempDir(), "trace.json")
	err := p.Trace(path, func() {
		start := p.trace.origin.Add(100 * us)
		p.addTimings(0, name, []gpu.Timing{{Kernel: name, Start: start, Duration: 1500}, {Kind: "fill", Start: start.Add(us), Duration: 2 * us}})
	})
	if err != nil {
		t.Fatal(err)
	}
	type event struct {
		Name    string
		TS, Dur float64
	}
	var trace struct{ TraceEvents []event }
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &trace)
	}
	if err != nil {
		t.Fatal(err)
	}
	got, want := trace.TraceEvents[len(trace.TraceEvents)-2:], []event{{name, 100, 1.5}, {"(fill)", 101.5, 1.5}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
