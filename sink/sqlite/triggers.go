package sqlite

import (
	"context"
	"slices"
	"strings"
)

// reactions is what the schema may do, besides the change itself, when one of a table's rows is written.
type reactions struct {
	// resolvesConflicts is set if one of its constraints says ON CONFLICT, with anything but ABORT.
	resolvesConflicts bool
	hasTriggers       bool
	// deletesRows is set if one of its triggers deletes from it.
	deletesRows bool
	// mayFail is set if anything in the database says FAIL, which stops a statement and keeps what it has done.
	mayFail bool
}

func (t *table) describeReactions(ctx context.Context) (reactions, error) {
	var r reactions
	rows, err := t.ask(ctx, "reactions")
	if err != nil {
		return r, err
	}
	isNotAbort := func(resolution string) bool { return !strings.EqualFold(resolution, "ABORT") }
	isThisTable := func(token string) bool { return sameName(unquote(token), t.name) }
	for _, row := range rows {
		isTrigger := isTrue(row.Value(0))
		isOwn := isTrue(row.Value(1))
		statement := tokenise(row.Value(2).String())

		r.mayFail = r.mayFail || statement.has("FAIL")
		switch {
		case isOwn && isTrigger:
			r.hasTriggers = true
			r.deletesRows = r.deletesRows || slices.ContainsFunc(statement.after("DELETE", "FROM"), isThisTable)
		case isOwn:
			r.resolvesConflicts = slices.ContainsFunc(statement.after("ON", "CONFLICT"), isNotAbort)
		}
	}
	return r, nil
}

// mayLoseRows reports whether a trigger or a foreign key can be why a change reaches no row.
func (t *table) mayLoseRows() bool {
	return t.reactions.hasTriggers || slices.ContainsFunc(t.fromChildren, func(key *foreignKey) bool {
		return key.onDelete.changesRows() || key.onUpdate.changesRows()
	})
}
