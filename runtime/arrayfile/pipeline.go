package arrayfile

import "runtime"

// mostAtOnce bounds a pipeline's jobs, and with them its memory, on a machine with many cores.
const mostAtOnce = 12

// pipeline runs jobs on several goroutines, and hands their results to take in the order in which they were added.
// One that is dropped after an error leaves nothing behind once its jobs have ended.
type pipeline[T any] struct {
	take    func(T) error
	pending []chan T
}

// add starts a job. Where enough are running, it also takes the oldest one's result.
func (p *pipeline[T]) add(job func() T) error {
	result := make(chan T, 1)
	go func() { result <- job() }()
	p.pending = append(p.pending, result)
	return p.takeAllBut(min(runtime.GOMAXPROCS(0), mostAtOnce))
}

func (p *pipeline[T]) finish() error { return p.takeAllBut(0) }

func (p *pipeline[T]) takeAllBut(count int) (err error) {
	for ; len(p.pending) > count && err == nil; p.pending = p.pending[1:] {
		err = p.take(<-p.pending[0])
	}
	return err
}
