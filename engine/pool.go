package engine

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Pool is a fixed set of workers behind a bounded queue. Any number of graphs may share one.
//
// A task is queued only when its input is ready, and never waits for a task
// that is not running, so even a single worker cannot deadlock.
type Pool struct {
	size    int
	queue   chan func()
	workers sync.WaitGroup
}

// NewPool starts a pool of at least one worker.
func NewPool(workers int) *Pool {
	p := &Pool{size: max(workers, 1)}
	p.queue = make(chan func(), 4*p.size)
	for range p.size {
		p.workers.Go(func() {
			for task := range p.queue {
				task()
			}
		})
	}
	return p
}

// Close stops the workers. No action may be running.
func (p *Pool) Close() {
	close(p.queue)
	p.workers.Wait()
}

// parallel runs n small tasks for a stage. It must not be called from a worker.
func (p *Pool) parallel(ctx context.Context, stage string, n int, task func(i int) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	var next atomic.Int64
	var running sync.WaitGroup
	work := func() {
		defer running.Done()
		for ctx.Err() == nil {
			i := int(next.Add(1)) - 1
			if i >= n {
				return
			}
			if err := catchPanic(stage, func() error { return task(i) }); err != nil {
				fail(err)
			}
		}
	}
	for range min(p.size, n) {
		running.Add(1)
		p.queue <- work
	}
	running.Wait()
	return context.Cause(ctx)
}

// catchPanic turns a panic in a stage into an error.
func catchPanic(stage string, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("stage %q panicked: %v\n%s", stage, cause, debug.Stack())
		}
	}()
	return work()
}
