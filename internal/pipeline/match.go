package pipeline

import (
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/schema/columns"
)

// matcher makes a join's row for each match.
type matcher struct {
	*join
	width int             // of our rows
	on    []columns.Place // in them
	// ranked adds a last value, which is the order of the side's row.
	ranked               bool
	filtered, multiplied int64
	scratch              []byte
}

func (m *matcher) Combine(out *batcher.Batch, group *engine.Group, row batcher.Row) error {
	if row == nil {
		return nil
	}
	if len(group.Rows) == 0 {
		return m.alone(out, row)
	}
	for _, match := range group.Rows {
		if err := m.add(out, row, match, 0); err != nil {
			return err
		}
	}
	if m.multiplied += int64(len(group.Rows)); !group.More {
		m.multiplied--
	}
	return nil
}

// alone deals with a row that has no match. If its record omits the key, that says nothing about the side's columns either.
func (m *matcher) alone(out *batcher.Batch, row batcher.Row) error {
	omits := slices.ContainsFunc(m.on, func(p columns.Place) bool { return p.Value(row).Kind == batcher.Absent })
	switch {
	case m.keepAlone && omits:
		return m.add(out, row, nil, batcher.Absent)
	case m.keepAlone:
		return m.add(out, row, nil, batcher.Null)
	case omits:
		m.Undecided.Store(true)
	}
	m.filtered++
	return nil
}

// add adds a row with a match's values or, if there is none, with values of the kind given.
func (m *matcher) add(out *batcher.Batch, row, match batcher.Row, unmatched batcher.Kind) (err error) {
	width, rank := m.width+len(m.fields), int64(0)
	if m.ranked {
		width++
	}
	out.BeginCopy(row, width)
	for i, field := range m.fields {
		v := batcher.Value{Kind: unmatched}
		if match != nil {
			m.scratch, rank = m.scratch[:0], match.Order()
			if v, err = m.spelling.value(match, field, &m.scratch); err != nil {
				return err
			}
		}
		if v.Kind != batcher.Absent {
			out.Set(m.width+i, v)
		}
	}
	if m.ranked {
		out.Set(width-1, batcher.IntegerValue(rank))
	}
	out.End()
	return nil
}

func (m *matcher) Done() {
	m.Filtered.Add(m.filtered)
	m.Multiplied.Add(m.multiplied)
}
