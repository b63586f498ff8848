package sqlite

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
	"github.com/loader/loader/sink/sqlite/internal/native"
)

// Write runs a prepared statement for each change. In process, that is as fast
// as any batch, and a constraint that fails takes back only its own statement.
func (tx *transaction) Write(ctx context.Context, t *sink.Table, changes []batcher.Row, options sink.WriteOptions) (_ []sink.Outcome, err error) {
	if options.Trial {
		if err := tx.exec(ctx, "SAVEPOINT trial"); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, tx.exec(ctx, "ROLLBACK TO trial", "RELEASE trial")) }()
	}
	w := writer{tx: tx, table: t, stored: batcher.New(nil)}
	outcomes := make([]sink.Outcome, len(changes))
	for i, change := range changes {
		op := t.OpOf(change)
		err := w.apply(op, change)
		switch {
		case native.IsRefusal(err) && !tx.AutoCommit() && tx.Changes() == 0:
			outcomes[i].Refusal, err = err.Error(), nil
		case err == nil && tx.Changes() == 0:
			outcomes[i].Refusal = "a trigger ignored the change"
		case err == nil && options.ReadBack && op != sink.Delete:
			outcomes[i].Stored, err = w.readBack(op, change)
		}
		if err != nil {
			return nil, err
		}
	}
	return outcomes, context.Cause(ctx)
}

type writer struct {
	tx     *transaction
	table  *sink.Table
	stored *batcher.Batch

	shape  []byte // the op and the columns that it sets, as a cache key
	set    []int
	values []int32
}

func (w *writer) apply(op sink.Op, change batcher.Row) error {
	w.shape, w.set, w.values = append(w.shape[:0], byte(op)), w.set[:0], w.values[:0]
	for i := range w.table.Columns {
		c := &w.table.Columns[i]
		if op == sink.Delete || c.Hidden || c.Generated {
			continue
		}
		if change.Value(i).Kind != batcher.Absent || op == sink.Insert && c.Default == "" {
			w.shape, w.set, w.values = binary.AppendUvarint(w.shape, uint64(i)), append(w.set, i), append(w.values, int32(i))
		}
	}
	if op != sink.Insert {
		for i := range w.table.Locator {
			w.values = append(w.values, int32(w.table.LocatorAt(i)))
		}
	}
	stmt, ok := w.tx.statements[string(w.shape)]
	if !ok {
		var err error
		if stmt, err = w.tx.statement(string(w.shape), func() string { return w.text(op) }); err != nil {
			return err
		}
	}
	return stmt.Run(change, w.values)
}

func (w *writer) text(op sink.Op) string {
	t, name, or := w.table, w.tx.Quoted(), ""
	// REPLACE or IGNORE would lose rows silently. Overruling them also overrules triggers' own clauses, so it is not done needlessly.
	if w.tx.resolvesConflicts {
		or = "OR ABORT"
	}
	switch {
	case op == sink.Delete:
		return fmt.Sprintf("DELETE FROM %s WHERE %s", name, matching(t, t.Locator))
	case op == sink.Update:
		set := quote.Columns(t, w.set, ", ", func(_ int, name string, _ batcher.Column) string { return name + " = ?" })
		return fmt.Sprintf("UPDATE %s %s SET %s WHERE %s", or, name, set, matching(t, t.Locator))
	case len(w.set) == 0:
		return fmt.Sprintf("INSERT %s INTO %s DEFAULT VALUES", or, name)
	default:
		return fmt.Sprintf("INSERT %s INTO %s (%s) VALUES (?%s)", or, name, quote.List(t, w.set), strings.Repeat(", ?", len(w.set)-1))
	}
}

// readBack selects the row, since RETURNING would not show what triggers did to it.
func (w *writer) readBack(op sink.Op, change batcher.Row) (batcher.Row, error) {
	stmt, err := w.tx.statement("read back", func() string {
		return fmt.Sprintf("SELECT %s FROM %s WHERE %s", quote.List(w.table, w.table.All()), w.tx.Quoted(), matching(w.table, w.table.Locator))
	})
	if err != nil {
		return nil, err
	}
	if op == sink.Insert && !w.tx.withoutRowID {
		err = bind(stmt, batcher.IntegerValue(w.tx.LastRowID()))
	} else {
		w.values = w.values[:0]
		for i, position := range w.table.Locator {
			if change.Value(position).Kind == batcher.Absent {
				position = w.table.LocatorAt(i)
			}
			w.values = append(w.values, int32(position))
		}
		err = stmt.Bind(change, w.values)
	}
	before := len(w.stored.Rows)
	if err == nil {
		err = fetchAll(stmt, w.stored, change.Line())
	}
	if err != nil {
		return nil, err
	}
	if len(w.stored.Rows) == before {
		return nil, errors.New("a row cannot be found again after it was written: a trigger or a default has set its key")
	}
	return w.stored.Rows[before], nil
}
