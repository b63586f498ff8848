// Package views keeps a job's views in place in the database.
package views

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// Keeper looks after a table's views during one run. It never replaces a view that someone else made.
type Keeper struct {
	Tx     sink.Tx
	Memory *catalog.Memory
	// owed names the views that must exist when the run ends.
	owed []string
}

// Suspend drops the table's views until Apply, since PostgreSQL will not retype a column that a view reads.
func (k *Keeper) Suspend(ctx context.Context) error { return k.drop(ctx, k.Memory.Views) }

func (k *Keeper) exists(ctx context.Context, v catalog.View) (bool, error) {
	found, err := sink.Named(ctx, k.Tx, "has view", batcher.TextValue(v.Name))
	return err == nil && found[0].Value(0).Int() > 0, err
}

func (k *Keeper) drop(ctx context.Context, views []catalog.View) error {
	for _, v := range slices.Backward(views) {
		exists, err := k.exists(ctx, v)
		if exists {
			k.owed, err = append(k.owed, v.Name), k.Tx.DropView(ctx, v.Name)
		}
		if err != nil {
			return fmt.Errorf("view %s: %w", v.Name, err)
		}
	}
	return nil
}

// Apply makes the wanted views and those that were suspended. One that is in place is left alone, which keeps its grants.
func (k *Keeper) Apply(ctx context.Context, t *sink.Table, wanted []config.View) error {
	known := len(k.Memory.Views)
	for _, w := range wanted {
		statement, err := k.definition(t, w)
		if err != nil {
			return fault.Usage("view %s: %w", w.Name, err)
		}
		k.owed = append(k.owed, w.Name)
		switch i := slices.IndexFunc(k.Memory.Views, func(v catalog.View) bool { return v.Name == w.Name }); {
		case i < 0:
			k.Memory.Views = append(k.Memory.Views, catalog.View{Name: w.Name, SQL: statement})
		case k.Memory.Views[i].SQL != statement:
			if err := k.drop(ctx, k.Memory.Views[i:max(i, known)]); err != nil { // later ones may read it
				return err
			}
			k.Memory.Views[i].SQL = statement
		}
	}
	for i, v := range k.Memory.Views {
		exists, err := k.exists(ctx, v)
		if err == nil && (!exists || i >= known) && slices.Contains(k.owed, v.Name) {
			err = create(ctx, k.Tx, v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// create also tries the view, since SQLite checks none of its names until then.
func create(ctx context.Context, tx sink.Tx, v catalog.View) error {
	for _, statement := range []string{"CREATE VIEW " + sink.Quote(v.Name) + " AS " + v.SQL, "SELECT * FROM " + sink.Quote(v.Name) + " LIMIT 0"} {
		if err := tx.Query(ctx, statement, nil, nil); err != nil {
			return fmt.Errorf("view %s: %w", v.Name, err)
		}
	}
	return nil
}

var aggregate = regexp.MustCompile(`^(?i:(count|sum|min|max|avg) *\((.+)\)|count)$`)

func (k *Keeper) definition(t *sink.Table, v config.View) (_ string, err error) {
	tx := k.Tx
	if v.SQL != "" {
		return strings.TrimRight(v.SQL, "; \n"), nil
	}
	column := func(name string) batcher.Column {
		i := max(t.Index(name), t.Index(columns.Normalise(name)))
		if i < 0 {
			err = columns.NoColumn(name, t.Names(t.All()))
			return batcher.Column{}
		}
		return t.Columns[i]
	}
	var groups []string
	for _, name := range v.GroupBy {
		groups = append(groups, sink.Quote(column(name).Name))
	}
	selected := slices.Clone(groups)
	for _, c := range v.Columns {
		match, call := aggregate.FindStringSubmatch(c.Value), "count(*)"
		if match == nil {
			return "", fmt.Errorf("%q is not count, or count, sum, min, max or avg of a column", c.Value)
		}
		if name := strings.TrimSpace(match[2]); name != "" && name != "*" {
			function, of := strings.ToLower(match[1]), column(name)
			call = function + "(" + sink.Quote(of.Name) + ")"
			switch adds := function == "sum" || function == "avg"; {
			case !adds || err != nil:
			case !types.IsNumeric(of.Type) && of.Type != batcher.TypeOther && !k.Memory.Columns[of.Name].Empty:
				return "", fmt.Errorf("%s needs numbers, and column %s is of type %s", function, of.Name, of.Type)
			case of.Type == batcher.TypeDecimal && tx.Traits().Loose: // digits past 15 are the noise of adding floats
				call = fmt.Sprintf("%s * 0 + printf('%%.15g', %[1]s)", call)
			}
		}
		selected = append(selected, call+" AS "+sink.Quote(c.Name))
	}
	statement := fmt.Sprintf("SELECT %s FROM %s", strings.Join(selected, ", "), tx.Quoted())
	if len(groups) > 0 {
		statement += " GROUP BY " + strings.Join(groups, ", ")
	}
	return statement, err
}
