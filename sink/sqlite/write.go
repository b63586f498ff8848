package sqlite

import (
	"cmp"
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

// Write runs a prepared statement for each change. In process, that is as fast as any batch, and a constraint that
// fails takes back only its own statement.
func (t *table) Write(
	ctx context.Context, d *sink.Definition, changes []sink.Change, options sink.WriteOptions,
) ([]sink.Outcome, error) {
	w := &writer{
		table:      t,
		conn:       t.tx.conn.engine,
		definition: d,
		readBack:   options.ReadBack,
		stored:     batcher.New(nil),
		locator:    firstPositions(len(d.Locator)),
	}
	if err := t.expectDeferredSearches(ctx, d, len(changes)); err != nil {
		return nil, err
	}
	if !options.Trial {
		t.tx.wrote = true
		t.tx.rowsWritten += len(changes)
		if t.tx.rowsWritten >= minFlushedRows {
			t.tx.keepFlushing()
		}
		return w.write(ctx, changes)
	}

	if err := t.tx.conn.exec(ctx, "SAVEPOINT trial"); err != nil {
		return nil, err
	}
	outcomes, err := w.write(ctx, changes)
	rollbackErr := t.tx.conn.exec(ctx, "ROLLBACK TO trial", "RELEASE trial")
	return outcomes, errors.Join(err, rollbackErr)
}

// writer does the work of one Write.
type writer struct {
	table      *table
	conn       native.Engine
	definition *sink.Definition
	readBack   bool
	// stored holds the rows that were read back.
	stored *batcher.Batch
	// locator lists the positions in a change's Locator.
	locator []int32

	// These are reused for each change. Columns are the positions of those that it sets, and cacheKey is its Op
	// followed by those. Key finds its row again.
	columns  []int32
	cacheKey []byte
	key      []batcher.Value
}

func (w *writer) write(ctx context.Context, changes []sink.Change) ([]sink.Outcome, error) {
	outcomes := make([]sink.Outcome, len(changes))
	for i := range changes {
		var err error
		outcomes[i], err = w.writeOne(&changes[i])
		if err != nil {
			return nil, err
		}
	}
	return outcomes, context.Cause(ctx)
}

func (w *writer) writeOne(change *sink.Change) (sink.Outcome, error) {
	reactions := w.table.reactions
	var changesBefore int64
	if reactions.hasTriggers {
		changesBefore = w.conn.TotalChanges()
	}
	apply := w.apply
	if reactions.mayFail {
		apply = w.applyOrRollBack
	}
	if err := apply(change); err != nil {
		return w.refuse(change, err)
	}

	reached := w.conn.Changes()
	isInsert := change.Op == sink.Insert
	switch {
	case reached > 1 || reached == 0 && !w.table.mayLoseRows():
		return sink.Outcome{}, fmt.Errorf("a change to one row of table %s reached %d rows", w.table.name, reached)
	case reached == 0 && isInsert && w.conn.TotalChanges() > changesBefore:
		return sink.Outcome{Diverted: true}, nil
	case reached == 0:
		return sink.Outcome{Refusal: "a trigger ignored the change"}, nil
	case change.Op == sink.Delete:
		return sink.Outcome{}, nil
	case w.readBack || isInsert && reactions.deletesRows:
		return w.lookBack(change)
	default:
		return sink.Outcome{}, nil
	}
}

// refuse returns the outcome of a change that failed by its own fault, or else the error that ends the run.
func (w *writer) refuse(change *sink.Change, err error) (sink.Outcome, error) {
	switch {
	case native.BlameOf(err) != native.Row:
		return sink.Outcome{}, withRemedy(err)
	case w.conn.AutoCommit():
		return sink.Outcome{}, fmt.Errorf("a trigger of table %s rolled the run back: %w "+
			"(with ABORT in place of ROLLBACK, it would reject only the row)", w.table.name, err)
	case err.Error() == foreignKeyFailure:
		return w.table.explainViolation(w.definition, change)
	default:
		return sink.Outcome{Refusal: err.Error()}, nil
	}
}

// withRemedy explains an error about something that an application adds to its own connections.
func withRemedy(err error) error {
	for _, start := range []string{"no such function", "unknown function", "no such collation", "no such module"} {
		if strings.HasPrefix(err.Error(), start) {
			return fmt.Errorf("%w (the table's indexes, checks or triggers need it, and the loader's SQLite lacks it: "+
				"load into another table, and copy the rows with a program that has it)", err)
		}
	}
	return err
}

// applyOrRollBack leaves no trace of a change that fails, whatever its triggers have done by then.
func (w *writer) applyOrRollBack(change *sink.Change) error {
	run := func(statement string) error {
		_, err := w.table.statements.queryRow(statement, nil)
		return err
	}
	if err := run("SAVEPOINT change"); err != nil {
		return err
	}
	failure := w.apply(change)
	if w.conn.AutoCommit() {
		return failure // The savepoint has gone with the transaction.
	}
	if failure != nil {
		if err := run("ROLLBACK TO change"); err != nil {
			return err
		}
	}
	return cmp.Or(run("RELEASE change"), failure)
}

func (w *writer) apply(change *sink.Change) error {
	w.chooseColumns(change)
	// Indexing the map here spares each change an allocation for its key.
	stmt, ok := w.table.statements.byKey[string(w.cacheKey)]
	if !ok {
		var err error
		stmt, err = w.table.statements.compile(string(w.cacheKey), w.statement(change.Op))
		if err != nil {
			return err
		}
	}

	switch change.Op {
	case sink.Insert:
		return stmt.Run(change.Values, w.columns)
	case sink.Update:
		return stmt.RunPair(change.Values, w.columns, change.Locator, w.locator)
	default:
		return stmt.Run(change.Locator, w.locator)
	}
}

// chooseColumns sets columns and cacheKey for a change.
func (w *writer) chooseColumns(change *sink.Change) {
	w.columns = w.columns[:0]
	w.cacheKey = append(w.cacheKey[:0], byte(change.Op))
	if change.Op == sink.Delete {
		return
	}
	for i := range w.definition.Columns {
		if isWritten(&w.definition.Columns[i], change, i) {
			w.columns = append(w.columns, int32(i))
			w.cacheKey = binary.AppendUvarint(w.cacheKey, uint64(i))
		}
	}
}

// isWritten reports whether an insert or an update names the column that is at this position.
func isWritten(c *batcher.Column, change *sink.Change, position int) bool {
	isInsert := change.Op == sink.Insert
	switch {
	case c.Generated:
		return false
	case c.Hidden:
		return isInsert && c.Restorable && !change.Values.Value(position).Missing()
	case isInsert && c.Default == "":
		// Inserting NULL is then the same as leaving the column out, and needs fewer statements.
		return true
	default:
		return change.Values.Value(position).Kind != batcher.Absent
	}
}

// statement returns the SQL for a change of the chosen columns.
func (w *writer) statement(op sink.Op) string {
	d := w.definition
	name := w.table.Quoted()
	columns := make([]int, len(w.columns))
	for i, position := range w.columns {
		columns[i] = int(position)
	}

	// REPLACE or IGNORE would lose rows silently. Overruling them also overrules triggers' own clauses, so it is not
	// done needlessly.
	onConflict := ""
	if w.table.reactions.resolvesConflicts {
		onConflict = "OR ABORT"
	}

	switch {
	case op == sink.Delete:
		return fmt.Sprintf("DELETE FROM %s AS t WHERE %s", name, w.table.isLocated(d))
	case op == sink.Update:
		set := strings.Join(equalsParameter(quote.Names(d, columns)), ", ")
		return fmt.Sprintf("UPDATE %s %s AS t SET %s WHERE %s", onConflict, name, set, w.table.isLocated(d))
	case len(columns) == 0:
		return fmt.Sprintf("INSERT %s INTO %s DEFAULT VALUES", onConflict, name)
	default:
		list := quote.List(d, columns)
		return fmt.Sprintf("INSERT %s INTO %s (%s) VALUES (%s)", onConflict, name, list, placeholders(len(columns)))
	}
}

// placeholders lists n parameters, which must be at least one.
func placeholders(n int) string { return "?" + strings.Repeat(", ?", n-1) }

// lookBack returns the outcome of an insert or an update that has reached its row, which a trigger may have moved.
func (w *writer) lookBack(change *sink.Change) (sink.Outcome, error) {
	stored, err := w.readStored(change)
	switch {
	case err != nil:
		return sink.Outcome{}, err
	case stored == nil && change.Op == sink.Insert && w.table.reactions.deletesRows:
		return sink.Outcome{Diverted: true}, nil
	case stored == nil:
		return sink.Outcome{}, errors.New("a row cannot be found again after it was written: " +
			"a trigger has deleted it, or a trigger or a default has set its key")
	case w.readBack:
		return sink.Outcome{Stored: stored}, nil
	default:
		return sink.Outcome{}, nil
	}
}

// readStored selects the row that was just written, since RETURNING would not show what triggers did to it.
// It returns nil if the row is not there.
func (w *writer) readStored(change *sink.Change) (batcher.Row, error) {
	const cacheKey = "read back"
	stmt, ok := w.table.statements.byKey[cacheKey]
	if !ok {
		d := w.definition
		var err error
		stmt, err = w.table.statements.compile(cacheKey, w.table.selectWhere(d, d.All(), w.table.isLocated(d)))
		if err != nil {
			return nil, err
		}
	}

	if err := bind(stmt, w.newLocator(change)); err != nil {
		return nil, err
	}
	before := len(w.stored.Rows)
	if err := fetchAll(stmt, w.stored, change.Values.Line()); err != nil {
		return nil, err
	}
	if len(w.stored.Rows) == before {
		return nil, nil
	}
	return w.stored.Rows[before], nil
}

// newLocator returns the values that locate a row once it has been inserted or updated.
func (w *writer) newLocator(change *sink.Change) []batcher.Value {
	w.key = w.key[:0]
	if change.Op == sink.Insert && w.table.locatingIndex == nil {
		w.key = append(w.key, batcher.IntegerValue(w.conn.LastRowID()))
		return w.key
	}
	for i, position := range w.definition.Locator {
		value := change.Values.Value(position)
		unchanged := value.Kind == batcher.Absent || w.definition.Columns[position].Hidden
		if change.Op == sink.Update && unchanged {
			value = change.Locator.Value(i)
		}
		w.key = append(w.key, value)
	}
	return w.key
}
