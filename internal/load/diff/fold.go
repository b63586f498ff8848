package diff

import (
	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/internal/load/stage"
)

// folder turns the lines of one key into one row, as if they were applied in order: a bad line is rejected, and a good
// one overwrites the values that it has. Each task has its own.
type folder struct {
	staged    *stage.Result
	skipped   []bool
	converter lineConverter
	checks    []Check
	// reportedAlready is set where lines are folded a second time, so that a bad one has been rejected before.
	reportedAlready bool

	// row is the fold so far, with a value for each column. It comes from this many lines, the last of them being last.
	row   []batcher.Value
	lines int64
	last  batcher.Row
	// continues is set if the group has more pieces.
	continues bool

	// next is the row that the line in hand would make.
	next      []batcher.Value
	candidate Candidate
	counts    Counts
}

func newFolder(job *Job) folder {
	width := len(job.Plan.Definition.Columns)
	return folder{
		staged:    job.Staged,
		skipped:   job.Plan.Intent.Skipped,
		converter: newLineConverter(job),
		checks:    newChecks(job.Plan),
		row:       make([]batcher.Value, width),
		next:      make([]batcher.Value, width),
	}
}

// fold takes in a piece of a group, with the table's row for its key or nil. It reports whether that has made a row.
func (f *folder) fold(out *batcher.Batch, group *engine.Group, stored batcher.Row) (bool, error) {
	if !f.continues {
		f.lines = 0
		f.converter.scratch = f.converter.scratch[:0]
	}
	f.counts.seen += int64(len(group.Rows))
	for _, line := range group.Rows {
		if err := f.foldLine(out, line, group, stored); err != nil {
			return false, err
		}
	}

	f.continues = group.More
	if f.continues {
		f.detach()
		return false, nil
	}
	f.counts.Duplicates += max(f.lines-1, 0)
	return f.lines > 0, nil
}

func (f *folder) foldLine(out *batcher.Batch, line batcher.Row, group *engine.Group, stored batcher.Row) error {
	file := f.staged.FileOf(line.Line())
	if f.skipped[file] {
		f.counts.Duplicates++
		return nil
	}
	if problem := f.convert(line, file, group); problem != nil {
		if !f.reportedAlready {
			f.reject(out, line, problem.Error())
		}
		if rowkey.IsKeyless(group) {
			f.counts.Rejects.Unkeyed++
		}
		return nil
	}

	for _, check := range f.checks {
		f.candidate = Candidate{Line: line, Values: f.next, Earlier: f.lines, Stored: stored, ID: rowkey.ID(group)}
		reason, err := check.Refuse(&f.candidate)
		if err != nil {
			return err
		}
		if reason != "" {
			f.reject(out, line, reason)
			return nil
		}
	}
	f.row, f.next = f.next, f.row
	f.last = line
	f.lines++
	return nil
}

// convert fills next with the fold so far, overwritten by a line.
func (f *folder) convert(line batcher.Row, file int, group *engine.Group) error {
	if err := f.converter.checkKey(line, group); err != nil {
		return err
	}
	if f.lines > 0 {
		copy(f.next, f.row)
	} else {
		clear(f.next)
	}
	return f.converter.overwrite(f.next, line, file)
}

func (f *folder) reject(out *batcher.Batch, line batcher.Row, reason string) {
	out.Reject(line.Line(), line.Raw(), reason)
	f.counts.Rejects.Add(f.staged.FileOf(line.Line()), 1)
}

// detach copies the fold out of a piece that is about to be overwritten.
func (f *folder) detach() {
	if f.lines > 0 {
		held := new(batcher.Batch)
		held.Add(f.last.Line(), f.last.Raw(), f.row...)
		held.Rows[0].SetOrder(f.last.Order())
		f.last = held.Rows[0]
		f.row = f.last.AppendValues(f.row[:0], len(f.row))
	}
	f.converter.scratch = f.converter.scratch[:0]
}
