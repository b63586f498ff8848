package apply

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/stage"
)

// patchWriter applies patches. A patch lacks its line's text, which a reject needs, and is right only for the row as it
// was read. So the keys of those that miss are compared again afterwards, and become ordinary changes.
type patchWriter struct {
	writer *writer
	missed *Refused
	// likelyRejects counts the patches that have missed.
	likelyRejects stage.Rejects
}

// patchAction returns the action that applies a diff's patches.
func (w *writer) patchAction(ctx context.Context, patches *change.Patches) engine.Action {
	w.missed = newRefused(w)
	w.missed.WerePatches = true
	p := &patchWriter{writer: w, missed: w.missed}
	return patches.Visit(func(chunk *change.PatchChunk) error { return p.write(ctx, chunk) })
}

func (p *patchWriter) write(ctx context.Context, chunk *change.PatchChunk) error {
	w := p.writer
	missed := batcher.New(nil)
	defer missed.Release()

	// Finding the patches that a database refuses is slow. Ordinary changes will stop at the limit on rejects.
	if w.job.Verdict.Rejects.After(p.likelyRejects).Check() != nil {
		w.rows.Postpone(chunk, missed)
		return p.missed.Rows.Add(missed)
	}

	for _, c := range chunk.Changes {
		if err := w.indexes.admit(ctx, c); err != nil {
			return err
		}
	}
	if err := w.rows.Patch(ctx, chunk, missed); err != nil {
		return err
	}
	for _, row := range missed.Rows {
		p.likelyRejects.Add(w.job.Staged.FileOf(row.Line()), 1)
	}
	w.job.Progress.Add(int64(chunk.Len() - len(missed.Rows)))
	return p.missed.Rows.Add(missed)
}
