package load

import (
	"context"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/sink"
)

// retry holds the keys with several lines whose folded row the database
// refused. Their lines are tried one by one, so that the last good one wins.
type retry struct {
	*plan
	refused *engine.Sorted
	try     func(change *batcher.Batch) (reason string, err error)
}

func (p *plan) newRetry() *retry {
	return &retry{plan: p, refused: p.graph.Collect("refused keys", func(*batcher.Schema) engine.KeyFunc {
		return func(dst []byte, row batcher.Row) []byte { return p.appendKey(dst, row, p.key) }
	})}
}

func (r *retry) add(change batcher.Row) error {
	r.result.Duplicates -= r.linesOf(change) - 1
	return r.refused.Add(&batcher.Batch{Rows: []batcher.Row{change}})
}

func (r *retry) run(ctx context.Context, w *change.Writer, byKey *engine.Sorted) error {
	if r.refused.Len() == 0 {
		return nil
	}
	var connection sync.Mutex
	r.try = func(change *batcher.Batch) (string, error) {
		connection.Lock()
		defer connection.Unlock()
		if err := r.assignIDs(ctx, change.Rows); err != nil {
			return "", err
		}
		outcomes, err := r.tx.Write(ctx, r.table, change.Rows, sink.WriteOptions{Trial: true})
		if err != nil {
			return "", err
		}
		return outcomes[0].Refusal, nil
	}
	lines := byKey.
		Join("find their lines", r.refused.Rows(), r.tableHasher(r.key), func() engine.Combiner { return matchedLines{} }).
		PartitionBy("partition by key", r.fileHasher)
	if err := lines.Wait(ctx); err != nil {
		return err
	}
	compared := r.newComparison()
	compared.retry, compared.deletes = r, false
	changes, err := compared.changes(ctx, lines, r.table)
	if err != nil {
		return err
	}
	return r.write(ctx, w, changes.Rows(), nil)
}

// matchedLines keeps the left rows that have a partner.
type matchedLines struct{}

func (matchedLines) Combine(out *batcher.Batch, left *engine.Group, right batcher.Row) error {
	for i := 0; i < len(left.Rows) && right != nil; i++ {
		out.Copy(left.Rows[i])
	}
	return nil
}

func (matchedLines) Done() {}

// trial writes the row that a line would make, and takes it back.
func (c *comparer) trial(values []batcher.Value, row batcher.Row) (reason string, err error) {
	if c.right != nil && c.matches(values) {
		return "", nil
	}
	change := batcher.New(nil)
	defer change.Release()
	c.addChange(change, values, row, int64(c.hash(row)>>1))
	return c.shared.retry.try(change)
}
