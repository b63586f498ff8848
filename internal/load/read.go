package load

import (
	"sort"
	"sync/atomic"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/columns"
	"github.com/loader/loader/internal/history"
	"github.com/loader/loader/reader"
)

// tally counts the rows of one file.
type tally struct {
	read, rejected atomic.Int64
	// unkeyed counts the rejects whose key could not be read.
	unkeyed atomic.Int64
}

func (t *tally) rejectUnkeyed(n int) {
	t.rejected.Add(int64(n))
	t.unkeyed.Add(int64(n))
}

func (r *run) parse(chunk *reader.Chunk) (*batcher.Batch, error) {
	b, err := chunk.Parse()
	if err == nil {
		t := &r.tallies[b.Schema.File]
		t.read.Add(int64(len(b.Rows) + b.Rejected()))
		t.rejectUnkeyed(b.Rejected())
	}
	return b, err
}

func (r *run) arrange(b *batcher.Batch) (*batcher.Batch, error) {
	out, err := r.binder.Arrange(b)
	if err == nil {
		r.tallies[b.Schema.File].rejectUnkeyed(out.Rejected())
	}
	return out, err
}

// profile leaves out rows with an empty key, so that a line of totals does not decide a type.
func (r *run) profile(b *batcher.Batch) (*batcher.Batch, error) {
	l := r.layout.Load()
	r.profiler.Add(b, l.profiled, func(row batcher.Row) bool { return len(l.key) == 0 || row.Line() < l.keyLine || r.hasKey(l, row) })
	return b, nil
}

// describeFiles puts what reading found into the run's record.
func (r *run) describeFiles() {
	for i, f := range r.reader.Files() {
		r.result.Files = append(r.result.Files, history.File{Name: f.Name, Format: string(f.Format), Offset: f.Offset, Lines: f.Lines, Header: f.Header, Encoding: r.Encoding})
		r.result.Read += r.tallies[i].read.Load()
		r.result.Notes = append(r.result.Notes, columns.FileNotes(f)...)
	}
	if r.binder.Exports {
		r.note("left out %s, which the loader fills in itself", columns.Quoted(r.stampNames()))
	}
}

// fileOf returns the position of the file that a line is in.
func (r *run) fileOf(line int64) int {
	files := r.result.Files
	if len(files) == 1 {
		return 0
	}
	return sort.Search(len(files)-1, func(i int) bool { return line <= files[i+1].Offset })
}
