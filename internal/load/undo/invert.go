package undo

import (
	"context"
	"encoding/binary"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

// invert returns the packed changes that take the run back, in the order of writing.
// The tag of each is the position of the change that it inverts.
func invert(ctx context.Context, graph *engine.Graph, t *target) (*engine.Sorted, error) {
	inverses := graph.Collect("reverse", latestFirst)
	if t.run.Undo.First != nil {
		return inverses, invertFirstLoad(ctx, graph, t, inverses)
	}
	return inverses, invertChanges(ctx, graph, t, inverses)
}

// invertDeletes is invert for the deletes alone. Invert leaves those out if the run DeletedLast.
func invertDeletes(ctx context.Context, graph *engine.Graph, t *target) (*engine.Sorted, error) {
	inverses := graph.Collect("reverse", latestFirst)
	return inverses, t.run.EachDelete(ctx, t.table, newJournalReader(graph, t, inverses).add)
}

func latestFirst(*batcher.Schema) engine.KeyFunc {
	return func(dst []byte, row batcher.Row) []byte {
		return binary.BigEndian.AppendUint64(dst, ^uint64(change.Packed(row).Tag()))
	}
}

// invertFirstLoad deletes every row, if they are still those that the run left.
func invertFirstLoad(ctx context.Context, graph *engine.Graph, t *target, inverses *engine.Sorted) error {
	digest := &change.Digest{Content: t.comparedContent()}
	want := t.run.Undo.First.Digest
	if t.comparesLoadedOnly() {
		want = t.run.Undo.First.LoadedDigest
	}

	var text []byte
	deletion := change.Draft{Op: sink.Delete}
	err := t.scan(graph).Each(ctx, "check rows", func(b *batcher.Batch) error {
		digest.Add(b)
		out := batcher.New(nil)
		defer out.Release()
		for _, row := range b.Rows {
			text = digest.Content.Append(text[:0], row)
			deletion.Raw = change.AppendFingerprint(deletion.Raw[:0], text)
			deletion.Tag++
			deletion.Locator = t.appendLocator(deletion.Locator[:0], row)
			deletion.Pack(out)
		}
		return inverses.Add(out)
	})
	if err != nil {
		return err
	}
	if digest.String() != want {
		return fault.Refused("table %s has been edited since run %d filled it", t.run.Table, t.run.Number)
	}
	return nil
}

// invertChanges pairs each row that the run wrote with a stored row of the very same content. That finds edits, and
// needs no key.
func invertChanges(ctx context.Context, graph *engine.Graph, t *target, inverses *engine.Sorted) error {
	j := newJournalReader(graph, t, inverses)
	defer j.close()
	err := t.run.EachChange(ctx, t.table, func(c catalog.Change) error {
		if c.Op == sink.Delete && t.run.Undo.DeletedLast {
			return nil
		}
		return j.add(c)
	})
	if err != nil {
		return err
	}
	if j.written.Len() == 0 {
		return nil
	}
	rows, err := j.storedRows(ctx, graph)
	if err != nil {
		return err
	}
	return pair(ctx, t, j.written, rows, inverses)
}
