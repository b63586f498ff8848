package resolve

import (
	"fmt"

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

func (o userTable) CheckNewColumn(f columns.Field) error {
	return fault.Usage("table %s has no column %s, and the loader never alters a table that it did not create "+
		"(use --rename %[2]s=NAME or --drop %[2]s; the table has %s)",
		o.target.Name, f.Name, columns.Quoted(o.target.UserColumns()))
}

func (o userTable) refuseNewColumn(f columns.Field, _ int) error {
	return fmt.Errorf("table %s has no column %s (add it, or leave it out with --drop %[2]s)", o.target.Name, f.Name)
}

func (o userTable) column(m match) (batcher.Column, error) {
	if m.stored == nil && m.field.Unnamed() { // It is left out unless it turns out to have values.
		return o.target.newColumn(m), nil
	}
	if m.stored == nil {
		return batcher.Column{}, o.CheckNewColumn(m.field)
	}
	if !m.agrees() {
		return batcher.Column{}, fault.Usage(
			"--column %s:%s: the column is %s, and the loader never alters a table that it did not create",
			m.field.Name, m.declared, m.stored.Native)
	}
	return *m.stored, nil
}
