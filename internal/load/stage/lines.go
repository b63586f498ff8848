package stage

import (
	"sync"

	"github.com/loader/loader/internal/load/digest"
)

// digestedLines is the payload that takes a batch's digests to the stage that judges them.
type digestedLines struct {
	// keysOnly is set if the table has not been read, so that no line could match.
	keysOnly bool
	digests  []digest.Digest
	lines    []digest.Line
	// rows has the position in the batch of each of lines. A row with no usable key is not among them.
	rows []int32
}

var digestedLinesPool = sync.Pool{New: func() any { return new(digestedLines) }}

func newDigestedLines(keysOnly bool) *digestedLines {
	d := digestedLinesPool.Get().(*digestedLines)
	d.keysOnly = keysOnly
	return d
}

func (d *digestedLines) add(row int, line digest.Line) {
	d.digests = append(d.digests, line.Digest)
	d.lines = append(d.lines, line)
	d.rows = append(d.rows, int32(row))
}

// Len is 0, since the batch's rows are counted already.
func (*digestedLines) Len() int { return 0 }

func (d *digestedLines) Release() {
	*d = digestedLines{digests: d.digests[:0], lines: d.lines[:0], rows: d.rows[:0]}
	digestedLinesPool.Put(d)
}
