package sink

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sql"
)

// Rows runs a statement that returns few rows, and returns copies of them.
func Rows(ctx context.Context, q Querier, statement string, args ...batcher.Value) (rows []batcher.Row, err error) {
	err = q.Query(ctx, statement, args, func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			rows = append(rows, bytes.Clone(row))
		}
		return nil
	})
	return rows, err
}

// Named is Rows for a statement of package sql.
func Named(ctx context.Context, q Querier, name string, args ...batcher.Value) ([]batcher.Row, error) {
	return Rows(ctx, q, sql.Query(string(q.Traits().Dialect), name), args...)
}

// Version returns the version of the loader's own tables, which is 0 if there
// are none. It fails if they are newer than this program.
func Version(ctx context.Context, q Querier) (int, error) {
	rows, err := Named(ctx, q, "has records")
	if err != nil || rows[0].Value(0).Int() == 0 {
		return 0, err
	}
	if rows, err = Named(ctx, q, "version"); err != nil {
		return 0, err
	}
	if len(rows) != 1 {
		return 0, fmt.Errorf("_loader_version has %d rows, and must have one", len(rows))
	}
	version, known := int(rows[0].Value(0).Int()), len(sql.Migrations(string(q.Traits().Dialect)))
	if version > known {
		return 0, fmt.Errorf("the database was written by a newer loader: its records are version %d, and this loader knows up to %d (upgrade the loader)", version, known)
	}
	return version, nil
}

// Relation is a table or a view.
type Relation struct {
	Name   string // as the loader's records know it
	IsView bool
	// Schema and Plain are the parts of its full name.
	Schema, Plain string
}

// Relations lists the tables and views, but not the loader's own or the system's.
func Relations(ctx context.Context, q Querier) ([]Relation, error) { return relations(ctx, q, "") }

func relations(ctx context.Context, q Querier, name string) (list []Relation, err error) {
	rows, err := Named(ctx, q, "relations", batcher.TextValue(name))
	for _, row := range rows {
		list = append(list, Relation{row.Value(0).String(), row.Value(1).Int() == 1, row.Value(2).String(), row.Value(3).String()})
	}
	return list, err
}

// FindRelation returns one of Relations, or ErrNoTable.
func FindRelation(ctx context.Context, q Querier, name string) (_ Relation, err error) {
	var found []Relation
	if utf8.ValidString(name) && !strings.ContainsRune(name, 0) {
		found, err = relations(ctx, q, name)
	}
	if len(found) == 0 {
		return Relation{}, cmp.Or(err, fmt.Errorf("%w %q", ErrNoTable, name))
	}
	return found[0], nil
}

// KnownAs returns the Name of the relation that someone typed, perhaps in another case or with its schema.
// If none can be found, that is the name as it was typed.
func KnownAs(ctx context.Context, q Querier, typed string) string {
	if typed == "" {
		return ""
	}
	list, _ := Relations(ctx, q) // whatever is done with the name meets the same failure
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, r := range list {
			if same(r.Name, typed) || same(r.Schema+"."+r.Plain, typed) {
				return r.Name
			}
		}
	}
	return typed
}
