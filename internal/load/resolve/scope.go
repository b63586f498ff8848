package resolve

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load/scope"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
)

// checkScope makes sure that the table can hold the scope's values. It refuses a run that has no scope, and would
// delete the rows of those that other runs have had.
func (t *Target) checkScope() error {
	if len(t.Scope) == 0 && t.DeletesMissing() && len(t.Metadata.Scopes) > 0 && !t.Settings.Force {
		example := slices.Min(slices.Collect(maps.Keys(t.Metadata.Scopes)))
		return fault.Refused("earlier runs on table %s had a scope, such as %s, and a %s with none would take every "+
			"scope's rows for its own (give --scope, or --force if the files have the whole table)",
			t.Name, example, t.Settings.Mode)
	}
	if len(t.RecordedScope) < len(t.Scope) {
		return fault.Usage("--scope names a column twice")
	}
	for _, a := range t.Scope {
		if err := t.checkScopeColumn(a); err != nil {
			return fault.Usage("--scope %s=%s: %w", a.Name, a.Value, err)
		}
	}
	return nil
}

func (t *Target) checkScopeColumn(a config.Assignment) error {
	isOurs := t.Owner.Facts().HasIDs
	position, err := columns.Require(t.Stored.Columns, a.Name)
	if err != nil && isOurs { // The run will add it.
		return nil
	}
	if err != nil {
		return err
	}

	column := t.Stored.Columns[position]
	if slices.Contains(t.Metadata.System.Names(), column.Name) {
		return errors.New("the loader fills that column in itself")
	}
	isWidened := isOurs && t.Rules.TypeOf([]columns.Field{{Name: column.Name}}, 0) == batcher.TypeText
	if _, err := scope.Convert(column, a.Value); err != nil && !isWidened {
		return fmt.Errorf("%q %w, as column %s needs", a.Value, err, column.Name)
	}
	return nil
}
