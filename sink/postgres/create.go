package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

const setIndexMemory = "SET LOCAL maintenance_work_mem = '256MB'"

func (t *table) Create(ctx context.Context, d *sink.Definition, options sink.CreateOptions) (sink.Bulk, error) {
	t.tx.wrote = true
	found, err := sink.Named(ctx, t.tx.conn, "schema", batcher.TextValue(t.schema))
	if err != nil {
		return nil, err
	}
	schemaExists := isTrue(found[0].Value(0))
	mayBeReplicated := isTrue(found[0].Value(1))

	// A subscriber would get rows for a staging table that it does not have.
	if options.Parts > 1 && schemaExists && !mayBeReplicated && t.canStage() {
		if connections := t.connectExtra(ctx, options.Parts, beginStaging); connections != nil {
			return t.createStaged(ctx, d, connections)
		}
	}

	statements := createStatement(t.Quoted(), d)
	// IF NOT EXISTS would need the privilege even where the schema exists.
	if !schemaExists {
		statements = "CREATE SCHEMA " + quote.Name(t.schema) + "; " + statements
		t.tx.newSchemas = append(t.tx.newSchemas, t.schema)
	}
	if err := t.tx.conn.exec(ctx, statements); err != nil {
		return nil, err
	}

	// FREEZE spares the server a later pass that would rewrite every page.
	statement := fmt.Sprintf("COPY %s FROM STDIN (FORMAT binary, FREEZE)", t.Quoted())
	finish := func(ctx context.Context) error { return t.addKeys(ctx, d) }
	t.copier = startCopy(ctx, d, statement, []*connection{t.tx.conn}, finish)
	return t.copier, nil
}

func (t *table) addKeys(ctx context.Context, d *sink.Definition) error {
	statement := fmt.Sprintf("ALTER TABLE %s ADD PRIMARY KEY (%s)", t.Quoted(), quote.List(d, d.Locator))
	if len(d.Keys) > 0 {
		statement += fmt.Sprintf(", ADD UNIQUE (%s)", quote.List(d, d.Keys[0]))
	}
	return t.tx.conn.exec(ctx, setIndexMemory+"; "+statement)
}

var declaredTypes = map[batcher.Type]string{
	batcher.TypeUnknown:     "text",
	batcher.TypeText:        "text",
	batcher.TypeInteger:     "bigint",
	batcher.TypeDecimal:     "numeric",
	batcher.TypeBoolean:     "boolean",
	batcher.TypeDate:        "date",
	batcher.TypeTimestamp:   "timestamp",
	batcher.TypeTimestampTZ: "timestamptz",
	batcher.TypeJSON:        "jsonb",
}

// createStatement creates a table with no indexes, which are faster to build once it is full.
func createStatement(quoted string, d *sink.Definition, parameters ...string) string {
	columns := make([]string, len(d.Columns))
	for i, c := range d.Columns {
		declared := declaredTypes[c.Type]
		inKey := len(d.Keys) > 0 && slices.Contains(d.Keys[0], i)
		switch {
		case i == d.Locator[0]:
			declared = "bigint CONSTRAINT id_not_null NOT NULL"
		case inKey && c.Type == batcher.TypeText:
			// Keys are compared byte by byte, which also indexes much faster.
			declared = `text COLLATE "C"`
		}
		columns[i] = quote.Name(c.Name) + " " + declared
	}

	// Spare room lets an update stay on its page and leave the indexes alone.
	parameters = append([]string{"fillfactor = 95"}, parameters...)
	with := strings.Join(parameters, ", ")
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH (%s)", quoted, strings.Join(columns, ", "), with)
}
