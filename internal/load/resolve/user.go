package resolve

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
)

// userTable is a table that someone else created. Its columns are never changed.
type userTable struct{ target *Target }

func (o userTable) Facts() OwnerFacts {
	facts := OwnerFacts{ChoseTypes: true, KeysMayBePadded: true}
	if d := o.target.Stored; len(d.Keys) > 0 && !hasDefault(d, d.Keys[0]) {
		facts.RequiredKey = d.Names(d.Keys[0])
	}
	return facts
}

// CheckNewColumns names every field that has no column, and also the columns that need a field and have none.
func (o userTable) CheckNewColumns(added, all []columns.Field) error {
	if len(added) == 0 {
		return nil
	}
	var names, required []string
	for _, f := range added {
		names = append(names, f.Name)
	}
	d := o.target.Stored
	for _, c := range d.Columns {
		if c.NotNull && c.Default == "" && !c.Hidden && !c.Generated && columns.Find(all, c.Name) < 0 {
			required = append(required, c.Name)
		}
	}

	columnList := "the table has " + columns.Quoted(o.target.UserColumns())
	if required != nil {
		columnList += "; a new row needs " + columns.Quoted(required)
	}
	return fault.Usage("table %s has no %s %s, and the loader never alters a table that it did not create "+
		"(use --rename %s=NAME, --drop %s or --select; %s)", o.target.Name, english.PluralWord(len(names), "column", ""),
		strings.Join(names, ", "), names[0], strings.Join(names, ","), columnList)
}

func (o userTable) refuseNewColumn(f columns.Field, _ int) error {
	return fmt.Errorf("table %s has no column %s (add it, or leave it out with --drop %[2]s)", o.target.Name, f.Name)
}

func (o userTable) column(m match) (batcher.Column, error) {
	if m.stored == nil { // CheckNewColumns will refuse it, along with any others.
		return o.target.newColumn(m), nil
	}
	if !m.agrees() {
		return batcher.Column{}, fault.Usage(
			"--column %s:%s: the column is %s, and the loader never alters a table that it did not create",
			m.field.Name, m.declared, m.stored.Native)
	}
	return *m.stored, nil
}
