package load

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load/apply"
	"github.com/loader/loader/internal/load/scope"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

func (m *member) findParents(ctx context.Context) error {
	d, err := m.locked.Table.Describe(ctx)
	if err != nil {
		return err
	}
	if d != nil {
		m.parents = d.Parents
	}
	for _, l := range m.lookups {
		table, err := m.locked.Tx.Open(ctx, l.Table())
		if err != nil {
			return err
		}
		m.sources = append(m.sources, table.Quoted())
	}
	return nil
}

func (m *member) hasTableOf(other *member) bool { return m.report.Table == other.report.Table }

func (m *member) isChildOf(other *member) bool {
	return !m.hasTableOf(other) && slices.Contains(m.parents, other.locked.Table.Quoted())
}

// needs reports whether another member's rows must be written first.
func (m *member) needs(other *member) bool {
	return m.isChildOf(other) || !m.hasTableOf(other) && slices.Contains(m.sources, other.locked.Table.Quoted())
}

// overlaps reports whether two members may write the same rows.
func (m *member) overlaps(other *member) bool {
	unknown := new(sink.Definition)
	mine := scope.Scope(m.job.Scope).Record(unknown)
	return m.hasTableOf(other) && mine.Overlaps(scope.Scope(other.job.Scope).Record(unknown))
}

// parentsFirst puts each member after those whose tables it needs. Otherwise they keep their order, as those of one
// table always do. A ring of tables is broken at the first that was given.
func parentsFirst(members []*member) []*member {
	var ordered []*member
	rest := slices.Clone(members)
	for len(rest) > 0 {
		next := 0
		for i, m := range rest {
			if !slices.ContainsFunc(rest, m.needs) && !slices.ContainsFunc(rest[:i], m.hasTableOf) {
				next = i
				break
			}
		}
		ordered = append(ordered, rest[next])
		rest = slices.Delete(rest, next, next+1)
	}
	return ordered
}

// companyOf says what the run does after a member's turn, which has come.
func (g *group) companyOf(m *member) apply.Company {
	company := apply.Company{WritesLater: len(g.members) > 1 || len(m.job.AfterSQL) > 0}
	place := slices.Index(g.members, m)
	earlier := g.members[:place]
	later := g.members[place+1:]
	if slices.ContainsFunc(later, m.overlaps) { // That job must find the rows as this one leaves them.
		return company
	}

	isUnfinishedParent := func(other *member) bool { return m.isChildOf(other) && other.postponed().HasRows() }
	waitsToDelete := func(other *member) bool { return m.hasTableOf(other) && other.postponed().HasDeletes() }
	company.DeletesFollow = slices.ContainsFunc(earlier, waitsToDelete)
	company.ChildrenFollow = slices.ContainsFunc(later, func(other *member) bool { return other.isChildOf(m) })
	company.ParentsFollow = slices.ContainsFunc(later, m.isChildOf) || slices.ContainsFunc(earlier, isUnfinishedParent)
	return company
}

// postponed returns nil if the member has not been loaded, or has no changes that wait.
func (m *member) postponed() *apply.Postponed {
	if m.applied == nil {
		return nil
	}
	return m.applied.postponed
}

func (g *group) isDoomed(table string, locator []batcher.Value) bool {
	return slices.ContainsFunc(g.members, func(m *member) bool {
		return m.report.Table == table && m.postponed().Deletes(locator)
	})
}

// checkOverlaps refuses a sync that would delete what an earlier job of the same run has just loaded.
func (g *group) checkOverlaps() error {
	for i, m := range g.members {
		deletes := m.job.Mode == config.Sync || m.job.Mode == config.Replace
		if earlier := slices.IndexFunc(g.members[:i], m.overlaps); deletes && earlier >= 0 && !m.job.Force {
			return fault.Refused("%s would delete the rows of table %s that only %s has "+
				"(give each its own --scope, or make the later one a merge; --force allows it)",
				m.report.Label(), m.report.Table, g.members[earlier].report.Label())
		}
	}
	return nil
}
