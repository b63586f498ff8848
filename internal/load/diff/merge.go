package diff

import (
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/digest"
	"github.com/loader/loader/internal/load/plan"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/internal/load/stage"
)

// lineMerger turns the lines of one key into one row, as if they were applied in order: a bad line is rejected, and a
// good one overwrites the values that it has. Each task has its own.
type lineMerger struct {
	staged    *stage.Result
	skipped   []bool
	converter lineConverter
	checks    []Check
	judges    []Judge
	drafter   drafter
	// reportedAlready is set where lines are merged a second time, so that a bad one has been rejected before.
	reportedAlready bool
	// isKnownGood is set where each group is known to make a row, so that its only line needs no checks.
	isKnownGood bool

	// row has a value for each column. It comes from this many lines so far, the last of them being last.
	row   []batcher.Value
	lines int64
	last  batcher.Row
	// hasMarker is set if one of those lines is a marker.
	hasMarker bool
	// recalled is empty unless the stored row has not been read, and a marker has given the values that checks read.
	recalled []batcher.Value
	// continues is set if the group has more pieces.
	continues bool

	// next is the row that the line in hand would make.
	next      []batcher.Value
	candidate Candidate
	counts    Counts
}

func newLineMerger(job *Job, read *projection) lineMerger {
	width := len(job.Plan.Definition.Columns)
	checks := job.allChecks()
	var judges []Judge
	for _, check := range checks {
		judges = append(judges, check.NewJudge())
	}
	return lineMerger{
		staged:    job.Staged,
		skipped:   job.Plan.Intent.Skipped,
		converter: newLineConverter(job),
		checks:    checks,
		judges:    judges,
		drafter:   drafter{plan: job.Plan, read: read},
		row:       make([]batcher.Value, width),
		next:      make([]batcher.Value, width),
	}
}

// merge takes in a piece of a group, with the table's row for its key or nil. It reports whether that has made a row.
func (m *lineMerger) merge(out *batcher.Batch, group *engine.Group, stored batcher.Row) (bool, error) {
	if !m.continues {
		m.lines = 0
		m.hasMarker = false
		m.converter.cells.Reset()
	}
	if err := m.recall(group, stored); err != nil {
		return false, err
	}
	m.counts.seen += int64(len(group.Rows))
	for _, line := range group.Rows {
		if err := m.mergeLine(out, line, group, stored); err != nil {
			return false, err
		}
	}

	m.continues = group.More
	if m.continues {
		m.detach()
		return false, nil
	}
	m.counts.Duplicates += max(m.lines-1, 0)
	return m.lines > 0, nil
}

// recall is for a key whose last line is unchanged. Its row is not read again, though the earlier lines must be checked
// against it. If they came in earlier pieces it is too late, and the run starts over.
func (m *lineMerger) recall(group *engine.Group, stored batcher.Row) error {
	m.recalled = m.recalled[:0]
	if stored != nil || m.drafter.plan.Checks == nil || m.reportedAlready {
		return nil
	}
	last := group.Rows[len(group.Rows)-1]
	if !stage.IsMarker(last) {
		return nil
	}
	if m.continues {
		return digest.ErrMisjudged
	}
	m.recalled = append(m.recalled, m.next...)
	clear(m.recalled)
	return m.converter.convertFields(m.recalled, last, 0) // Where lines are dropped, all the files convert alike.
}

func (m *lineMerger) mergeLine(out *batcher.Batch, line batcher.Row, group *engine.Group, stored batcher.Row) error {
	if stage.IsMarker(line) {
		clear(m.row) // Absent values leave the stored ones.
		m.hasMarker = true
		m.last = line
		m.lines++
		return nil
	}
	file := m.staged.FileOf(line.Line())
	if m.skipped[file] {
		m.counts.Duplicates++
		return nil
	}
	if problem := m.convert(line, file, group); problem != nil {
		if !m.reportedAlready {
			m.reject(out, line, problem.Error())
		}
		if rowkey.IsKeyless(group) {
			m.counts.Rejects.Unkeyed++
		}
		return nil
	}

	if len(m.checks) > 0 && (!m.isKnownGood || len(group.Rows) > 1) {
		passes, err := m.check(out, line, group, stored)
		if !passes {
			return err
		}
	}

	for _, position := range m.converter.rounded {
		m.counts.Rounded.add(position, 1)
	}
	m.row, m.next = m.next, m.row
	m.last = line
	m.lines++
	return nil
}

// check reports whether the row that a line would make passes every check. If not, it rejects the line.
func (m *lineMerger) check(
	out *batcher.Batch, line batcher.Row, group *engine.Group, stored batcher.Row,
) (bool, error) {
	m.candidate = Candidate{
		Line:     line,
		Values:   m.next,
		Earlier:  m.lines,
		stored:   stored,
		recalled: m.recalled,
		id:       rowkey.ID(group),
		drafter:  &m.drafter,
	}
	for i, judge := range m.judges {
		reason, err := judge(&m.candidate)
		if err != nil {
			return false, err
		}
		if reason == "" {
			continue
		}
		if !m.reportedAlready || m.checks[i].isJobs {
			m.reject(out, line, reason)
		}
		return false, nil
	}
	return true, nil
}

// convert fills next with the merged row so far, overwritten by a line.
func (m *lineMerger) convert(line batcher.Row, file int, group *engine.Group) error {
	if err := m.converter.checkKey(line, group); err != nil {
		return err
	}
	if m.lines > 0 {
		copy(m.next, m.row)
	} else {
		clear(m.next)
	}
	return m.converter.overwrite(m.next, line, file)
}

func (m *lineMerger) reject(out *batcher.Batch, line batcher.Row, reason string) {
	out.Reject(line.Line(), line.Raw(), reason)
	m.counts.Rejects.Add(m.staged.FileOf(line.Line()), 1)
}

// detach copies the merged row out of a piece that is about to be overwritten.
func (m *lineMerger) detach() {
	if m.lines > 0 {
		held := new(batcher.Batch)
		held.Add(m.last.Line(), m.last.Raw(), m.row...)
		held.Rows[0].SetOrder(m.last.Order())
		m.last = held.Rows[0]
		m.row = m.last.AppendValues(m.row[:0], len(m.row))
	}
	m.converter.cells.Reset()
}

// leansOnStoredRow reports whether the merged row lacks values that a line had, which was dropped as unchanged.
func (m *lineMerger) leansOnStoredRow() bool {
	isAbsent := func(mapping plan.Mapping) bool { return m.row[mapping.Column].Kind == batcher.Absent }
	return m.hasMarker && slices.ContainsFunc(m.converter.mappings, isAbsent)
}
