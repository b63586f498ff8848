package change

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// patch applies a chunk of patches. One whose row someone else has written meanwhile becomes an ordinary update.
func (w *Writer) patch(ctx context.Context, chunk []Change, refused RefusedFunc) error {
	sent := make([]sink.Change, len(chunk))
	for i := range chunk {
		sent[i] = chunk[i].Change
	}
	outcomes, err := w.Table.Write(ctx, w.Definition, sent, sink.WriteOptions{})
	if err != nil {
		return err
	}

	rows := batcher.New(nil)
	defer rows.Release()
	var overtaken []Change
	for i := range outcomes {
		switch outcome := &outcomes[i]; {
		case outcome.Overtaken:
			overtaken = append(overtaken, w.unpatch(chunk[i], rows))
		case outcome.Refusal != "":
			if err := refused(w.unpatch(chunk[i], rows), *outcome); err != nil {
				return err
			}
		default:
			w.Counts.Updated++
			w.Recorder.addEncoded(sink.Update, chunk[i].Undo)
		}
	}
	if err := w.Recorder.flush(ctx); err != nil || len(overtaken) == 0 {
		return err
	}
	return w.Apply(ctx, overtaken, refused)
}

// unpatch returns a patch as an ordinary update, which also has the row's key. Its values are added to rows.
func (w *Writer) unpatch(patch Change, rows *batcher.Batch) Change {
	draft := patch.Draft()
	recorded := w.Recorder.Codec.Decode(patch.Undo)
	for _, position := range w.Key {
		draft.Values[position] = recorded.New[position]
	}
	return draft.Change(rows)
}
