package sqlite

import (
	"context"
	"fmt"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
	"github.com/loader/loader/sink/sqlite/internal/native"
)

func (tx *transaction) Exceeds(ctx context.Context, n int64) (bool, error) {
	// Each row takes at least 6 bytes, so a small file needs no counting.
	statement := fmt.Sprintf(`SELECT 1 FROM %s WHERE (SELECT page_count * page_size / 6 FROM pragma_page_count, pragma_page_size) > $1
		LIMIT 1 OFFSET $1`, tx.Quoted())
	rows, err := sink.Rows(ctx, tx, statement, batcher.IntegerValue(n))
	return len(rows) > 0, err
}

func matching(t *sink.Table, by []int) string {
	return quote.Columns(t, by, " AND ", func(_ int, name string, _ batcher.Column) string { return name + " = ?" })
}

func (tx *transaction) finder(t *sink.Table, by, want []int) (*native.Stmt, error) {
	return tx.cached(fmt.Sprintf("SELECT %s FROM %s WHERE %s", quote.List(t, want), tx.Quoted(), matching(t, by)))
}

// Find has no need to lock rows, since the transaction holds the whole database.
func (tx *transaction) Find(ctx context.Context, t *sink.Table, by, want []int, keys []batcher.Row, _ bool) (*batcher.Batch, error) {
	stmt, err := tx.finder(t, by, want)
	out, values := batcher.New(nil), sequence(len(by))
	for i := 0; i < len(keys) && err == nil; i++ {
		if err = stmt.Bind(keys[i], values); err == nil {
			err = fetchAll(stmt, out, int64(i))
		}
	}
	if err != nil {
		return nil, err
	}
	return out, context.Cause(ctx)
}

func fetchAll(stmt *native.Stmt, out *batcher.Batch, line int64) (err error) {
	for more := true; more && err == nil; {
		more, err = stmt.Fetch(out, line, 4096)
	}
	return err
}

func (tx *transaction) Cascade(ctx context.Context, t *sink.Table, locators []batcher.Row) (reach sink.Reach, err error) {
	parts, err := sink.Named(ctx, tx, "cascades", batcher.TextValue(tx.name))
	for len(parts) > 0 && err == nil {
		child, id, own, join := parts[0].Value(0).String(), parts[0].Value(1).Int(), parts[0].Value(4).Int() == 1, "1"
		for i := 0; len(parts) > 0 && parts[0].Value(0).String() == child && parts[0].Value(1).Int() == id; i, parts = i+1, parts[1:] {
			parent := parts[0].Value(3).String()
			if parent == "" && len(t.Keys) > 0 && i < len(t.Keys[0]) { // a foreign key that names no columns means the primary key
				parent = t.Columns[t.Keys[0][i]].Name
			}
			join += fmt.Sprintf(" AND t.%s = child.%s", sink.Quote(parent), sink.Quote(parts[0].Value(2).String()))
		}
		if own {
			join += " AND " + quote.Distinct(t, "t", "child")
		}
		var found []int
		found, err = tx.whichHaveRows(fmt.Sprintf("SELECT 1 FROM %s t WHERE %s AND EXISTS (SELECT 1 FROM %s child WHERE %s)",
			tx.Quoted(), matching(t, t.Locator), sink.Quote(child), join), locators)
		if own {
			reach.Parents = append(reach.Parents, found...)
		} else if len(found) > 0 {
			reach.Table = child
		}
	}
	return reach, err
}

// whichHaveRows returns the positions of the parameters for which a statement finds something.
func (tx *transaction) whichHaveRows(statement string, args []batcher.Row) (positions []int, err error) {
	stmt, err := tx.cached(statement)
	out := batcher.New(nil)
	defer out.Release()
	for i := 0; i < len(args) && err == nil; i++ {
		if err = stmt.Bind(args[i], sequence(args[i].Width())); err == nil {
			err = fetchAll(stmt, out, int64(i))
		}
	}
	for _, row := range out.Rows {
		positions = append(positions, int(row.Line()))
	}
	return positions, err
}
