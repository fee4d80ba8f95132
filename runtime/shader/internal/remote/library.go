package remote

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"
)

// patience is how long a call waits for a busy process before it starts another. A compiler takes about as long
// to warm up, so short jobs are done sooner by queueing.
const patience = 100 * time.Millisecond

// Library is a shared library, and the processes that have it loaded. One of them stays for as long as the program runs.
type Library struct {
	Path string
	// Required and Optional name all the functions that batches call.
	Required, Optional []string

	idle    chan *Process // holds at most one
	running chan struct{} // holds a token for each process
}

var libraries sync.Map // by identity

// Shared returns the program's one Library for an identity, which must change when the file does.
func Shared(identity string, library Library) *Library {
	library.idle, library.running = make(chan *Process, 1), make(chan struct{}, runtime.GOMAXPROCS(0))
	shared, _ := libraries.LoadOrStore(identity, &library)
	return shared.(*Library)
}

// Use calls work with a process that nothing else is using. If a process that has served before crashes, work is
// called once more with a new one, since the old one may have been killed or damaged earlier.
func (l *Library) Use(ctx context.Context, work func(*Process) error) error {
	p, err := l.acquire(ctx)
	if err != nil {
		return err
	}
	if p != nil {
		err = work(p)
	}
	if p == nil || errors.Is(err, ErrCrashed) {
		p, err = start(ctx, l)
		if err == nil {
			err = work(p)
		}
	}
	l.release(p)
	return err
}

// acquire returns an idle process, or nil with the right to start one.
func (l *Library) acquire(ctx context.Context) (*Process, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	var mayStart chan struct{} // nil, and so never ready, while there is patience
	if len(l.running) == 0 {
		mayStart = l.running
	}
	for {
		select {
		case p := <-l.idle:
			return p, nil
		case <-timer.C:
			mayStart = l.running
		case mayStart <- struct{}{}:
			return nil, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (l *Library) release(p *Process) {
	if p != nil && !p.stopped {
		select {
		case l.idle <- p:
			return
		default:
			p.stop()
		}
	}
	<-l.running
}
