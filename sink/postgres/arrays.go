package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

// arrays passes many rows to one statement, as an array for each of their
// columns. The statement calls them k. Unlike a temporary table, this needs no
// privilege and leaves nothing in the catalog.
type arrays struct {
	tx     *transaction
	rows   []batcher.Row
	params [][]byte
	names  []string
}

// add passes what value makes of each row, as the column of k with this name.
func (a *arrays) add(name string, value func(batcher.Row) batcher.Value) {
	a.params = append(a.params, textArray(len(a.rows), func(i int) batcher.Value { return value(a.rows[i]) }))
	a.names = append(a.names, name)
}

// column passes one value of each row, and returns it cast to the column's type.
func (a *arrays) column(value int, c batcher.Column) string {
	name := fmt.Sprint("c", len(a.params))
	a.add(name, func(row batcher.Row) batcher.Value { return row.Value(value) })
	return "k." + name + "::" + a.tx.base(c)
}

// matching returns a condition that the table's by columns equal the rows' values at these positions.
func (a *arrays) matching(t *sink.Table, by []int, position func(i int) int) string {
	return quote.Columns(t, by, " AND ", func(i int, name string, c batcher.Column) string {
		return "t." + name + " = " + a.column(position(i), c)
	})
}

// source returns k, in which place counts the rows from 1. Call it after every add.
func (a *arrays) source() string {
	if len(a.params) == 0 {
		return fmt.Sprintf("generate_series(1, %d::bigint) k (place)", len(a.rows))
	}
	params := make([]string, len(a.params))
	for i := range params {
		params[i] = fmt.Sprintf("unnest($%d::text[])", i+1)
	}
	return fmt.Sprintf("ROWS FROM (%s) WITH ORDINALITY k (%s, place)", strings.Join(params, ", "), strings.Join(a.names, ", "))
}

// run adds the statement's results to out. The first column must be a place,
// which becomes the row's line, less 1. The rest are of these kinds.
func (a *arrays) run(ctx context.Context, statement string, kinds []batcher.Kind, out *batcher.Batch) (affected int, err error) {
	binary := []int16{1}
	result := a.tx.ExecParams(ctx, statement, a.params, nil, binary[:min(len(a.params), 1)], binary)
	for result.NextRow() {
		fields := result.Values()
		out.Begin(int64(be.Uint64(fields[0]))-1, nil, len(kinds))
		for i, kind := range kinds {
			out.Set(i, decodeBinary(kind, fields[i+1]))
		}
		out.End()
	}
	tag, err := result.Close()
	return int(tag.RowsAffected()), explain(ctx, err)
}

// inParts tries items 0 to n-1 in as few parts as it can, each under a savepoint.
// A part that is refused is halved until the item to blame is alone, and parts
// grow again as they succeed: k bad items cost about 2k log(n/k) statements.
func (tx *transaction) inParts(ctx context.Context, n int, try func(from, to int) error, refuse func(i int, reason string)) error {
	if err := tx.exec(ctx, "SAVEPOINT part"); err != nil {
		return err
	}
	// The first bad item lies before suspect, if that is ahead.
	for from, size, suspect := 0, n, 0; from < n; {
		if from < suspect {
			size = max((suspect-from)/2, 1)
		}
		to := min(from+size, n)
		err := try(from, to)
		reason, next := refusal(err), "ROLLBACK TO part"
		switch {
		case err == nil && to == n:
			return tx.exec(ctx, "RELEASE part")
		case err == nil:
			from, size, next = to, 2*size, "RELEASE part; SAVEPOINT part"
		case reason == "":
			return err
		case to-from == 1:
			refuse(from, reason)
			from, size, suspect = to, 1, 0
		default:
			suspect = to
		}
		if err := tx.exec(ctx, next); err != nil {
			return err
		}
	}
	return tx.exec(ctx, "RELEASE part")
}
