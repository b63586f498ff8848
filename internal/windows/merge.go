package windows

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/sketch"
)

// counter is a window that is being counted.
type counter struct {
	span
	events, late int64
	sketch.Sketch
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
	sizedAt int                // how many there were at the last measuring, and
	sized   int                // what that gave
	unsized int                // how many batches ago that was
}

func (p *partial) counter(s span) *counter {
	c := p.windows[s.start]
	if c == nil {
		c = &counter{span: s, Sketch: p.kind.New()}
		p.windows[s.start] = c
	}
	return c
}

// size is called after each batch. With many windows it measures less often, so that measuring costs no more than counting.
func (p *partial) size() int {
	const overhead = 192
	if p.unsized++; p.unsized > p.sizedAt/4096 {
		p.sizedAt, p.sized, p.unsized = len(p.windows), 0, 0
		for _, c := range p.windows {
			p.sized += c.Size()
		}
	}
	return p.sized + overhead*len(p.windows)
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

// flush empties the partial into pieces.
func (p *partial) flush(pieces *engine.Sorted) error {
	b := batcher.New(nil)
	defer func() { b.Release() }()
	for start, c := range p.windows {
		c.Split(func(shard int, encoded []byte) {
			b.Add(0, nil, integer(start), integer(int64(shard)), integer(c.events), batcher.DataValue(batcher.Bytes, encoded))
			c.events = 0
		})
		if delete(p.windows, start); b.Size() > 256<<10 || len(p.windows) == 0 {
			if err := pieces.Add(b); err != nil {
				return err
			}
			b.Release()
			b = batcher.New(nil)
		}
	}
	p.sizedAt, p.sized = 0, 0
	return nil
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
