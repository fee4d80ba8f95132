package shader

import (
	"fmt"
	"sync"

	"github.com/ebitengine/purego"
)

// compilerStack is address space, of which a compile touches little. The compiler recurses once for each term
// of a sum, at about 700 bytes, so a generated expression overflows an ordinary thread's stack and ends the process.
const compilerStack = 256 << 20

// toNewThread reaches a thread that has just started, and toIdleThread one that has done its work.
// Threads are kept, because starting one would add much to a small compile.
var toNewThread, toIdleThread = make(chan func()), make(chan func())

var threadMain = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(uintptr) uintptr {
		for work := <-toNewThread; ; work = <-toIdleThread {
			work()
		}
	})
})

// goOnLargeStack is a go statement whose calls into C have a stack of compilerStack bytes.
func goOnLargeStack(work func()) error {
	select {
	case toIdleThread <- work:
		return nil
	default:
	}
	if err := startThread(threadMain(), compilerStack); err != nil {
		return fmt.Errorf("cannot start a thread for the shader compiler: %w", err)
	}
	toNewThread <- work
	return nil
}
