package sqlite

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

func (t *table) Alter(ctx context.Context, d *sink.Definition, to batcher.Column) error {
	t.tx.wrote = true
	// Statements are cached by the positions of their columns, which may be about to change.
	t.statements.clear()

	position := d.Index(to.Name)
	if position < 0 {
		return t.tx.conn.exec(ctx, fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", t.Quoted(), columnDefinition(to)))
	}

	from := d.Columns[position]
	if from.Type == batcher.TypeInteger && to.Type == batcher.TypeDecimal {
		if err := t.checkFitsFloat(ctx, from); err != nil {
			return err
		}
	}
	if err := t.redeclare(ctx, from, to); err != nil {
		return err
	}
	if to.Type == batcher.TypeText {
		return t.rewriteAsText(ctx, from)
	}
	return nil
}

// checkFitsFloat fails if a column holds an integer beyond those that a float is sure to keep exactly.
func (t *table) checkFitsFloat(ctx context.Context, c batcher.Column) error {
	const query = "SELECT %s FROM %s WHERE %[1]s NOT BETWEEN -(1 << 53) AND 1 << 53 AND typeof(%[1]s) = 'integer' LIMIT 1"
	large, err := sink.Rows(ctx, t.tx.conn, fmt.Sprintf(query, quote.Name(c.Name), t.Quoted()))
	if err != nil {
		return err
	}
	if len(large) > 0 {
		return fmt.Errorf("it holds %s, which a float would change (use --column %s:text)", large[0].Value(0), c.Name)
	}
	return nil
}

// redeclare changes a column's declared type and leaves its rows alone. SQLite has no statement for that, so this
// follows the procedure in https://www.sqlite.org/lang_altertable.html.
func (t *table) redeclare(ctx context.Context, from, to batcher.Column) error {
	conn := t.tx.conn
	found, err := t.ask(ctx, "definition")
	if err != nil {
		return err
	}
	version, err := sink.Rows(ctx, conn, "PRAGMA schema_version")
	if err != nil {
		return err
	}

	create := found[0].Value(0).String()
	declaration := regexp.MustCompile(regexp.QuoteMeta(quote.Name(from.Name)+" "+from.Native) + `\b`)
	if len(declaration.FindAllString(create, -1)) != 1 {
		return errors.New("its definition is not one that the loader wrote")
	}
	create = declaration.ReplaceAllLiteralString(create, columnDefinition(to))

	if err := conn.exec(ctx, "PRAGMA writable_schema = ON"); err != nil {
		return err
	}
	_, err = sink.Named(ctx, conn, "set definition", batcher.TextValue(create), batcher.TextValue(t.name))
	if err != nil {
		return err
	}
	raiseVersion := fmt.Sprint("PRAGMA schema_version = ", version[0].Value(0).Int()+1)
	return conn.exec(ctx, raiseVersion, "PRAGMA writable_schema = RESET")
}

// rewriteAsText spells the numbers in a column as the loader does. SQLite's own cast would round a float.
func (t *table) rewriteAsText(ctx context.Context, from batcher.Column) error {
	floatText := func(f float64) string { return batcher.FloatValue(f).String() }
	if err := t.tx.conn.native.RegisterFunc("loader_text", floatText, true); err != nil {
		return err
	}

	name := quote.Name(from.Name)
	text := fmt.Sprintf("iif(typeof(%s) = 'real', loader_text(%[1]s), CAST(%[1]s AS TEXT))", name)
	if from.Type == batcher.TypeBoolean {
		text = fmt.Sprintf("iif(%s, 'true', 'false')", name)
	}
	const update = "UPDATE %s SET %s = %s WHERE typeof(%[2]s) IN ('integer', 'real')"
	return t.tx.conn.exec(ctx, fmt.Sprintf(update, t.Quoted(), name, text))
}
