package undo

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
)

// findParts reads the run's record under its tables' locks, and refuses a run that cannot be undone.
func (u *undo) findParts(ctx context.Context, tables []catalog.Locked) ([]*part, error) {
	run, err := catalog.Get(ctx, tables[0].Tx, u.job.Number)
	if err != nil {
		return nil, err
	}
	if err := checkRun(run); err != nil {
		return nil, err
	}

	var parts []*part
	for i, record := range run.Parts() {
		parts = append(parts, &part{run: record, locked: tables[i], report: u.reports[i]})
	}
	var needed []*part
	for _, p := range parts {
		if err := p.check(ctx); err != nil {
			return nil, err
		}
		stays, err := p.staysFor(ctx, parts)
		if err != nil {
			return nil, err
		}
		if !stays {
			needed = append(needed, p)
		}
	}
	return needed, nil
}

func checkRun(run *catalog.Run) error {
	switch {
	case run.Status != catalog.Committed:
		return fault.Refused("run %d changed nothing: its status is %s", run.Number, run.Status)
	case run.Mode == catalog.ModeUndo:
		return fault.Refused("run %d is itself an undo (to redo run %d, load its files again)", run.Number, run.Undoes)
	case run.Mode == catalog.ModeDistinct:
		return fault.Refused("run %d merged events into sketches, from which nothing can be taken out", run.Number)
	case run.UndoneBy != 0:
		return fault.Refused("run %d has been undone already, by run %d", run.Number, run.UndoneBy)
	}
	return nil
}

func (p *part) check(ctx context.Context) error {
	run := p.run
	table := p.locked.Table.Name()
	switch {
	case run.Table != table:
		return fault.Refused("the search path now leads to table %s, and run %d was on another", table, run.Number)
	case run.Undo.Diverted > 0:
		return fault.Refused("a trigger stored rows of run %d outside table %s, where undo cannot follow", run.Number, table)
	case run.Expired:
		return errExpired(run)
	case run.AddedFor != "":
		return nil
	}

	scope := run.Scope
	if run.Undo.KeyIndex != "" { // Every scope has gone by that key since.
		scope = nil
	}
	later, err := catalog.LastStanding(ctx, p.locked.Table, run.Number, scope)
	if later != nil {
		return fault.Refused("run %d has changed table %s since run %d (undo it first)", later.Number, table, run.Number)
	}
	return err
}

// staysFor reports whether the rows that a lookup added must stay, since a later run may have used them. Not every
// table has a foreign key that would tell.
func (p *part) staysFor(ctx context.Context, parts []*part) (bool, error) {
	if p.run.AddedFor == "" {
		return false, nil
	}
	owner := slices.IndexFunc(parts, func(other *part) bool { return other.run.Table == p.run.AddedFor })
	if owner < 0 { // The record of a topic's batch goes when it expires.
		return false, errExpired(p.run)
	}
	later, err := p.run.LastToUse(ctx, p.locked.Tx)
	if later != nil {
		parts[owner].note(fmt.Sprintf("left what a lookup added to table %s (%s), since run %d may have used it",
			p.run.Table, english.Plural(int(p.run.Inserted), "row", ""), later.Number))
	}
	return later != nil, err
}

func errExpired(run *catalog.Run) error {
	return fault.Refused("the undo data of run %d is no longer kept (see --keep-runs)", run.Number)
}
