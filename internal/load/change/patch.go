package change

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/sink"
)

// Patch applies a chunk of patches. It adds a row to missed for each that the database refuses, or whose row someone
// else has written meanwhile. Such a row has the patch's line, and the table's columns with values in the key.
func (w *Writer) Patch(ctx context.Context, chunk *PatchChunk, missed *batcher.Batch) error {
	outcomes, err := w.Table.Write(ctx, w.Definition, chunk.Changes, sink.WriteOptions{})
	if err != nil {
		return err
	}

	isMissed := func(outcome sink.Outcome) bool { return outcome.Overtaken || outcome.Refusal != "" }
	applied := chunk.records
	if slices.ContainsFunc(outcomes, isMissed) {
		applied = nil
		chunk.blocks.Reset()
		for i, record := range chunk.records {
			if isMissed(outcomes[i]) {
				w.addMissed(missed, record)
				continue
			}
			applied = append(applied, record)
			chunk.blocks.Add(sink.Update, record)
		}
	}
	w.Counts.Updated += int64(len(applied))
	w.Patched += int64(len(applied))
	return w.Recorder.recordPatches(ctx, applied, &chunk.blocks)
}

// Postpone adds every patch of a chunk to missed, and writes none.
func (w *Writer) Postpone(chunk *PatchChunk, missed *batcher.Batch) {
	for _, record := range chunk.records {
		w.addMissed(missed, record)
	}
}

func (w *Writer) addMissed(missed *batcher.Batch, record catalog.Encoded) {
	var recorded catalog.Change
	w.Recorder.Codec.Decode(&recorded, record)
	missed.Add(recorded.Line, nil, recorded.New...)
}

// recordPatches takes the same records twice: one by one, and in blocks.
func (r *Recorder) recordPatches(ctx context.Context, records []catalog.Encoded, blocks *catalog.Blocks) error {
	for _, record := range records {
		if r.Preview == nil || !r.Preview.Wants(sink.Update) {
			break
		}
		var recorded catalog.Change
		r.Codec.Decode(&recorded, record)
		r.Preview.Add(recorded)
	}
	if r.Journal == nil {
		return nil
	}
	return r.Journal.Store(ctx, blocks)
}
