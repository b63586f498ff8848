package load

import (
	"sync/atomic"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/columns"
	"github.com/loader/loader/internal/history"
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

func (r *run) arrange(b *batcher.Batch) (*batcher.Batch, error) {
	out, err := r.binder.Arrange(b)
	if err == nil {
		r.tallies[max(b.Schema.File, 0)].rejectUnkeyed(out.Rejected())
	}
	return out, err
}

// profile leaves out rows with an empty key, so that a line of totals does not decide a type.
func (r *run) profile(b *batcher.Batch) (*batcher.Batch, error) {
	l := r.layout.Load()
	byFile := map[int][]batcher.Row{}
	if b.Schema.File != batcher.AnyFile {
		byFile[b.Schema.File] = b.Rows
	}
	for i := 0; i < len(b.Rows) && b.Schema.File == batcher.AnyFile; i++ {
		file := r.pipe.FileOf(nil, b.Rows[i].Line())
		byFile[file] = append(byFile[file], b.Rows[i])
	}
	for file, rows := range byFile {
		fields := l.profiled
		if b.Schema.File != batcher.AnyFile && !b.Schema.Open && len(r.Stages) == 0 { // elsewhere, nested JSON may yet come
			fields = r.profiler.Undecided(file, fields, func(field int) bool { return l.known[field].converter.Column.Type == "" })
		}
		r.profiler.Add(file, rows, fields, func(row batcher.Row) bool { return len(l.key) == 0 || row.Line() < l.keyLine || r.hasKey(l, row) })
	}
	return b, nil
}

// describeFiles puts what reading found into the run's record.
func (r *run) describeFiles() {
	for i, f := range r.reader.Files() {
		r.result.Files = append(r.result.Files, history.File{Name: f.Name, Format: string(f.Format), Offset: f.Offset, Lines: f.Lines, Header: f.Header, Encoding: r.Encoding})
		read := r.pipe.Tallies[i].Read.Load()
		r.result.Read += read
		r.tallies[i].read.Store(read)
		r.tallies[i].rejectUnkeyed(int(r.pipe.Tallies[i].Rejected.Load())) // a stage may have been about to change the key
	}
	r.result.Filtered, r.result.Multiplied = r.pipe.Filtered.Load(), r.pipe.Multiplied.Load()
	r.result.Notes = append(r.result.Notes, r.pipe.Notes()...)
	if r.binder.Exports {
		r.note("left out %s, which the loader fills in itself", columns.Quoted(r.stampNames()))
	}
}
