package join

import (
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// matcher is the engine.Combiner that makes a row for each match. Each task has its own.
type matcher struct {
	join  *join
	width int             // of our rows
	key   []columns.Place // in our rows
	// ranked adds a last value, the order of the side's row, by which several matches can be sorted later.
	ranked bool
	// blank leaves a matched row's values out, which saves copying them.
	blank   bool
	dropped pipeline.DropWatcher

	filtered, multiplied int64
	scratch              []byte
}

func (m *matcher) Combine(out *batcher.Batch, group *engine.Group, row batcher.Row) error {
	if row == nil {
		return nil // None of our rows has the group's key.
	}
	if len(group.Rows) == 0 {
		m.unmatched(out, row)
		return nil
	}

	for _, match := range group.Rows {
		if err := m.addMatch(out, row, match); err != nil {
			return err
		}
	}
	// A large group comes in pieces, and one match in all of them stands for the row that was read.
	m.multiplied += int64(len(group.Rows))
	if !group.More {
		m.multiplied--
	}
	return nil
}

func (m *matcher) addMatch(out *batcher.Batch, row, match batcher.Row) error {
	if m.blank {
		out.Begin(row.Line(), nil, 0)
		out.End()
		return nil
	}
	m.begin(out, row, match.Order())
	added := m.join.added
	for i := range added {
		m.scratch = m.scratch[:0]
		v, err := m.join.side.value(match, added[i].field, &m.scratch)
		if err != nil {
			return err
		}
		if v.Kind != batcher.Absent {
			out.Set(m.width+i, v)
		}
	}
	out.End()
	return nil
}

// unmatched keeps or drops a row that has no match. A record that omits the key says nothing about the
// side's columns either, so they stay absent instead of becoming NULL.
func (m *matcher) unmatched(out *batcher.Batch, row batcher.Row) {
	omitsKey := slices.ContainsFunc(m.key, func(p columns.Place) bool { return p.Value(row).Kind == batcher.Absent })
	// A row whose key a lookup has refused is a reject, which must not pass for a filtered row.
	isRefused := slices.ContainsFunc(m.key, func(p columns.Place) bool { return types.IsRefusal(p.Value(row)) })
	if !m.join.keepUnmatched && !isRefused {
		m.filtered++
		m.dropped.Add(row)
		if omitsKey {
			m.join.pipe.Counts.Undecided.Store(true)
		}
		return
	}

	m.begin(out, row, 0)
	if !omitsKey {
		for i := range m.join.added {
			out.Set(m.width+i, batcher.Value{Kind: batcher.Null})
		}
	}
	out.End()
}

// begin starts a copy of our row that has room for the added columns.
func (m *matcher) begin(out *batcher.Batch, row batcher.Row, rank int64) {
	width := m.width + len(m.join.added)
	if !m.ranked {
		out.BeginCopy(row, width)
		return
	}
	out.BeginCopy(row, width+1)
	out.Set(width, batcher.IntegerValue(rank))
}

func (m *matcher) Done() {
	m.dropped.Done()
	m.join.pipe.Counts.Filtered.Add(m.filtered)
	m.join.pipe.Counts.Multiplied.Add(m.multiplied)
}
