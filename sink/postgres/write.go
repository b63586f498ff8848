package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

// Write sends one statement for each kind of change. If one is refused, halving narrows down to single changes in
// their order, so a change is refused only where it would have been had they all been applied one by one.
func (t *table) Write(
	ctx context.Context, d *sink.Definition, changes []sink.Change, options sink.WriteOptions,
) ([]sink.Outcome, error) {
	w := &writer{
		table:      t,
		definition: d,
		changes:    changes,
		outcomes:   make([]sink.Outcome, len(changes)),
		readBack:   options.ReadBack,
	}

	var before, after []string
	if options.Trial {
		before = append(before, "SAVEPOINT trial")
	} else {
		t.tx.wrote = true
	}
	// To join each call's changes to a table of up to some hundred thousand rows, the planner would scan it.
	// A trigger's own queries may need those plans.
	locatesRows := slices.ContainsFunc(changes, func(c sink.Change) bool { return c.Op != sink.Insert })
	if locatesRows && !t.hasTriggers {
		before = append(before, "SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off")
		after = append(after, "SET LOCAL enable_hashjoin = DEFAULT; SET LOCAL enable_mergejoin = DEFAULT")
	}
	if options.Trial {
		after = append(after, "ROLLBACK TO trial; RELEASE trial")
	}

	if err := t.tx.conn.execAll(ctx, before); err != nil {
		return nil, err
	}
	if err := w.write(ctx); err != nil {
		return nil, err
	}
	if err := t.tx.conn.execAll(ctx, after); err != nil {
		return nil, err
	}
	return w.outcomes, nil
}

// writer does the work of one Write.
type writer struct {
	table      *table
	definition *sink.Definition
	changes    []sink.Change
	outcomes   []sink.Outcome
	readBack   bool
}

func (w *writer) write(ctx context.Context) error {
	try := func(from, to int) error {
		// Deletes come first, since they may free a unique value for the others.
		for _, op := range []sink.Op{sink.Delete, sink.Update, sink.Insert} {
			if err := w.apply(ctx, w.group(op, from, to)); err != nil {
				return err
			}
		}
		return nil
	}
	refuse := func(i int, reason string) { w.outcomes[i] = sink.Outcome{Refusal: reason} }
	if err := w.table.tx.conn.bisect(ctx, len(w.changes), try, refuse); err != nil {
		return err
	}

	if w.readBack && w.table.hasTriggers {
		return w.readAgain(ctx)
	}
	return nil
}

// changeGroup is the changes that one statement applies.
type changeGroup struct {
	op sink.Op
	// positions says where each is among all the changes.
	positions        []int
	values, locators []batcher.Row
}

// group collects the changes of one kind in a range.
func (w *writer) group(op sink.Op, from, to int) changeGroup {
	g := changeGroup{op: op}
	for i := from; i < to; i++ {
		change := &w.changes[i]
		if change.Op != op {
			continue
		}
		g.positions = append(g.positions, i)
		if op != sink.Delete {
			g.values = append(g.values, change.Values)
		}
		if op != sink.Insert {
			g.locators = append(g.locators, change.Locator)
		}
	}
	return g
}

// errIgnored has the code of an error that a trigger raises, so that it counts as a refusal.
var errIgnored = &serverError{code: codeRaised, message: "a trigger, rule or policy ignored the change"}

func (w *writer) apply(ctx context.Context, g changeGroup) error {
	count := len(g.positions)
	if count == 0 {
		return nil
	}
	input := newArrays(w.table, count)
	statement := w.statement(g, input)
	stored := batcher.New(nil)
	affected, err := input.run(ctx, statement, columnKinds(w.definition, w.definition.All()), stored)
	switch {
	case err != nil:
		return err
	case affected < count:
		return errIgnored
	case affected > count:
		return errors.New("one change reached several rows, which an inheriting table may cause")
	}

	for i, row := range stored.Rows {
		if g.op == sink.Update {
			i = int(row.Line())
		}
		w.outcomes[g.positions[i]].Stored = row
	}
	return nil
}

// statement returns the SQL that applies a group, and adds the group's values to input.
func (w *writer) statement(g changeGroup, input *arrays) string {
	d := w.definition
	name := w.table.Quoted()
	if g.op == sink.Delete {
		located := input.addKeys(d, d.Locator, g.locators)
		return fmt.Sprintf("DELETE FROM %s t USING %s WHERE %s", name, input.source(), located)
	}

	columns, values := w.assignments(g, input)
	if g.op == sink.Update {
		set := make([]string, len(columns))
		for i, column := range columns {
			set[i] = column + " = " + values[i]
		}
		located := input.addKeys(d, d.Locator, g.locators)
		update := fmt.Sprintf("UPDATE %s t SET %s FROM %s WHERE %s", name, strings.Join(set, ", "), input.source(), located)
		return update + w.returning("k.place")
	}

	list := ""
	if len(columns) > 0 {
		list = "(" + strings.Join(columns, ", ") + ") OVERRIDING SYSTEM VALUE"
	}
	selected := strings.Join(values, ", ")
	insert := fmt.Sprintf("INSERT INTO %s AS t %s SELECT %s FROM %s", name, list, selected, input.source())
	// An insert's RETURNING cannot see k, but gives rows in the order of their insertion.
	return insert + w.returning("0::bigint")
}

func (w *writer) returning(place string) string {
	if !w.readBack {
		return ""
	}
	return " RETURNING " + place + ", " + selection(w.definition, w.definition.All())
}

// assignments returns the quoted names of the columns that any change in a group sets, and an expression for each.
func (w *writer) assignments(g changeGroup, input *arrays) (columns, values []string) {
	// An array cannot tell Absent from NULL, so columns that only some changes set get a flag each in k.absent.
	var flagged []int
	for position, c := range w.definition.Columns {
		absent := countAbsent(g.values, position)
		if absent == len(g.values) || c.Hidden || c.Generated {
			continue
		}

		value := input.addColumn(g.values, position, c)
		fallback := c.Default
		if g.op == sink.Update {
			fallback = "t." + quote.Name(c.Name)
		}
		if absent > 0 && fallback != "" {
			flagged = append(flagged, position)
			const form = "CASE WHEN substr(k.absent, %d, 1) = '1' THEN (%s)::%s ELSE %s END"
			value = fmt.Sprintf(form, len(flagged), fallback, w.table.baseType(c), value)
		}
		columns = append(columns, quote.Name(c.Name))
		values = append(values, value)
	}

	if len(flagged) > 0 {
		input.add("absent", absentFlags(g.values, flagged))
	}
	return columns, values
}

func countAbsent(rows []batcher.Row, position int) int {
	count := 0
	for _, row := range rows {
		if row.Value(position).Kind == batcher.Absent {
			count++
		}
	}
	return count
}

// absentFlags gives a row a text with a 1 for each of these positions at which it is Absent, and a 0 for each other.
// Each text is valid until the next.
func absentFlags(rows []batcher.Row, positions []int) func(row int) batcher.Value {
	flags := make([]byte, len(positions))
	return func(row int) batcher.Value {
		for i, position := range positions {
			flags[i] = '0'
			if rows[row].Value(position).Kind == batcher.Absent {
				flags[i] = '1'
			}
		}
		return batcher.DataValue(batcher.Text, flags)
	}
}

// readAgain picks up what AFTER triggers did, which RETURNING does not show.
func (w *writer) readAgain(ctx context.Context) error {
	d := w.definition
	// A locator's line is the position of its change.
	locators := batcher.New(nil)
	defer locators.Release()
	for i, outcome := range w.outcomes {
		if outcome.Stored != nil {
			locators.AddSome(int64(i), outcome.Stored, d.Locator)
		}
	}

	found, err := w.table.Find(ctx, d, locators.Rows, sink.FindOptions{By: d.Locator, Columns: d.All()})
	if err != nil {
		return err
	}
	for _, row := range found.Rows {
		locator := locators.Rows[row.Line()]
		w.outcomes[locator.Line()].Stored = row
	}
	return nil
}
