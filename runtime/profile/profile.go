// Package profile gathers where time goes, on devices and on the host, as a table and as a trace.
package profile

import (
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/internal/atomicfile"
)

// Profile sums up timings by name and label. Its memory does not grow with their number. It is safe for concurrent use.
type Profile struct {
	mu      sync.Mutex
	start   time.Time
	rows    map[rowKey]*row
	devices []*gpu.Device
	trace   *trace // nil without one

	moved, movedBefore traffic // now, and at the start
}

type rowKey struct{ name, label string }

type row struct {
	rowKey
	commands, calls int // on a device, and on the host
	device, host    time.Duration
	bytes, barriers int
	usage           gpu.Usage             // the most of any kernel in the row
	durations       map[time.Duration]int // how often each occurred on a device, to the three digits that are shown
}

// New returns an empty profile.
func New() *Profile { return &Profile{start: time.Now(), rows: map[rowKey]*row{}} }

// Trace writes every timing that arrives while body runs to a file that Perfetto opens.
// A path that cannot be written fails before body is called.
func (p *Profile) Trace(path string, body func()) error {
	return atomicfile.Write(path, func(file io.Writer) error {
		p.mu.Lock()
		p.trace = newTrace(file)
		p.mu.Unlock()
		body()
		p.mu.Lock()
		defer p.mu.Unlock()
		finished := p.trace
		p.trace = nil
		return finished.end()
	})
}

// Attach has the device time its commands for this profile.
func (p *Profile) Attach(device *gpu.Device) error {
	p.mu.Lock()
	number := len(p.devices)
	p.devices = append(p.devices, device)
	p.mu.Unlock()
	name := device.Info().Name
	return device.Profile(func(timings []gpu.Timing) { p.addTimings(number, name, timings) })
}

func (p *Profile) addTimings(device int, deviceName string, timings []gpu.Timing) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range timings {
		t := &timings[i]
		name := t.Kernel
		if name == "" {
			name = "(" + t.Kind + ")"
		}
		r := p.row(name, t.Label)
		r.commands, r.device, r.bytes, r.barriers = r.commands+1, r.device+t.Duration, r.bytes+t.Bytes, r.barriers+t.Barriers
		r.usage = gpu.Usage{
			Registers: max(r.usage.Registers, t.Usage.Registers), SpillBytes: max(r.usage.SpillBytes, t.Usage.SpillBytes),
			SharedBytes: max(r.usage.SharedBytes, t.Usage.SharedBytes),
		}
		r.durations[threeDigits(t.Duration)]++
		if p.trace != nil {
			p.trace.command(device, deviceName, name, t)
		}
	}
}

// Call is time that the host spent in one call.
type Call struct {
	// Name is the kernel's for a dispatch, which then shares a row with its time on the device.
	Name, Label string
	Site        gpu.Site
	Start       time.Time
	Duration    time.Duration
	// Inner is the part of Duration that calls inside this one have reported.
	Inner time.Duration
}

// AddCall notes a call that has ended. Calls come from one goroutine, so that they nest in the trace.
func (p *Profile) AddCall(call Call) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.row(call.Name, call.Label)
	r.calls, r.host = r.calls+1, r.host+call.Duration-call.Inner
	if p.trace != nil {
		p.trace.call(&call)
	}
}

// Reset empties the table. The trace goes on.
func (p *Profile) Reset() {
	p.CountTransfers()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.start, p.movedBefore = time.Now(), p.moved
	clear(p.rows)
}

// traffic is the bytes that have gone between the host and the devices.
type traffic struct{ uploaded, downloaded int }

// CountTransfers brings the bytes uploaded and downloaded up to date. String does not do this itself, since it
// can block while a kernel is stuck.
func (p *Profile) CountTransfers() {
	p.mu.Lock()
	devices := p.devices
	p.mu.Unlock() // a device calls in with its own lock held
	var sum traffic
	for _, device := range devices {
		stats := device.Stats()
		sum = traffic{sum.uploaded + stats.UploadedBytes, sum.downloaded + stats.DownloadedBytes}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.moved = sum
}

func (p *Profile) row(name, label string) *row {
	key := rowKey{name, label}
	r := p.rows[key]
	if r == nil {
		r = &row{rowKey: key, durations: map[time.Duration]int{}}
		p.rows[key] = r
	}
	return r
}

func threeDigits(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit)
}

func (r *row) median() (median time.Duration) {
	below := 0
	for _, median = range slices.Sorted(maps.Keys(r.durations)) {
		below += r.durations[median]
		if 2*below >= r.commands {
			break
		}
	}
	return median
}
