package apply

import (
	"context"
	"sync"

	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/sink"
)

// Refused holds the rows that were merged from several lines and that the database refused.
// An earlier line of the same key may yet be good.
type Refused struct {
	Rows *engine.Sorted
	// Duplicates counts the lines that these rows had won over.
	Duplicates int64
	// WerePatches is set if the rows stand for patches that missed. They have yet to be tried as ordinary changes.
	WerePatches bool

	writer *writer
	// connection makes trials take turns.
	connection sync.Mutex
}

func newRefused(w *writer) *Refused {
	return &Refused{Rows: w.job.Graph.Collect("refused keys", w.job.Plan.Key.Keyer), writer: w}
}

// Try writes a change and takes it back. It returns why the database refused it, or "".
// It is safe for concurrent use.
func (r *Refused) Try(ctx context.Context, c sink.Change) (string, error) {
	r.connection.Lock()
	defer r.connection.Unlock()
	if err := r.writer.assignIDs(ctx, []change.Change{{Change: c}}); err != nil {
		return "", err
	}
	if veto := r.writer.rows.Veto; veto != nil {
		reasons, err := veto(ctx, []change.Change{{Change: c}})
		if err != nil {
			return "", err
		}
		if reasons[0] != "" {
			return reasons[0], nil
		}
	}
	job := r.writer.job
	outcomes, err := job.Table.Write(ctx, job.Plan.Definition, []sink.Change{c}, sink.WriteOptions{Trial: true})
	if err != nil {
		return "", err
	}
	return outcomes[0].Refusal, nil
}

// Replace applies other changes in place of the refused rows. A row that is refused again is a reject.
func (r *Refused) Replace(ctx context.Context, changes *engine.Sorted) error {
	return r.writer.write(ctx, changes.Rows())
}
