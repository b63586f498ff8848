package load

import (
	"sync/atomic"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
)

// tally counts the rejects of one file.
type tally struct {
	rejected atomic.Int64
	// unkeyed counts the rejects whose key could not be read.
	unkeyed atomic.Int64
}

func (t *tally) rejectUnkeyed(n int) {
	t.rejected.Add(int64(n))
	t.unkeyed.Add(int64(n))
}

// profile leaves out rows with an empty key, so that a line of totals does not decide a type.
func (r *run) profile(b *batcher.Batch) (*batcher.Batch, error) {
	l := r.layout.Load()
	add := func(file int, rows []batcher.Row, fields []int) {
		r.profiler.Add(file, rows, fields, func(row batcher.Row) bool { return len(l.key) == 0 || row.Line() < l.keyLine || r.hasKey(l, row) })
	}
	switch file := b.Schema.File; {
	case file == batcher.AnyFile:
		byFile := map[int][]batcher.Row{}
		for _, row := range b.Rows {
			file = r.pipe.FileOf(nil, row.Line())
			byFile[file] = append(byFile[file], row)
		}
		for file, rows := range byFile {
			add(file, rows, l.profiled)
		}
	case b.Schema.Open || r.pipe.MayNest: // nested JSON may yet come
		add(file, b.Rows, l.profiled)
	default:
		add(file, b.Rows, r.profiler.Undecided(file, l.profiled, func(field int) bool { return l.known[field].converter.Column.Type == "" }))
	}
	return b, nil
}

// describeFiles puts what reading found into the run's record.
func (r *run) describeFiles() {
	r.result.Run.Describe(r.pipe.Summary())
	for i := range r.tallies {
		r.tallies[i].rejectUnkeyed(int(r.pipe.Tallies[i].Rejected.Load())) // a stage may have been about to change the key
	}
	if r.binder.Exports {
		r.note("left out %s, which the loader fills in itself", columns.Quoted(r.stampNames()))
	}
}
