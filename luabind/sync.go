package luabind

import (
	"context"
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/vkscript/vkscript/luabind/vm"
	"github.com/vkscript/vkscript/runtime/gpu"
)

func (c call) event(name string, value lua.LValue) *gpu.Event {
	return object[*gpu.Event](c, name, value, "an event")
}

func (c call) semaphore(name string, value lua.LValue) *gpu.Semaphore {
	return object[*gpu.Semaphore](c, name, value, "a semaphore")
}

// points unpacks nothing, or {[semaphore] = value, ...}.
func (c call) points(name string, value lua.LValue) (points []gpu.Point) {
	if value != lua.LNil {
		vm.Each(c.table(name, value), func(key, value lua.LValue) {
			points = append(points, gpu.Point{
				Semaphore: c.semaphore("each key of "+name+", as in {[sem] = 1},", key), Value: uint64(c.count("each value of "+name, value)),
			})
		})
	}
	return points
}

func syncConstructors() []function {
	return []function{
		{"event", 0, func(c call) int {
			event, err := c.device().NewEvent()
			return c.made(eventClass, event, err)
		}},
		{"semaphore", 1, func(c call) int {
			semaphore, err := c.device().NewSemaphore(uint64(c.optionalCount("initial", c.Get(1), 0)))
			return c.made(semaphoreClass, semaphore, err)
		}},
	}
}

func waitFunctions() []function {
	return []function{
		{"wait_all", 2, func(c call) int {
			points := c.points("targets", c.table("targets", c.Get(1)))
			return c.push(lua.LBool(c.waitUpTo(c.Get(2), func(ctx context.Context) error { return gpu.WaitAll(ctx, points...) })))
		}},
		{"wait_any", 2, func(c call) int {
			targets := c.table("targets", c.Get(1))
			points, index := c.points("targets", targets), 0
			if !c.waitUpTo(c.Get(2), func(ctx context.Context) (err error) { index, err = gpu.WaitAny(ctx, points...); return err }) {
				return c.push(lua.LFalse)
			}
			var keys []lua.LValue
			vm.Each(targets, func(key, _ lua.LValue) { keys = append(keys, key) })
			return c.push(keys[index])
		}},
	}
}

func defineEvent() definition {
	self := func(c call) *gpu.Event { return c.event("self", c.Get(1)) }
	return definition{name: "Event", kind: "event", methods: []function{
		{"set", 1, func(c call) int { return c.self(self(c).Set(c.waiting())) }},
		{"reset", 1, func(c call) int { return c.self(self(c).Reset(c.waiting())) }},
		{"is_set", 1, func(c call) int {
			set, err := self(c).IsSet(c.waiting())
			c.check(err)
			return c.push(lua.LBool(set))
		}},
	}}
}

func defineSemaphore() definition {
	self := func(c call) *gpu.Semaphore { return c.semaphore("self", c.Get(1)) }
	value := func(c call) uint64 {
		value, err := self(c).Value()
		c.check(err)
		return value
	}
	return definition{
		name: "Semaphore", kind: "semaphore",
		methods: []function{
			{"value", 1, func(c call) int { return c.push(lua.LNumber(value(c))) }},
			{"signal", 2, func(c call) int {
				if c.script.recording() {
					c.failf("a signal cannot be recorded into a command buffer; give it to submit, as {signal = {[sem] = value}}")
				}
				return c.self(self(c).Signal(uint64(c.count("value", c.Get(2)))))
			}},
			{"wait", 3, func(c call) int {
				semaphore, value := self(c), uint64(c.count("value", c.Get(2)))
				return c.push(lua.LBool(c.waitUpTo(c.Get(3), func(ctx context.Context) error { return semaphore.Wait(ctx, value) })))
			}},
		},
		operators: []function{
			{"__tostring", 1, func(c call) int { return c.push(lua.LString(fmt.Sprintf("semaphore at %d", value(c)))) }},
		},
	}
}

func defineSubmission() definition {
	self := func(c call) *gpu.Submission { return object[*gpu.Submission](c, "self", c.Get(1), "a submission") }
	return definition{name: "Submission", kind: "submission", methods: []function{
		{"wait", 2, func(c call) int { return c.push(lua.LBool(c.waitUpTo(c.Get(2), self(c).Wait))) }},
		{"done", 1, func(c call) int {
			done, err := self(c).Done()
			c.check(err)
			return c.push(lua.LBool(done))
		}},
	}}
}
