package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/reader"
)

func (r *run) note(format string, args ...any) {
	r.result.Notes = append(r.result.Notes, fmt.Sprintf(format, args...))
}

// noteIfDone keeps a note about a change until the run is sure to make it.
func (p *plan) noteIfDone(format string, args ...any) {
	p.doneNotes = append(p.doneNotes, fmt.Sprintf(format, args...))
}

// noteOutcome points out what the user may not have meant.
func (p *plan) noteOutcome() {
	r := p.result
	if r.Notes = append(r.Notes, p.doneNotes...); p.pipe.IsTopic() {
		return
	}
	if len(r.Undo.Doubtful) > 0 && !p.DryRun {
		p.note("a column keeps its type: to give it another, run loader undo %d before loading again", r.Number)
	}
	if r.Duplicates > 0 && p.key != nil && r.KeyFrom != catalog.KeyGiven {
		where := " in a new table"
		if r.Created {
			where = ""
		}
		p.note("the last line of each %s won over %s; --mode append%s keeps every row", strings.Join(r.Key, ", "), plural(r.Duplicates, "earlier line"), where)
	}
	if r.Created && p.key == nil && p.Mode == "" {
		p.note("table %s has no key, so later files will be appended (for updates, make a table with --key; loader inspect finds candidates)", r.Table)
	}
	nested := slices.IndexFunc(p.table.Columns, func(c batcher.Column) bool { return c.Type == batcher.TypeJSON })
	if r.Read == 1 && p.key == nil && nested >= 0 && p.pipe.Reader.Files()[0].Format != reader.CSV {
		p.note("%s is one JSON object, so it is one row (if the rows are inside it, pipe it through jq -c '.%s[]')", r.Files[0].Name, p.table.Columns[nested].Name)
	}
}
