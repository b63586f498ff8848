package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

// Write sends one statement for each kind of change. If one is refused, halving
// narrows down to single changes in their order, so a change is refused only
// where it would have been had they all been applied one by one.
func (tx *transaction) Write(ctx context.Context, t *sink.Table, changes []batcher.Row, options sink.WriteOptions) (_ []sink.Outcome, err error) {
	if options.Trial {
		if err := tx.exec(ctx, "SAVEPOINT trial"); err != nil {
			return nil, err
		}
		defer func() {
			if err == nil {
				err = tx.exec(ctx, "ROLLBACK TO trial; RELEASE trial")
			}
		}()
	}
	// The planner would scan a table of up to some hundred thousand rows for each chunk. A trigger's queries are left their freedom.
	if !tx.triggers && slices.ContainsFunc(changes, func(change batcher.Row) bool { return t.OpOf(change) != sink.Insert }) {
		if err := tx.exec(ctx, "SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off"); err != nil {
			return nil, err
		}
		defer func() {
			if err == nil {
				err = tx.exec(ctx, "SET LOCAL enable_hashjoin = DEFAULT; SET LOCAL enable_mergejoin = DEFAULT")
			}
		}()
	}
	outcomes := make([]sink.Outcome, len(changes))
	err = tx.inParts(ctx, len(changes), func(from, to int) error {
		for _, op := range []sink.Op{sink.Delete, sink.Update, sink.Insert} {
			w := writer{arrays: arrays{tx: tx}, table: t, readBack: options.ReadBack && op != sink.Delete}
			for i := from; i < to; i++ {
				if t.OpOf(changes[i]) == op {
					w.rows, w.outcomes = append(w.rows, changes[i]), append(w.outcomes, &outcomes[i])
				}
			}
			if err := w.apply(ctx, op); err != nil {
				return err
			}
		}
		return nil
	}, func(i int, reason string) { outcomes[i] = sink.Outcome{Refusal: reason} })
	if err == nil && options.ReadBack && tx.triggers {
		err = tx.readAgain(ctx, t, outcomes)
	}
	return outcomes, err
}

// readAgain picks up what AFTER triggers did, which RETURNING does not show.
func (tx *transaction) readAgain(ctx context.Context, t *sink.Table, outcomes []sink.Outcome) error {
	locators := batcher.New(nil)
	defer locators.Release()
	for i, outcome := range outcomes {
		if outcome.Stored != nil {
			locators.AddSome(int64(i), outcome.Stored, t.Locator)
		}
	}
	found, err := tx.Find(ctx, t, t.Locator, t.All(), locators.Rows, false)
	for _, row := range found.Rows {
		outcomes[locators.Rows[row.Line()].Line()].Stored = row
	}
	return err
}

// writer applies changes of one kind in one statement.
type writer struct {
	arrays
	table    *sink.Table
	outcomes []*sink.Outcome
	readBack bool
}

var errIgnored = serverError{&pgconn.PgError{Code: "P0001", Message: "a trigger, rule or policy ignored the change"}}

func (w *writer) apply(ctx context.Context, op sink.Op) error {
	if len(w.rows) == 0 {
		return nil
	}
	t, name := w.table, w.tx.Quoted()
	var statement string
	place := "k.place"
	located := func() string { return w.matching(t, t.Locator, t.LocatorAt) }
	switch op {
	case sink.Delete:
		condition := located()
		statement = fmt.Sprintf("DELETE FROM %s t USING %s WHERE %s", name, w.source(), condition)
	case sink.Update:
		set, values := w.assignments(op)
		list := quote.Columns(t, set, ", ", func(i int, name string, _ batcher.Column) string { return name + " = " + values[i] })
		condition := located()
		statement = fmt.Sprintf("UPDATE %s t SET %s FROM %s WHERE %s", name, list, w.source(), condition)
	case sink.Insert:
		set, values := w.assignments(op)
		list := ""
		if len(set) > 0 {
			list = "(" + quote.List(t, set) + ") OVERRIDING SYSTEM VALUE"
		}
		statement = fmt.Sprintf("INSERT INTO %s AS t %s SELECT %s FROM %s", name, list, strings.Join(values, ", "), w.source())
		place = "0::bigint" // RETURNING cannot see k here, but gives rows in the order of their insertion
	}
	if w.readBack {
		statement += " RETURNING " + place + ", " + selection(t, t.All())
	}
	stored := batcher.New(nil)
	affected, err := w.run(ctx, statement, kinds(t, t.All()), stored)
	switch {
	case err != nil:
		return err
	case affected < len(w.rows):
		return errIgnored
	case affected > len(w.rows):
		return errors.New("one change reached several rows, which an inheriting table may cause")
	}
	for i, row := range stored.Rows {
		if op == sink.Update {
			i = int(row.Line())
		}
		w.outcomes[i].Stored = row
	}
	return nil
}

// assignments returns the columns that any of the changes sets, and an expression for each.
func (w *writer) assignments(op sink.Op) (set []int, values []string) {
	var partial []int
	for i, c := range w.table.Columns {
		absent := 0
		for _, row := range w.rows {
			if row.Value(i).Kind == batcher.Absent {
				absent++
			}
		}
		if absent == len(w.rows) || c.Hidden || c.Generated {
			continue
		}
		value, otherwise := w.column(i, c), c.Default
		if op == sink.Update {
			otherwise = "t." + sink.Quote(c.Name)
		}
		if absent > 0 && otherwise != "" {
			partial = append(partial, i)
			value = fmt.Sprintf("CASE WHEN substr(k.absent, %d, 1) = '1' THEN (%s)::%s ELSE %s END", len(partial), otherwise, w.tx.base(c), value)
		}
		set, values = append(set, i), append(values, value)
	}
	if len(partial) > 0 {
		flags := make([]byte, len(partial))
		w.add("absent", func(row batcher.Row) batcher.Value {
			for n, i := range partial {
				if flags[n] = '0'; row.Value(i).Kind == batcher.Absent {
					flags[n] = '1'
				}
			}
			return batcher.DataValue(batcher.Text, flags)
		})
	}
	return set, values
}
