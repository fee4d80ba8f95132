package live

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/vkscript/vkscript/luabind"
	"github.com/vkscript/vkscript/luabind/live/panel"
	"github.com/vkscript/vkscript/runtime/gpu"
	"github.com/vkscript/vkscript/runtime/watch"
)

// Prompt keeps the shaders of one long-lived Lua state up to date, as a REPL needs.
type Prompt struct {
	// Script is the Lua state.
	Script *luabind.Script

	host    *luabind.Host
	panel   *panel.Panel
	log     io.Writer
	watcher *watch.Watcher
	broken  bool // the last reload failed
}

// NewPrompt makes the Lua state. The options' Live and that one's Panel must be set. Reloads are told to log.
func NewPrompt(host *luabind.Host, options luabind.ScriptOptions, log io.Writer) (*Prompt, error) {
	watcher, err := watch.New()
	if err != nil {
		return nil, err
	}
	options.OnShaderFile = watcher.Add
	return &Prompt{Script: host.NewScript(options), host: host, panel: options.Live.Panel, log: log, watcher: watcher}, nil
}

// Close closes the Lua state.
func (p *Prompt) Close() error {
	_ = p.watcher.Close() // nothing depends on it any more
	return p.Script.Close()
}

// Run calls entry with every shader as it is saved now, and follows later saves between the frames of a loop.
// If entry loses the device, the next one opens it again.
func (p *Prompt) Run(ctx context.Context, entry func() error) error {
	p.follow(ctx, p.watcher.Check())()
	p.Script.ForgetKeptSites()
	watching, stop := context.WithCancel(ctx)
	var follower sync.WaitGroup
	follower.Go(func() { p.followInLoop(ctx, watching.Done()) })
	err := entry()
	stop()
	follower.Wait()
	select {
	case late := <-p.Script.Loops().Between:
		late()
	default:
	}
	if p.host.Devices().Lost() {
		_ = p.host.Close(ctx) // it would tell of the loss once more
		p.Script.ForgetDevices()
		fmt.Fprintln(p.log, "the device was lost, with its buffers, images and kernels; the next line opens it again")
	}
	return err
}

// Sync waits for the work that is queued.
func (p *Prompt) Sync() error { return p.host.Devices().Sync(gpu.SoleSignaller(p.Script.VM.Context())) }

func (p *Prompt) followInLoop(ctx context.Context, done <-chan struct{}) {
	for {
		select {
		case <-p.watcher.Ready():
		case <-done:
			return
		}
		applied, apply := make(chan struct{}), p.follow(ctx, p.watcher.Take())
		p.Script.Loops().Between <- func() {
			apply()
			close(applied)
		}
		select {
		case <-applied:
		case <-done:
			return
		}
	}
}

// follow compiles the changed shaders, and returns what swaps them in and tells the outcome.
func (p *Prompt) follow(ctx context.Context, change watch.Change) (apply func()) {
	if len(change.Paths) == 0 {
		return func() {}
	}
	what, start := describe(change.Paths), time.Now()
	next, err := p.host.Kernels().Prepare(ctx, p.watcher.Add)
	return func() {
		if err == nil && len(next) == 0 && !p.broken {
			return // the script has loaded the new text itself
		}
		if err == nil {
			_, err = next.Apply()
			p.Script.FollowArguments()
		}
		p.broken = err != nil
		line, problem := fmt.Sprintf("reloaded %s in %s", what, since(start)), ""
		if err != nil {
			line, problem = fmt.Sprintf("could not reload %s; the last good version stays in force", what), Report(err)
			fmt.Fprintln(p.log, problem)
		}
		fmt.Fprintln(p.log, line)
		p.panel.SetError(problem)
		p.panel.SetReload(line)
	}
}
