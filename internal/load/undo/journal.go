package undo

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/stored"
	"github.com/loader/loader/sink"
)

// journalReader makes the inverse of each change that a run recorded.
type journalReader struct {
	target *target
	// inverses takes those of deletes, which are complete.
	inverses *engine.Sorted
	// written takes the others, which still need a locator. Their source text is the fingerprint of the row that
	// the run left.
	written *engine.Sorted
	// keys takes their values in the columns of key, for as long as canProbe is set.
	keys     *engine.Sorted
	key      []int
	canProbe bool

	content change.Content
	values  []batcher.Value
	text    []byte
}

func newJournalReader(graph *engine.Graph, t *target, inverses *engine.Sorted) *journalReader {
	unordered := func(dst []byte, _ batcher.Row) []byte { return dst }
	key := t.lastingKey()
	return &journalReader{
		target:   t,
		inverses: inverses,
		written:  graph.Collect("pair rows", byContent),
		keys:     graph.Collect("keys", func(*batcher.Schema) engine.KeyFunc { return unordered }),
		key:      key,
		canProbe: key != nil && stored.CanProbe(t.definition, key),
		content:  change.ContentOf(t.run.Undo.Columns, t.isCompared),
		values:   make([]batcher.Value, len(t.definition.Columns)),
	}
}

func (j *journalReader) close() {
	j.written.Close()
	j.keys.Close()
}

func (j *journalReader) add(c catalog.Change) error {
	j.target.restore(j.values, c.Old)
	inverse := change.Draft{Op: inverseOf(c.Op), Values: j.values, Tag: c.Position}
	packed := batcher.New(nil)
	defer packed.Release()
	if c.Op == sink.Delete {
		inverse.Pack(packed)
		return j.inverses.Add(packed)
	}

	inverse.Raw = c.Digest
	if c.Digest == nil {
		j.text = j.content.AppendValues(j.text[:0], c.New)
		inverse.Raw = change.AppendFingerprint(j.text[:0], j.text)
	}
	inverse.Order = writtenOrder
	inverse.Pack(packed)
	if err := j.written.Add(packed); err != nil {
		return err
	}
	return j.addKey(c)
}

func inverseOf(op sink.Op) sink.Op {
	switch op {
	case sink.Insert:
		return sink.Delete
	case sink.Delete:
		return sink.Insert
	default:
		return sink.Update
	}
}

func (j *journalReader) addKey(c catalog.Change) error {
	if !j.canProbe {
		return nil
	}
	key := batcher.New(nil)
	defer key.Release()
	key.Begin(c.Position, nil, len(j.key))
	for i, position := range j.key {
		v := c.New[slices.Index(j.target.positions, position)]
		key.Set(i, v)
		j.canProbe = j.canProbe && !v.Missing() // No lookup finds NULL.
	}
	key.End()
	return j.keys.Add(key)
}

// storedRows returns at least those of the table's rows that have the keys of the written ones.
func (j *journalReader) storedRows(ctx context.Context, graph *engine.Graph) (engine.Stream, error) {
	t := j.target
	if !j.canProbe {
		return t.scan(graph), nil
	}
	isFaster, err := stored.ProbeIsFaster(ctx, t.table, j.keys.Len())
	if err != nil {
		return engine.Stream{}, err
	}
	if !isFaster {
		return t.scan(graph), nil
	}
	options := sink.FindOptions{By: j.key, Columns: t.definition.All(), Lock: true}
	return j.keys.Rows().Call("probe", func(b *batcher.Batch) (*batcher.Batch, error) {
		return t.table.Find(ctx, t.definition, b.Rows, options)
	}), nil
}
