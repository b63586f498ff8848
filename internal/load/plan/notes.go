package plan

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// noteAdded also names the columns that the files lack, since a renamed header shows as one of each.
func (p *Plan) noteAdded(job Job, added, all []columns.Field) {
	var names []string
	for _, f := range added {
		names = append(names, f.Name)
	}
	isInFiles := func(name string) bool { return columns.Find(all, name) >= 0 }
	lacking := slices.DeleteFunc(job.Target.UserColumns(), isInFiles)

	note := "added " + english.Plural(len(added), "column", "") + ": " + strings.Join(names, ", ")
	if len(lacking) > 0 && job.Target.Policy.SeesAllColumns {
		note += "; the files lack " + columns.Quoted(lacking)
	}
	p.noteIfDone("%s", note)
}

// noteReading points out where one file's values could have meant something else.
func (p *Plan) noteReading(job Job, e evidence, c types.Converter) {
	name, kind := c.Column.Name, c.Column.Type
	if e.profile.Shortened() && kind != batcher.TypeInteger {
		p.note("%s: column %s has numbers like 4.00638E+12: if they are codes, a spreadsheet has rounded them",
			e.file.Name, name)
	}
	if types.IsNumeric(kind) && e.profile.Grouped(e.spelling) && job.Target.Rules.Decimal == 0 {
		p.Notes = append(p.Notes, columns.GroupsNote(e.file, name, e.spelling))
	}
	if kind == batcher.TypeTimestampTZ && c.Declared && e.profile.HasLocalTimes() {
		p.note("%s: column %s: times with no offset were read as UTC", e.file.Name, name)
	}
}

// noteLost names the columns that the last run's files had, and that these lack.
func (p *Plan) noteLost(job Job) {
	if job.Last == nil || len(p.Mappings) == 0 {
		return
	}
	lost := slices.DeleteFunc(slices.Clone(job.Last.Undo.Loaded), func(name string) bool {
		return slices.Contains(p.Undo.Loaded, name) || p.Stored.Index(name) < 0
	})
	if len(lost) > 0 {
		p.note("the files lack %s %s, which those of run %d had, so the stored values stay (--select fails such a run)",
			english.PluralWord(len(lost), "column", ""), strings.Join(lost, ", "), job.Last.Number)
	}
}
