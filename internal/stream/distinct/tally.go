package distinct

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/reader"
)

// tally is one pass over an input. Each task adds its batch to a partial, which no other is using.
type tally struct {
	Job
	rules
	graph    *engine.Graph
	pipe     *pipeline.Pipeline
	placesIn func(*batcher.Schema) ([]columns.Place, error)
	events   engine.Stream
	pieces   *engine.Sorted // of sketches

	mu       sync.Mutex
	partials []*partial

	counted, blank atomic.Int64
	doubts         atomic.Uint32 // about the times
	once           sync.Once
	err            error
}

// newTally plans the pass. If clocks is set, it is shown each message's time, in order.
func newTally(job Job, clocks clocks) (_ *tally, err error) {
	t := &tally{Job: job}
	if t.rules, err = job.rules(); err != nil {
		return nil, err
	}
	names := []string{job.Field}
	if job.Time != "" {
		names = append(names, job.Time)
	}
	options := reader.Options{Paths: names, Digest: job.Table != ""}
	if len(job.Stages) == 0 {
		options.Keep = func(key string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return columns.Means(name, key) })
		}
	}
	t.graph = job.Runtime.NewGraph()
	if t.pipe, err = pipeline.New(t.graph, job.Runtime, job.Spec, pipeline.Options{Options: options, Typed: true}); err != nil {
		t.close()
		return nil, err
	}
	t.placesIn = pipeline.PerSchema(t.pipe.Use("distinct", names).Places)
	t.pieces, t.events = t.graph.Collect("partition sketches by window", pieceKey), t.pipe.Rows.Map("sketch", t.add)
	if clocks != nil && !t.every.isAll() {
		t.events = t.events.InOrder("keep time", func(b *batcher.Batch) (*batcher.Batch, error) { return b, t.keepTime(clocks, b) })
	}
	return t, nil
}

func (t *tally) close() { t.graph.Close() }

// read runs the pass, unless that has been done.
func (t *tally) read(ctx context.Context) error {
	t.once.Do(func() {
		t.err = t.events.Run(ctx)
		if t.err == nil {
			t.err = t.pipe.Check()
		}
		if t.err == nil { // on the workers, since cutting exact sets into shards takes a while
			each := func(_ context.Context, emit func(*partial) error) (err error) {
				for i := 0; i < len(t.partials) && err == nil; i++ {
					err = emit(t.partials[i])
				}
				return err
			}
			t.err = engine.Read(t.graph, "hand in sketches", each, func(p *partial) (*batcher.Batch, error) {
				return batcher.New(nil), p.flush(t.pieces, func(*counter) bool { return true })
			}).Run(ctx)
		}
	})
	return t.err
}

func (t *tally) borrow() *partial {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := len(t.partials) - 1
	if last < 0 {
		return &partial{kind: t.kind, windows: map[int64]*counter{}}
	}
	p := t.partials[last]
	t.partials = t.partials[:last]
	return p
}

func (t *tally) add(b *batcher.Batch) (*batcher.Batch, error) {
	places, err := t.placesIn(b.Schema)
	if err != nil {
		return nil, err
	}
	p := t.borrow()
	var c *counter
	var counted, blank int64
	var scratch []byte
	for _, row := range b.Rows {
		at, err := t.timeOf(row, places)
		if err != nil {
			t.pipe.Reject(b, row, "field "+t.Time, err)
			continue
		}
		if c == nil || !c.holds(at) {
			c = p.counter(t.every.around(at))
		}
		c.events++
		counted++
		switch v := places[0].Value(row); {
		case !t.pipe.Rules.HasValue(v):
			blank++
		case v.Kind >= batcher.Integer:
			scratch = v.AppendText(scratch[:0])
			c.Add(scratch)
		default:
			c.Add(v.Data())
		}
	}
	t.counted.Add(counted)
	t.blank.Add(blank)
	t.Meter.Add(len(b.Rows))
	err = p.shed(t.pieces, int(t.Runtime.Budget.Memory)/8/t.Runtime.Budget.Workers) // the engine may hold most of --memory, and spills past it
	t.mu.Lock()
	defer t.mu.Unlock()
	t.partials = append(t.partials, p)
	return b, err
}

var errMissing = errors.New("the time is missing")

func (t *tally) timeOf(row batcher.Row, places []columns.Place) (int64, error) {
	if len(places) == 1 {
		return 0, nil
	}
	v := places[1].Value(row)
	if !t.pipe.Rules.HasValue(v) {
		return 0, errMissing
	}
	at, doubts, err := eventTime(v.Data(), t.pipe.Rules.Dates)
	if err != nil {
		return 0, fmt.Errorf("%q %w", types.Excerpt(v), err)
	}
	if doubts&^doubt(t.doubts.Load()) != 0 {
		t.doubts.Or(uint32(doubts))
	}
	return at, nil
}

func (t *tally) keepTime(clocks clocks, b *batcher.Batch) error {
	places, err := t.placesIn(b.Schema)
	if err != nil {
		return err
	}
	future := time.Now().Add(time.Minute).Unix()
	for _, row := range b.Rows {
		switch at, err := t.timeOf(row, places); {
		case err != nil:
		case at > future:
			t.doubts.Or(uint32(inFuture))
		default:
			partition, _ := reader.MessagePlace(row.Line())
			clocks.observe(partition, at, t.lateness)
		}
	}
	return nil
}

// describe fills in a run's record. The events that were counted are its Inserted.
func (t *tally) describe(r *catalog.Run) {
	r.Describe(t.pipe.Summary())
	r.Inserted = t.counted.Load()
	if n := t.blank.Load(); n > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%s of the events had no %s: they count as events, and add no value", humanize.Comma(n), t.Field))
	}
	r.Notes = append(r.Notes, doubt(t.doubts.Load()).notes()...)
}

// unstored runs the pass for a job that stores nothing, and calls use before it takes the sample of rejects.
func unstored(ctx context.Context, job Job, clocks clocks, use func(*tally, *catalog.Run) error) (*catalog.Report, error) {
	r := catalog.NewReport(catalog.ModeDistinct)
	t, err := newTally(job, clocks)
	if err != nil {
		return r, err
	}
	defer t.close()
	if err = t.read(ctx); err == nil {
		t.describe(r.Run)
		err = use(t, r.Run)
	}
	if err == nil {
		r.Rejects, err = t.pipe.SampleRejects(ctx, job.Samples)
	}
	return r, err
}
