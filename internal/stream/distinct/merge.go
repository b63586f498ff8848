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

// These are the columns of a row that holds one shard of a window's sketch.
// A partial's rows have the first four. A merged row has all but shardColumn.
const (
	startColumn = iota
	shardColumn
	eventsColumn
	sketchColumn
	distinctColumn
	saturatedColumn
)

func integer(n int64) batcher.Value { return batcher.IntegerValue(n) }

func blob(data []byte) batcher.Value { return batcher.DataValue(batcher.Bytes, data) }

// startKey orders rows by their windows' starts. The sign bit is flipped so that times before 1970 come first.
func startKey(dst []byte, row batcher.Row) []byte {
	return binary.BigEndian.AppendUint64(dst, row.Value(startColumn).Bits^(1<<63))
}

// shardKey brings together the rows of one shard of one window, and spreads the shards over the partitions.
func shardKey(*batcher.Schema) engine.KeyFunc {
	hashed := func(dst []byte, row batcher.Row) ([]byte, uint64) {
		key := append(startKey(dst, row), byte(row.Value(shardColumn).Bits))
		return key, xxh3.Hash(key[len(dst):])
	}
	return engine.HashFunc(hashed).Key
}

// detail says how much of each window is wanted.
type detail int

const (
	figuresOnly detail = iota
	withSketch
)

// emitWindows merges what read has left in p.shards, and emits the windows in order.
func (p *pass) emitWindows(ctx context.Context, want detail, emit Emit) error {
	windows := &windowBuilder{every: p.settings.every, want: want, emit: emit}
	if err := p.mergeShards(windows).Run(ctx); err != nil {
		return err
	}
	return windows.flush()
}

// mergeShards returns an action that merges each shard across the partials, and hands the results to windows in order.
func (p *pass) mergeShards(windows *windowBuilder) engine.Action {
	newMerger := func() engine.Combiner { return &shardMerger{kind: p.settings.kind, want: windows.want} }
	byStart := func(*batcher.Schema) engine.KeyFunc { return startKey }
	return p.shards.
		Reduce("merge sketches", newMerger).
		Sort("sort by window", byStart).
		Rows().
		Visit("total", windows.add)
}

// shardMerger is an engine.Combiner that makes one row of all those of a shard.
type shardMerger struct {
	kind sketch.Kind
	want detail

	// These are of the shard in hand, whose rows may take several calls. Between shards, sketch is nil.
	start, events int64
	sketch        sketch.Sketch
}

func (m *shardMerger) Combine(out *batcher.Batch, group *engine.Group, _ batcher.Row) error {
	if m.sketch == nil {
		m.sketch = m.kind.New()
		m.events = 0
	}
	for _, row := range group.Rows {
		m.start = row.Value(startColumn).Int()
		m.events += row.Value(eventsColumn).Int()
		if err := m.sketch.Merge(row.Value(sketchColumn).Data()); err != nil {
			return err
		}
	}
	if group.More {
		return nil
	}

	var encoded []byte
	if m.want == withSketch {
		encoded = m.sketch.Append(nil)
	}
	distinct, saturated := m.sketch.Count()
	merged := [...]batcher.Value{
		startColumn:     integer(m.start),
		eventsColumn:    integer(m.events),
		sketchColumn:    blob(encoded),
		distinctColumn:  integer(distinct),
		saturatedColumn: batcher.BooleanValue(saturated),
	}
	out.Add(0, nil, merged[:]...)
	m.sketch = nil
	return nil
}

func (*shardMerger) Done() {}

// windowBuilder sums merged shards, which come in order of their starts, into windows.
// No value is in two shards, so their counts can be added.
type windowBuilder struct {
	every Period
	want  detail
	emit  Emit
	// pending have not been emitted. The last may have more shards to come.
	pending []Window
}

func (wb *windowBuilder) add(b *batcher.Batch) error {
	for _, row := range b.Rows {
		w := wb.windowAt(row.Value(startColumn).Int())
		w.Events += row.Value(eventsColumn).Int()
		w.Distinct += row.Value(distinctColumn).Int()
		if row.Value(saturatedColumn).Bits == 1 {
			w.Saturated = true
		}
		if wb.want == withSketch {
			w.shards = append(w.shards, bytes.Clone(row.Value(sketchColumn).Data()))
		}
	}

	last := len(wb.pending) - 1
	if last < 1 {
		return nil
	}
	whole := wb.pending[:last]
	wb.pending = []Window{wb.pending[last]}
	return wb.emit(whole)
}

// windowAt returns the last pending window, which it adds unless that has this start already.
func (wb *windowBuilder) windowAt(start int64) *Window {
	if n := len(wb.pending); n == 0 || wb.pending[n-1].span.start != start {
		wb.pending = append(wb.pending, Window{span: wb.every.around(start)})
	}
	return &wb.pending[len(wb.pending)-1]
}

// flush emits the last window.
func (wb *windowBuilder) flush() error {
	if len(wb.pending) == 0 {
		return nil
	}
	return wb.emit(wb.pending)
}
