package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
)

// advise points out what the user may not have meant by a run that is done.
func advise(r *catalog.Run, d decisions) []string {
	settings, keyed := d.target.Settings, d.plan.Strategy.Keyed
	var notes []string
	if len(r.Undo.AmbiguousColumns) > 0 && !settings.DryRun {
		notes = append(notes, fmt.Sprintf(
			"a column keeps its type: to give it another, run loader undo %d before loading again", r.Number))
	}
	if r.Duplicates > 0 && keyed && r.KeyFrom != catalog.KeyGiven {
		remedy := "--mode append in a new table"
		if r.Created {
			remedy = "--mode append"
		}
		notes = append(notes, fmt.Sprintf("the last line of each %s won over %s; %s keeps every row",
			strings.Join(r.Key, ", "), english.Plural(int(r.Duplicates), "earlier line", ""), remedy))
	}
	if r.Created && !keyed && settings.Mode == "" {
		notes = append(notes, fmt.Sprintf("table %s has no key, so later files will be appended "+
			"(for updates, make a table with --key; loader inspect finds candidates)", r.Table))
	}

	columns := d.plan.Definition.Columns
	nested := slices.IndexFunc(columns, func(c batcher.Column) bool { return c.Type == batcher.TypeJSON })
	if r.Read == 1 && !keyed && nested >= 0 && !d.staged.Input.Files[0].FixedColumns {
		notes = append(notes, fmt.Sprintf("%s is one JSON object, so it is one row "+
			"(if the rows are inside it, pipe it through jq -c '.%s[]')", r.Files[0].Name, columns[nested].Name))
	}
	return notes
}
