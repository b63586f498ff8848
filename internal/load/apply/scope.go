package apply

import (
	"context"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// scopeGuard refuses the inserts of a scoped run whose keys another scope has. The comparison could not, since it read
// only the run's own rows.
type scopeGuard struct {
	job Job
	// columns are the scope's.
	columns []int
}

// newScopeGuard returns nil if no row could be refused. If no unique index covers the key alone, each scope has keys
// of its own.
func newScopeGuard(job Job) *scopeGuard {
	p := job.Plan
	g := &scopeGuard{job: job}
	isInKey := true
	for _, m := range p.Scope {
		g.columns = append(g.columns, m.Column)
		isInKey = isInKey && slices.Contains(p.Key.Positions, m.Column)
	}
	if isInKey || p.Strategy.StartsEmpty || !p.Strategy.Keyed || p.Definition.KeyOn(p.Key.Positions) == nil {
		return nil
	}
	return g
}

// veto is a change.Writer's Veto.
func (g *scopeGuard) veto(ctx context.Context, chunk []change.Change) ([]string, error) {
	p := g.job.Plan
	keys := batcher.New(nil)
	defer keys.Release()
	for i, c := range chunk {
		if c.Op == sink.Insert {
			keys.AddSome(int64(i), c.Values, p.Key.Positions)
		}
	}
	options := sink.FindOptions{By: p.Key.Positions, Columns: g.columns, Collation: g.job.Staged.Key.Collation}
	found, err := g.job.Table.Find(ctx, p.Definition, keys.Rows, options)
	if err != nil {
		return nil, err
	}
	defer found.Release()

	reasons := make([]string, len(chunk))
	for _, row := range found.Rows {
		reasons[keys.Rows[row.Line()].Line()] = "its key belongs to another scope: " + g.describe(row)
	}
	return reasons, nil
}

func (g *scopeGuard) describe(row batcher.Row) string {
	var parts []string
	for i, position := range g.columns {
		value := "NULL"
		if v := row.Value(i); !v.Missing() {
			value = types.Excerpt(v)
		}
		parts = append(parts, g.job.Plan.Definition.Columns[position].Name+"="+value)
	}
	return strings.Join(parts, ", ")
}
