package distinct

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/stream/distinct/sketch"
)

// counter is a window that is being counted.
type counter struct {
	span
	events, late int64
	sketch.Sketch
	batch int // the last of a partial's that had an event for it
}

func (c *counter) window() Window {
	distinct, saturated := c.Count()
	return Window{span: c.span, Events: c.events, Late: c.late, Distinct: distinct, Saturated: saturated}
}

// absorb adds a window that lies within the counter's.
func (c *counter) absorb(w Window) error {
	c.events, c.late = c.events+w.Events, c.late+w.Late
	for _, shard := range w.shards {
		if err := c.Merge(shard); err != nil {
			return err
		}
	}
	return nil
}

// partial is the windows of some of the events.
type partial struct {
	kind    sketch.Kind
	windows map[int64]*counter // by start
	batches int
	skipped int // batches since it was last weighed
}

func (p *partial) counter(s span) *counter {
	c := p.windows[s.start]
	if c == nil {
		c = &counter{span: s, Sketch: p.kind.New()}
		p.windows[s.start] = c
	}
	c.batch = p.batches
	return c
}

// shed is called after each batch. It hands on everything if there is more than limit, and otherwise
// the large windows that the input has left behind, whose memory the next ones can then have.
func (p *partial) shed(pieces *engine.Sorted, limit int) error {
	const overhead, large, behind = 192, 64 << 10, 2
	p.batches++
	if p.skipped++; p.skipped <= len(p.windows)/4096 { // so that weighing costs no more than counting
		return nil
	}
	size := 0
	for _, c := range p.windows {
		size += overhead + c.Size()
	}
	p.skipped = 0
	return p.flush(pieces, func(c *counter) bool { return size > limit || c.batch < p.batches-behind && c.Size() > large })
}

// A piece is a row with these values: a shard of a window's sketch, from one partial or, once merged, from all.
const (
	pieceStart = iota
	pieceShard
	pieceEvents
	pieceSketch
	pieceDistinct
	pieceSaturated
)

var integer = batcher.IntegerValue

// flush turns the chosen windows into pieces.
func (p *partial) flush(pieces *engine.Sorted, chosen func(*counter) bool) (err error) {
	b := batcher.New(nil)
	defer func() { b.Release() }()
	for start, c := range p.windows {
		if !chosen(c) {
			continue
		}
		c.Split(func(shard int, encoded []byte) {
			b.Add(0, nil, integer(start), integer(int64(shard)), integer(c.events), batcher.DataValue(batcher.Bytes, encoded))
			if c.events = 0; b.Size() > 256<<10 && err == nil {
				err = pieces.Add(b)
				b.Release()
				b = batcher.New(nil)
			}
		})
		delete(p.windows, start)
	}
	if err != nil {
		return err
	}
	return pieces.Add(b)
}

func startKey(dst []byte, row batcher.Row) []byte {
	return binary.BigEndian.AppendUint64(dst, row.Value(pieceStart).Bits^1<<63)
}

func pieceKey(*batcher.Schema) engine.KeyFunc {
	return engine.HashFunc(func(dst []byte, row batcher.Row) ([]byte, uint64) {
		key := append(startKey(dst, row), byte(row.Value(pieceShard).Bits))
		return key, xxh3.Hash(key[len(dst):])
	}).Key
}

// merger makes one piece of all those of a shard.
type merger struct {
	counter
	kind     sketch.Kind
	sketches bool
}

func (m *merger) Combine(out *batcher.Batch, group *engine.Group, _ batcher.Row) error {
	if m.Sketch == nil {
		m.counter = counter{Sketch: m.kind.New()}
	}
	for _, row := range group.Rows {
		m.start, m.events = row.Value(pieceStart).Int(), m.events+row.Value(pieceEvents).Int()
		if err := m.Merge(row.Value(pieceSketch).Data()); err != nil {
			return err
		}
	}
	if group.More {
		return nil
	}
	var encoded []byte
	if m.sketches {
		encoded = m.Append(nil)
	}
	distinct, saturated := m.Count()
	out.Add(0, nil, integer(m.start), batcher.Value{}, integer(m.events), batcher.DataValue(batcher.Bytes, encoded), integer(distinct), batcher.BooleanValue(saturated))
	m.Sketch = nil
	return nil
}

func (*merger) Done() {}

// windows is an action. It merges the pieces across partitions, and emits the windows in order, with their sketches if those are wanted.
func (t *tally) windows(ctx context.Context, sketches bool, emit Emit) error {
	var held []Window // the last may have more shards to come
	err := t.pieces.
		Reduce("merge sketches", func() engine.Combiner { return &merger{kind: t.kind, sketches: sketches} }).
		Sort("sort by window", func(*batcher.Schema) engine.KeyFunc { return startKey }).
		Rows().
		Each(ctx, "total", func(b *batcher.Batch) error {
			for _, row := range b.Rows {
				if start := row.Value(pieceStart).Int(); len(held) == 0 || held[len(held)-1].start != start {
					held = append(held, Window{span: t.every.around(start)})
				}
				w := &held[len(held)-1]
				w.Events, w.Distinct = w.Events+row.Value(pieceEvents).Int(), w.Distinct+row.Value(pieceDistinct).Int()
				if w.Saturated = w.Saturated || row.Value(pieceSaturated).Bits == 1; sketches {
					w.shards = append(w.shards, bytes.Clone(row.Value(pieceSketch).Data()))
				}
			}
			if len(held) < 2 {
				return nil
			}
			whole := held[:len(held)-1]
			held = []Window{held[len(whole)]}
			return emit(whole)
		})
	if err != nil || len(held) == 0 {
		return err
	}
	return emit(held)
}
