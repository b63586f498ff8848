package distinct

import (
	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/stream/distinct/sketch"
)

// partial is a partial aggregate: the windows of some of the events. One task at a time uses it.
type partial struct {
	kind    sketch.Kind
	windows map[int64]*accumulator // The keys are their starts.
	batches int
	// unmeasured counts the batches since its size was last measured.
	unmeasured int
}

const (
	// windowOverhead is about how many bytes a window takes beside its sketch.
	windowOverhead = 192
	// windowsPerBatch is how many windows may be measured for each batch, so that this costs no more than counting.
	windowsPerBatch = 4096
	// A window is evicted early if it has more than largeWindow bytes, and has had no event in the last staleBatches.
	largeWindow  = 64 << 10
	staleBatches = 2
	// shardBatchBytes is the size of the batches in which shards go to the engine.
	shardBatchBytes = 256 << 10
)

func newPartial(kind sketch.Kind) *partial {
	return &partial{kind: kind, windows: map[int64]*accumulator{}}
}

func (p *partial) accumulatorFor(s span) *accumulator {
	a := p.windows[s.start]
	if a == nil {
		a = newAccumulator(s, p.kind)
		p.windows[s.start] = a
	}
	a.lastBatch = p.batches
	return a
}

// evict is called after each batch. If the partial holds more than limit bytes, it flushes every window. Otherwise it
// flushes the large ones that the input has left behind, whose memory the next ones can then have.
func (p *partial) evict(shards *engine.Sorted, limit int) error {
	p.batches++
	p.unmeasured++
	if p.unmeasured <= len(p.windows)/windowsPerBatch {
		return nil
	}
	p.unmeasured = 0

	size := 0
	for _, a := range p.windows {
		size += windowOverhead + a.sketch.Size()
	}
	return p.flush(shards, func(a *accumulator) bool {
		isStale := a.lastBatch < p.batches-staleBatches
		return size > limit || (isStale && a.sketch.Size() > largeWindow)
	})
}

// flush moves the chosen windows out of the partial, as a row for each shard of their sketches.
func (p *partial) flush(shards *engine.Sorted, chosen func(*accumulator) bool) error {
	b := batcher.New(nil)
	defer func() { b.Release() }()

	var err error
	for start, a := range p.windows {
		if !chosen(a) {
			continue
		}
		a.sketch.Split(func(shard int, encoded []byte) {
			if err != nil {
				return // Split cannot be stopped.
			}
			b.Add(0, nil, integer(start), integer(int64(shard)), integer(a.events), blob(encoded))
			a.events = 0 // The first shard carries all of the window's events.
			if b.Size() > shardBatchBytes {
				err = shards.Add(b)
				b.Release()
				b = batcher.New(nil)
			}
		})
		if err != nil {
			return err
		}
		delete(p.windows, start)
	}
	return shards.Add(b)
}
