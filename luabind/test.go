package luabind

import (
	"cmp"
	"fmt"
	"time"

	"github.com/vkscript/vkscript/luabind/vm"
)

// TestRunner hears of a script's calls of vk.test. Without one, the first test that fails ends the script.
type TestRunner interface {
	// Begin tells whether to run a test.
	Begin(name string) bool
	// End gets the outcome of each test that ran, once its work on the devices is done.
	End(name string, took time.Duration, failure error)
}

func testFunctions() []function {
	return []function{{"test", 2, runTest}, {"assert_close", 3, assertClose}, {"assert_error", 2, assertError}}
}

func runTest(c call) int {
	s, name, fn := c.script, c.text("name", c.Get(1)), c.callback("fn", c.Get(2))
	if s.testing {
		return c.failf("a test cannot be inside another")
	}
	c.waiting()
	runner := s.opts.Tests
	if runner != nil && !runner.Begin(name) {
		return 0
	}
	c.label = ""
	c.check(s.finishStarted()) // a fault from before the test fails the file, not the test

	start, device := time.Now(), s.device
	s.testing = true
	_, failure := vm.Call(c.LState, fn)
	failure = cmp.Or(failure, s.FinishWork())
	s.testing, s.device = false, device
	if runner != nil {
		runner.End(name, time.Since(start), failure)
		c.passOnHalt(failure)
	} else if failure != nil {
		c.passOnHalt(failure)
		c.check(fmt.Errorf("the test '%s' failed: %w", name, failure))
	}
	return 0
}
