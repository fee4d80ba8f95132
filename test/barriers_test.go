package test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/shader"
)

// The manual checker is held against the Khronos layer's synchronization validation. A random program goes into a
// manual command buffer one command at a time. For each command that is refused, the layer must find a hazard in the
// same commands recorded unchecked; in those that were accepted, it must find none.
//
// The layer misses some hazards, in versions 1.3.239 and 1.4.341 alike. Plain programs stay clear of these, and for
// the others a refusal needs no second opinion:
//   - It takes a binding that is read and written for one that is only written.
//   - It lets dispatch_read cover uniform blocks.
//   - It chains a wait to barriers that came after the event's signal.
//   - It chains through the source top and the destination bottom, which stand for no stage, and (1.4.341) from
//     indirect to transfer.
//   - It lets a read see a write if it runs after another read that does. So it is asked again without that work.
//   - It never reports one dispatch's write after another's. No program can avoid that; see barrierUnseen.

const barrierUnseen = "writes 'b', which the dispatch at an unknown line writes"

const (
	barrierPrograms = 900
	barrierCommands = 14
	// Slices are whole cells, which every device binds as they are: a command of several steps has its own barriers.
	barrierCell, barrierCells = 64, 2
)

// barrierKernels use a and b in each way that a kernel can. They keep every word 0 or 1, so any buffer holds safe
// group counts.
var barrierKernels = []string{
	"layout(binding = 0) readonly buffer A { uint a[]; }; layout(binding = 1) writeonly buffer B { uint b[]; }; void main() { b[0] = a[0]; }",
	"layout(binding = 0) uniform A { uint a; }; layout(binding = 1) writeonly buffer B { uint b[]; }; void main() { b[0] = a; }",
	"layout(binding = 0) readonly buffer A { uint a[]; }; layout(binding = 1) buffer B { uint b[]; }; void main() { b[0] |= a[0]; }",
}

type barrierCommand struct {
	text   string
	record func(gpu.Recorder) error
}

type barrierRig struct {
	*rand.Rand
	device  *gpu.Device
	kernels []*gpu.Kernel
	buffers []*gpu.Buffer
	plain   bool
	events  []*gpu.Event // that the program has signalled, and may wait for

	mu       sync.Mutex
	messages []string
}

func newBarrierRig(t *testing.T) *barrierRig {
	rig := &barrierRig{Rand: rand.New(rand.NewPCG(1, 2))}
	instance := must(gpu.NewInstance(gpu.InstanceOptions{Validate: func(message string) {
		rig.mu.Lock()
		defer rig.mu.Unlock()
		rig.messages = append(rig.messages, message)
	}}))
	rig.device = must(instance.Open(gpu.Options{}))
	compiler := shader.New(shader.Config{})
	for _, text := range barrierKernels {
		code := must(compiler.Compile(t.Context(), shader.Source{Path: "kernel", Text: text, Inline: true}, shader.Options{}))
		// With a size given, an indirect dispatch is one command, and gets no barriers of its own.
		rig.kernels = append(rig.kernels, must(rig.device.NewKernel(code.SPIRV, gpu.KernelOptions{LocalSize: [3]uint32{1, 1, 1}})))
	}
	for range 3 {
		rig.buffers = append(rig.buffers, must(gpu.Upload(rig.device, make([]uint32, barrierCell*barrierCells))))
	}
	t.Cleanup(func() {
		if err := instance.Close(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return rig
}

func (r *barrierRig) slice(buffer, cells int) (*gpu.Buffer, string) {
	first := r.IntN(barrierCells - cells + 1)
	return must(r.buffers[buffer].Slice(first*barrierCell, cells*barrierCell)), fmt.Sprintf("%c[%d:%d]", 'x'+buffer, first, first+cells)
}

func (r *barrierRig) work() barrierCommand {
	order, cells := r.Perm(len(r.buffers)), 1+r.IntN(barrierCells)
	src, srcText := r.slice(order[0], cells)
	dst, dstText := r.slice(order[1], cells)
	switch r.IntN(6) {
	case 0:
		return barrierCommand{"fill " + dstText, func(c gpu.Recorder) error { return c.Fill(dst, 1) }}
	case 1:
		return barrierCommand{"update " + dstText, func(c gpu.Recorder) error { return c.Update(dst, make([]byte, dst.Size())) }}
	case 2:
		return barrierCommand{"copy " + srcText + " to " + dstText, func(c gpu.Recorder) error { return c.Copy(dst, src) }}
	}
	kernel, size := r.IntN(len(r.kernels)), gpu.Threads(1)
	if r.plain {
		kernel = r.IntN(len(r.kernels) - 1)
	}
	text := fmt.Sprintf("kernel %d from %s to %s", kernel, srcText, dstText)
	if r.IntN(3) == 0 {
		counts, countsText := r.slice(order[2], 1)
		size, text = gpu.Indirect(counts), text+" sized by "+countsText
	}
	return barrierCommand{text, func(c gpu.Recorder) error { return c.Dispatch(r.kernels[kernel], size, gpu.Args{"A": src, "B": dst}) }}
}

// side returns stages, and accesses that happen in them.
func (r *barrierRig) side() (stages gpu.Stage, accesses gpu.Access) {
	choices := []struct {
		stage    gpu.Stage
		accesses []gpu.Access
	}{
		{gpu.StageDispatch, []gpu.Access{gpu.AccessUniformRead, gpu.AccessDispatchRead, gpu.AccessDispatchWrite}},
		{gpu.StageTransfer, []gpu.Access{gpu.AccessTransferRead, gpu.AccessTransferWrite}},
		{gpu.StageIndirect, []gpu.Access{gpu.AccessIndirectRead}},
		{gpu.StageAll, []gpu.Access{gpu.AccessMemoryRead, gpu.AccessMemoryWrite}},
		{gpu.StageTop, nil},
		{gpu.StageBottom, nil},
	}
	for range 1 + r.IntN(2) {
		choice := choices[min(r.IntN(len(choices)), r.IntN(len(choices)))]
		stages |= choice.stage
		for _, access := range choice.accesses {
			accesses |= access * gpu.Access(r.IntN(2))
		}
	}
	return stages, accesses
}

func (r *barrierRig) barrier() (b gpu.Barrier, text string) {
	b.SrcStage, b.SrcAccess = r.side()
	b.DstStage, b.DstAccess = r.side()
	if r.plain {
		b.SrcStage, b.DstStage = b.SrcStage&^gpu.StageTop, b.DstStage&^gpu.StageBottom
		if b.DstAccess&gpu.AccessDispatchRead != 0 {
			b.DstAccess |= gpu.AccessUniformRead
		}
		if b.DstStage&gpu.StageIndirect != 0 {
			b.DstStage |= gpu.StageTransfer
		}
	}
	for range r.IntN(2) * (1 + r.IntN(3)) {
		part, partText := r.slice(r.IntN(len(r.buffers)), 1+r.IntN(barrierCells))
		b.Resources, text = append(b.Resources, part), text+" "+partText
	}
	return b, text
}

// command returns work, a barrier, the signal of a new event or a wait for an earlier one.
func (r *barrierRig) command() barrierCommand {
	b, ranges := r.barrier()
	events, choice := r.events, r.IntN(10)
	if r.plain && choice < 5 {
		r.events = nil
	}
	switch {
	case choice < 3:
		text := fmt.Sprintf("barrier %v/%v -> %v/%v%s", b.SrcStage, b.SrcAccess, b.DstStage, b.DstAccess, ranges)
		return barrierCommand{text, func(c gpu.Recorder) error { return c.Barrier(b) }}
	case choice < 5 && len(events) > 0:
		event := events[r.IntN(len(events))]
		b.SrcStage = 0 // Vulkan takes those of the signal
		text := fmt.Sprintf("wait %p %v -> %v/%v%s", event, b.SrcAccess, b.DstStage, b.DstAccess, ranges)
		return barrierCommand{text, func(c gpu.Recorder) error { return c.WaitEvents([]*gpu.Event{event}, b) }}
	case choice < 6:
		event := must(r.device.NewEvent())
		r.events = append(events, event)
		text := fmt.Sprintf("signal %p at %v", event, b.SrcStage)
		return barrierCommand{text, func(c gpu.Recorder) error { return c.SignalEvent(event, b.SrcStage) }}
	default:
		return r.work()
	}
}

// layerSays runs the commands unchecked, and returns the layer's messages.
func (r *barrierRig) layerSays(t *testing.T, commands []barrierCommand) []string {
	t.Helper()
	unchecked := must(r.device.NewCommandBuffer(gpu.CommandBufferOptions{Barriers: gpu.BarriersUnchecked}))
	var err error
	for _, buffer := range r.buffers { // 1.3.239 loses the part of an access that lies past the bytes that it has seen used
		err = errors.Join(err, unchecked.Fill(buffer, 0))
	}
	err = errors.Join(err, unchecked.Barrier(gpu.Barrier{}))
	for _, command := range commands {
		err = errors.Join(err, command.record(unchecked.Recorder))
	}
	if err = errors.Join(err, must(unchecked.Submit(gpu.SubmitOptions{})).Wait(t.Context()), unchecked.Reset()); err != nil {
		t.Fatal(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	messages := r.messages
	r.messages = nil
	return messages
}

// checkerSays records the commands into a manual command buffer, and returns the first refusal.
func (r *barrierRig) checkerSays(t *testing.T, commands []barrierCommand) error {
	t.Helper()
	manual := must(r.device.NewCommandBuffer(gpu.CommandBufferOptions{Barriers: gpu.BarriersManual}))
	for _, command := range commands {
		if err := command.record(manual.Recorder); errors.Is(err, gpu.ErrHazard) {
			return err
		} else if err != nil {
			t.Fatal(err)
		}
	}
	if added := manual.Stats().AddedBarriers; added > 0 {
		t.Fatalf("%d barriers were added", added)
	}
	return nil
}

// barrierShrink drops each command that the condition holds without, unless its text starts with one of the words.
func barrierShrink(commands []barrierCommand, holds func([]barrierCommand) bool, kept ...string) []barrierCommand {
	for i := len(commands) - 1; i >= 0; i-- {
		fewer := slices.Concat(commands[:i], commands[i+1:])
		if !slices.Contains(kept, strings.Fields(commands[i].text)[0]) && holds(fewer) {
			commands = fewer
		}
	}
	return commands
}

// dispute returns a hazard that only one of the two finds, or "".
func (r *barrierRig) dispute(t *testing.T, commands []barrierCommand) string {
	t.Helper()
	refusal, messages := r.checkerSays(t, commands), r.layerSays(t, commands)
	if refusal == nil && len(messages) > 0 {
		return "only the layer objects: " + messages[0]
	}
	if refusal == nil || len(messages) > 0 || !r.plain || strings.Contains(refusal.Error(), barrierUnseen) {
		return ""
	}
	sameRefusal := func(fewer []barrierCommand) bool { return fmt.Sprint(r.checkerSays(t, fewer)) == refusal.Error() }
	if len(r.layerSays(t, barrierShrink(commands, sameRefusal, "barrier", "signal", "wait"))) > 0 {
		return ""
	}
	return "only the checker objects: " + refusal.Error()
}

// report shows a dispute with as few of the commands as still have one.
func (r *barrierRig) report(t *testing.T, commands []barrierCommand) {
	t.Helper()
	commands = barrierShrink(commands, func(fewer []barrierCommand) bool { return r.dispute(t, fewer) != "" }, "signal")
	text := r.dispute(t, commands)
	for _, command := range commands {
		text += "\n" + command.text
	}
	t.Error(text)
}

func TestCheckerAgreesWithTheValidationLayer(t *testing.T) {
	t.Parallel()
	rig := newBarrierRig(t)
	for program := range barrierPrograms {
		var accepted []barrierCommand
		rig.plain, rig.events = program%3 == 0, nil
		for len(accepted) < barrierCommands {
			tried := append(slices.Clip(accepted), rig.command())
			if rig.checkerSays(t, tried) == nil {
				accepted = tried
			} else if rig.plain && rig.dispute(t, tried) != "" {
				rig.report(t, tried)
			}
		}
		if rig.dispute(t, accepted) != "" {
			rig.report(t, accepted)
		}
	}
}
