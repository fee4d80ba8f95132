package luabind

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/array"
	"github.com/vkscript/vkscript/runtime/gpu"
)

// recorder is a stream or a command buffer, with the labels that are open on it.
type recorder struct {
	gpu.Recorder
	stream   *gpu.Stream // exactly one of these two is set
	commands *gpu.CommandBuffer
	value    *lua.LUserData
	library  *array.Library // of its device, once that is needed
}

func (s *Script) newStream(stream *gpu.Stream) *recorder {
	r := &recorder{Recorder: stream.From(luaValues), stream: stream}
	r.value = s.wrap(streamClass, r)
	return r
}

func (s *Script) newCommandBuffer(commands *gpu.CommandBuffer) *recorder {
	r := &recorder{Recorder: commands.From(luaValues), commands: commands}
	r.value = s.wrap(commandBufferClass, r)
	return r
}

// recording tells whether the script is inside a command buffer's record.
func (s *Script) recording() bool { return s.current != nil && s.current.commands != nil }

// runsLate tells whether commands run only some time after their calls, so that nothing can wait for them.
func (s *Script) runsLate() bool { return s.recording() || s.fusion != nil }

// currentOn returns the recorder for a short form on the device. A short form is a command that names no recorder, such as
// k(n, args) or buf:fill(0). Inside record that is the command buffer, even for another device: it then refuses the
// command, where running it at once would be a surprise.
func (s *Script) currentOn(d *gpu.Device) *recorder {
	switch {
	case s.current != nil && (s.current.commands != nil || s.current.Device() == d):
		return s.current
	case s.device != nil && s.device.Device == d:
		return s.device.main
	default:
		return s.deviceFor(d).main
	}
}

// here returns the recorder for a command on the script's current line.
func (c call) here(r *recorder) gpu.Recorder {
	if fusion := c.script.fusion; fusion != nil {
		return fusion.Recorder(c.atLine(r))
	}
	return c.atLine(r)
}

// atLine is like here, for a command that runs at once even inside a fused function.
func (c call) atLine(r *recorder) gpu.Recorder {
	c.moveToLine(r)
	return r.Recorder
}

func (c call) moveToLine(r *recorder) {
	if r.commands != nil { // a command buffer keeps the buffers of its commands
		c.script.VM.EndWatches()
	}
	file, line := vm.Where(c.LState)
	r.Move(c.script.untimed(), file, line)
}

func (c call) recorderOn(d *gpu.Device) gpu.Recorder { return c.here(c.script.currentOn(d)) }

// constructorOn is recorderOn for calls that take effect at once, also while a command buffer is recorded.
func (c call) constructorOn(d *device) gpu.Recorder {
	if c.script.recording() {
		return c.atLine(d.main)
	}
	return c.atLine(c.script.currentOn(d.Device))
}

// recordInto calls fn with r as the current recorder.
func (c call) recordInto(r *recorder, fn lua.LValue, args ...lua.LValue) error {
	s, previous := c.script, c.script.current
	if s.fusion != nil && r != previous && (r.commands != nil || s.recording()) {
		c.failf("a fused function cannot start or leave a recording; call the fused function inside record")
	}
	s.current = r
	defer func() { s.current = previous }()
	_, err := vm.Call(c.LState, fn, args...)
	return err
}

func recorderConstructors() []function {
	return []function{
		{"recorder", 0, func(c call) int { return c.push(c.script.currentOn(c.device().Device).value) }},
		{"stream", 1, func(c call) int {
			kind := c.options(c.Get(1), "kind").choice("kind", gpu.KindNames)
			stream, err := c.device().NewStream(gpu.Kind(kind))
			c.check(err)
			return c.push(c.script.newStream(stream).value)
		}},
		{"command_buffer", 1, func(c call) int {
			opts := c.options(c.Get(1), "barriers", "once", "kind")
			commands, err := c.device().NewCommandBuffer(gpu.CommandBufferOptions{
				Barriers: gpu.BarrierMode(opts.choice("barriers", gpu.BarrierModeNames)),
				Kind:     gpu.Kind(opts.choice("kind", gpu.KindNames)),
				Once:     opts.flag("once"),
			})
			c.check(err)
			return c.push(c.script.newCommandBuffer(commands).value)
		}},
	}
}

func (c call) selfRecorder() *recorder {
	return object[*recorder](c, "self", c.Get(1), "a stream or a command buffer")
}

func (c call) stages(name string, value lua.LValue) gpu.Stage {
	stages, err := gpu.ParseStages(c.someTexts(name, value)...)
	c.check(err)
	return stages
}

func (c call) someTexts(name string, value lua.LValue) []string {
	texts := c.texts(name, value)
	c.refuseEmpty(name, value, len(texts))
	return texts
}

// refuseEmpty is for the lists of a barrier, where an empty one would stand for everything.
func (c call) refuseEmpty(name string, value lua.LValue, length int) {
	if length == 0 && value != lua.LNil {
		c.failf("%s is an empty list; leave it out to mean all", name)
	}
}

func (c call) barrier(value lua.LValue) gpu.Barrier {
	opts := c.options(value, "src_stage", "dst_stage", "src_access", "dst_access", "buffers")
	accesses := func(name string) gpu.Access {
		access, err := gpu.ParseAccesses(c.someTexts(name, opts.get(name))...)
		c.check(err)
		return access
	}
	barrier := gpu.Barrier{
		SrcStage: c.stages("src_stage", opts.get("src_stage")), DstStage: c.stages("dst_stage", opts.get("dst_stage")),
		SrcAccess: accesses("src_access"), DstAccess: accesses("dst_access"),
	}
	for _, item := range c.oneOrList("buffers", opts.get("buffers")) {
		barrier.Resources = append(barrier.Resources, c.memoryOf("each item of buffers", item))
	}
	c.refuseEmpty("buffers", opts.get("buffers"), len(barrier.Resources))
	return barrier
}

// withRecorderMembers adds what streams and command buffers share. Commands return the recorder.
func withRecorderMembers(d definition) definition {
	here := func(c call) gpu.Recorder { return c.here(c.selfRecorder()) }
	d.methods = append(d.methods,
		function{"dispatch", 4, func(c call) int {
			c.dispatch(c.selfRecorder(), c.kernel("kernel", c.Get(2)), 3)
			return c.self(nil)
		}},
		function{"fill", 3, func(c call) int { return c.self(c.fill(c.selfRecorder(), c.Get(2), c.Get(3))) }},
		function{"update", 4, func(c call) int { return c.self(c.write(c.selfRecorder(), c.Get(2), c.Get(3), c.Get(4))) }},
		function{"copy", 3, func(c call) int { return c.self(c.copy(c.selfRecorder(), c.Get(2), c.Get(3))) }},
		function{"discard", 2, func(c call) int {
			if a := notPlain(c.Get(2)); a != nil && a.IsStrided() { // the bytes between its elements must be kept
				return c.self(nil)
			}
			return c.self(here(c).Discard(c.resource("destination", c.Get(2))))
		}},
		function{"barrier", 2, func(c call) int { return c.self(here(c).Barrier(c.barrier(c.Get(2)))) }},
		function{"signal_event", 3, func(c call) int {
			return c.self(here(c).SignalEvent(c.event("event", c.Get(2)), c.stages("stage", c.Get(3))))
		}},
		function{"reset_event", 3, func(c call) int {
			return c.self(here(c).ResetEvent(c.event("event", c.Get(2)), c.stages("stage", c.Get(3))))
		}},
		function{"wait_events", 3, func(c call) int {
			var events []*gpu.Event
			for _, item := range c.oneOrList("events", c.Get(2)) {
				events = append(events, c.event("each item of events", item))
			}
			return c.self(here(c).WaitEvents(events, c.barrier(c.Get(3))))
		}},
		function{"record", 2, func(c call) int {
			return c.self(c.recordInto(c.selfRecorder(), c.callback("fn", c.Get(2)), c.Get(1)))
		}},
		function{"label", 3, func(c call) int {
			r := c.selfRecorder()
			name, fn, plain := c.text("name", c.Get(2)), c.callback("fn", c.Get(3)), r.Recorder
			r.Recorder = plain.Labelled(name)
			defer func() { r.Recorder = plain }()
			return c.self(c.recordInto(r, fn, c.Get(1)))
		}},
	)
	d.properties["device"] = func(c call) lua.LValue { return c.script.deviceFor(c.selfRecorder().Device()).value }
	d.properties["recording"] = func(c call) lua.LValue { return lua.LBool(c.selfRecorder().Recording()) }
	d.properties["kind"] = func(c call) lua.LValue { return lua.LString(gpu.KindNames[c.selfRecorder().Kind()]) }
	d.properties["barriers"] = func(c call) lua.LValue { return lua.LString(gpu.BarrierModeNames[c.selfRecorder().Barriers()]) }
	return d
}

func (c call) stream(name string, value lua.LValue) *recorder {
	r := object[*recorder](c, name, value, "a stream")
	if r.stream == nil {
		c.expected(name, "a stream", value)
	}
	return r
}

func defineStream() definition {
	self := func(c call) *gpu.Stream { return c.stream("self", c.Get(1)).stream }
	return withRecorderMembers(definition{
		name: "Stream", kind: "stream",
		methods: []function{
			{"flush", 1, func(c call) int { return c.self(self(c).Flush()) }},
			{"sync", 2, func(c call) int { return c.push(lua.LBool(c.waitUpTo(c.Get(2), self(c).Sync))) }},
		},
		properties: map[string]property{
			"queue": func(c call) lua.LValue { return lua.LNumber(self(c).Queue()) },
		},
		operators: []function{{"__tostring", 1, func(c call) int {
			return c.push(lua.LString(fmt.Sprintf("%s stream on queue %d", gpu.KindNames[self(c).Kind()], self(c).Queue())))
		}}},
	})
}

func defineCommandBuffer() definition {
	self := func(c call) *gpu.CommandBuffer {
		if c.selfRecorder().commands == nil {
			c.expected("self", "a command buffer", c.Get(1))
		}
		return c.selfRecorder().commands
	}
	return withRecorderMembers(definition{
		name: "CommandBuffer", kind: "command_buffer",
		methods: []function{
			{"reset", 1, func(c call) int { return c.self(self(c).Reset()) }},
			{"stats", 1, func(c call) int { return c.push(c.tableOf(self(c).Stats())) }},
			{"submit", 2, func(c call) int {
				commands, opts := self(c), c.options(c.Get(2), "stream", "wait", "signal")
				stream := c.script.currentOn(commands.Device())
				if value := opts.get("stream"); value != lua.LNil && !c.script.recording() {
					stream = c.stream("stream", value)
				}
				submission, err := c.here(stream).Run(commands, gpu.SubmitOptions{
					Wait: c.points("wait", opts.get("wait")), Signal: c.points("signal", opts.get("signal")),
				})
				return c.made(submissionClass, submission, err)
			}},
		},
		properties: map[string]property{},
		operators: []function{{"__tostring", 1, func(c call) int {
			stats := self(c).Stats()
			return c.push(lua.LString(fmt.Sprintf("command buffer of %d commands, %d barriers", stats.Commands, stats.Barriers)))
		}}},
	})
}
