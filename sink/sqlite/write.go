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

// Write runs a prepared statement for each change. In process, that is as fast as any batch, and a constraint that
// fails takes back only its own statement.
func (t *table) Write(
	ctx context.Context, d *sink.Definition, changes []sink.Change, options sink.WriteOptions,
) ([]sink.Outcome, error) {
	w := &writer{
		table:      t,
		conn:       t.tx.conn.native,
		definition: d,
		readBack:   options.ReadBack,
		stored:     batcher.New(nil),
		locator:    firstPositions(len(d.Locator)),
	}
	if !options.Trial {
		t.tx.wrote = true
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
	conn       *native.Conn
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
		change := &changes[i]
		err := w.apply(change)
		switch {
		case err != nil && w.wasRefused(err):
			outcomes[i].Refusal = err.Error()
		case err != nil:
			return nil, err
		case w.conn.Changes() == 0:
			outcomes[i].Refusal = "a trigger ignored the change"
		case w.readBack && change.Op != sink.Delete:
			outcomes[i].Stored, err = w.readStored(change)
			if err != nil {
				return nil, err
			}
		}
	}
	return outcomes, context.Cause(ctx)
}

// wasRefused reports whether a change failed by its own fault and left no trace. A trigger that raises ROLLBACK ends
// the transaction, and one that raises FAIL may keep the change.
func (w *writer) wasRefused(err error) bool {
	return native.IsRefusal(err) && !w.conn.AutoCommit() && w.conn.Changes() == 0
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
		c := &w.definition.Columns[i]
		if c.Hidden || c.Generated {
			continue
		}
		// Inserting NULL where there is no default is the same as leaving the column out, and needs fewer statements.
		alwaysSet := change.Op == sink.Insert && c.Default == ""
		if alwaysSet || change.Values.Value(i).Kind != batcher.Absent {
			w.columns = append(w.columns, int32(i))
			w.cacheKey = binary.AppendUvarint(w.cacheKey, uint64(i))
		}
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
	if w.table.hasConflictClauses {
		onConflict = "OR ABORT"
	}

	switch {
	case op == sink.Delete:
		return fmt.Sprintf("DELETE FROM %s WHERE %s", name, matching(d, d.Locator))
	case op == sink.Update:
		set := strings.Join(equalsParameter(d, columns), ", ")
		return fmt.Sprintf("UPDATE %s %s SET %s WHERE %s", onConflict, name, set, matching(d, d.Locator))
	case len(columns) == 0:
		return fmt.Sprintf("INSERT %s INTO %s DEFAULT VALUES", onConflict, name)
	default:
		list := quote.List(d, columns)
		return fmt.Sprintf("INSERT %s INTO %s (%s) VALUES (%s)", onConflict, name, list, placeholders(len(columns)))
	}
}

// placeholders lists n parameters, which must be at least one.
func placeholders(n int) string { return "?" + strings.Repeat(", ?", n-1) }

// readStored selects the row that was just written, since RETURNING would not show what triggers did to it.
func (w *writer) readStored(change *sink.Change) (batcher.Row, error) {
	const cacheKey = "read back"
	stmt, ok := w.table.statements.byKey[cacheKey]
	if !ok {
		d := w.definition
		var err error
		stmt, err = w.table.statements.compile(cacheKey, w.table.selectBy(d, d.Locator, d.All()))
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
		return nil, errors.New("a row cannot be found again after it was written: a trigger or a default has set its key")
	}
	return w.stored.Rows[before], nil
}

// newLocator returns the values that locate a row once it has been inserted or updated.
func (w *writer) newLocator(change *sink.Change) []batcher.Value {
	w.key = w.key[:0]
	if change.Op == sink.Insert && !w.table.withoutRowID {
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
