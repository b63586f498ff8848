package load

import (
	"sync/atomic"

	"github.com/loader/loader/reader"
)

// Progress says how far a run has got. Its zero value is ready, and it can be read at any time.
type Progress struct {
	reader atomic.Pointer[reader.Reader]
	phase  atomic.Pointer[Phase]
	done   atomic.Int64
}

// Phase is one part of a run.
type Phase struct {
	Name string `json:"phase"`
	// Done and Total are bytes while reading, and rows after that. Total is 0 if it is not known.
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
	Bytes bool  `json:"bytes"`
}

func (p *Progress) beginReading(r *reader.Reader) {
	p.reader.Store(r)
	p.phase.Store(nil)
}

// Begin starts a part of so many rows.
func (p *Progress) Begin(name string, total int64) {
	p.done.Store(0)
	p.phase.Store(&Phase{Name: name, Total: total})
}

// Add counts rows of the present part.
func (p *Progress) Add(rows int64) { p.done.Add(rows) }

// Now returns the present phase, which has no name until the run holds its table.
func (p *Progress) Now() Phase {
	if phase := p.phase.Load(); phase != nil {
		return Phase{Name: phase.Name, Done: min(p.done.Load(), phase.Total), Total: phase.Total}
	}
	if r := p.reader.Load(); r != nil {
		read, total := r.Progress()
		return Phase{Name: "reading", Done: read, Total: max(total, 0), Bytes: true}
	}
	return Phase{}
}
