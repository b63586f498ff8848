package stage

import (
	"context"
	"math"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/digest"
	"github.com/loader/loader/internal/schema/types"
)

// Unchanged leaves out the lines that the table holds already. Package digest has the method.
type Unchanged struct {
	Digests *digest.Table
	stager  *stager
	// guess is made at the first rows. It stays nil if no line is to be left out.
	guess    *guess
	sampling sampling
	// isJudging is set once lines have been held against the digests.
	isJudging bool
}

// markerLine is the line of a marker: a staged row that stands for a good line whose values are the stored ones.
// It has only the key and the fields that checks read.
const markerLine = math.MaxInt64

// IsMarker reports whether a staged row is a marker.
func IsMarker(row batcher.Row) bool { return row.Line() == markerLine }

// newUnchanged returns nil if the run has to keep every line.
func (s *stager) newUnchanged() *Unchanged {
	job, target := s.job, s.job.Target
	mayHaveKey := target.Key.Names != nil || len(target.Key.Candidates) > 0
	compares := target.HasRows && mayHaveKey && target.Settings.Mode != config.Append
	// A wrong guess is put right by reading the files again.
	if !compares || job.KeepsAll || !job.Pipeline.CanRepeat() || target.Policy.NeverScans {
		return nil
	}
	return &Unchanged{stager: s, Digests: digest.NewTable(digest.Options{
		Graph:      job.Graph,
		Table:      target.Scope.Of(job.Table),
		Definition: target.Stored,
		HasIDs:     target.Owner.Facts().HasIDs,
		Parts:      job.Parts,
		Test:       job.DigestTest,
	})}
}

// GuessAgreesWith reports whether the dropped lines had a field read as a converter of the plan would read it.
func (u *Unchanged) GuessAgreesWith(field int, final *types.Converter) bool {
	return !u.Digests.HasMatches() || u.guess.agreesWith(field, final)
}

// leaveOut adds the stages that drop the unchanged rows of a stream.
func (u *Unchanged) leaveOut(ctx context.Context, rows engine.Stream) engine.Stream {
	return rows.
		Call("await digests", func(b *batcher.Batch) (*batcher.Batch, error) { return b, u.await(ctx, b) }).
		Map("digest lines", u.digestLines).
		InOrder("skip unchanged", u.skip)
}

// digestLines fills in a batch's payload.
func (u *Unchanged) digestLines(b *batcher.Batch) (*batcher.Batch, error) {
	if lines, hasLines := b.Payload.(*digestedLines); hasLines {
		u.guess.digest(lines, b.Rows, u.stager.job.Target)
	}
	return b, nil
}

// skip drops a batch's unchanged rows, and adds the markers that keep the order of each key's lines.
func (u *Unchanged) skip(b *batcher.Batch) (*batcher.Batch, error) {
	lines, hasLines := b.Payload.(*digestedLines)
	if !hasLines {
		return b, nil
	}
	b.Payload = nil
	defer lines.Release()
	if lines.keysOnly {
		return b, u.Digests.NoteStaged(lines.digests)
	}
	if !u.isJudging {
		u.isJudging = true
		if err := u.Digests.CatchUp(); err != nil {
			return nil, err
		}
	}

	hasNewFields := len(u.stager.layout.Load().fields) > u.guess.width
	u.Digests.Prefetch(lines.digests)
	for i, line := range lines.lines {
		line.IsWhole = line.IsWhole && !hasNewFields
		at := lines.rows[i]
		row := b.Rows[at]
		switch u.Digests.Judge(line) {
		case digest.Keep:
		case digest.Skip:
			b.Rows[at] = nil
		case digest.Mark:
			b.Rows[at] = nil
			addMarker(b, row, u.guess.markerFields, row.Order())
		case digest.MarkAndKeep:
			addMarker(b, row, u.guess.markerFields[:len(u.guess.key.Parts)], row.Order()-1)
		}
	}
	b.Rows = slices.DeleteFunc(b.Rows, func(row batcher.Row) bool { return row == nil })
	return b, nil
}

// addMarker adds a marker with some of a row's fields, at the end of a batch. Partitioning puts it in its order.
func addMarker(b *batcher.Batch, row batcher.Row, fields []int, order int64) {
	b.Begin(markerLine, nil, slices.Max(fields)+1)
	for _, field := range fields {
		b.Set(field, row.Value(field))
	}
	b.End()
	b.Rows[len(b.Rows)-1].SetOrder(order)
}
