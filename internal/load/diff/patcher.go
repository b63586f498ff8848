package diff

import (
	"math"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/plan"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// patchPlan is what the tasks of a comparison need in order to make patches. It never changes.
type patchPlan struct {
	columns []patchColumn
	// versionAt is the place of the version in a row that was read.
	versionAt int
	content   change.Content
	codec     *catalog.Codec
}

// patchColumn is one of the table's columns.
type patchColumn struct {
	*batcher.Column
	// at is its place in a row that was read, or -1 if it is new or hidden.
	at        int
	isPassive bool
	// isRunKey is set if an update leaves it as it is spelt.
	isRunKey bool
	// findsRow is set if undo or the console may look the row up by it.
	findsRow bool
}

// newPatchPlan makes the projection read every column, since a patch's digest covers them all.
func newPatchPlan(job *Job, read *projection) *patchPlan {
	p, d := job.Plan, job.Plan.Definition
	patches := &patchPlan{content: change.ContentOf(d.Columns, change.AllColumns), codec: p.Codec()}
	keys := slices.Concat(slices.Concat(d.Keys...), d.Locator, p.Key.Positions)
	for position := range d.Columns {
		c := patchColumn{
			Column:    &d.Columns[position],
			at:        -1,
			isPassive: slices.Contains(d.Passive, position),
			isRunKey:  slices.Contains(p.Key.Positions, position),
			findsRow:  slices.Contains(keys, position) && !d.Columns[position].Hidden,
		}
		if position < len(p.Stored.Columns) && !c.Hidden {
			c.at = read.include(position)
		}
		patches.columns = append(patches.columns, c)
	}

	patches.versionAt = len(read.columns)
	if job.Staged.Key.Collation != nil {
		patches.versionAt++
	}
	return patches
}

func makesPatches(p *plan.Plan) bool { return len(p.Definition.Passive) > 0 }

// patcher turns updates into patches, where the row that the table will hold is sure. Each task has its own.
type patcher struct {
	*patchPlan
	// differing has the patch's values, and whole the new row.
	differing, whole []batcher.Value
	record           catalog.Change
	text, digest     []byte
	encoded          catalog.Encoded
}

func newPatcher(p *patchPlan) *patcher {
	width := len(p.columns)
	return &patcher{
		patchPlan: p,
		differing: make([]batcher.Value, width),
		whole:     make([]batcher.Value, width),
		record:    catalog.Change{Op: sink.Update, Old: make([]batcher.Value, width), New: make([]batcher.Value, width)},
	}
}

// patch makes an update a patch if it can be one. That is valid until the next.
// Stored is the row that was read, and values are its values.
func (p *patcher) patch(update *change.Draft, stored batcher.Row, values []batcher.Value) {
	for i := range p.columns {
		c := &p.columns[i]
		v, was := update.Values[i], batcher.Value{Kind: batcher.Null}
		if c.at >= 0 {
			was = values[c.at]
		}

		if v.Kind == batcher.Absent || c.isRunKey || types.Equal(c.Type, v, was) {
			p.leave(i, was)
			continue
		}
		if !c.isPassive || !comesBackAsSent(c.Column, v) {
			return
		}
		p.differing[i], p.whole[i] = v, v
		p.record.Old[i], p.record.New[i] = was, v
	}

	p.text = p.content.AppendValues(p.text[:0], p.whole)
	p.digest = change.AppendFingerprint(p.digest[:0], p.text)
	p.record.Line = max(update.Line, 0)
	p.record.Digest = p.digest
	p.encoded = p.codec.Append(p.encoded[:0], &p.record)

	update.Values = p.differing
	update.Undo = p.encoded
	update.Version = stored.Value(p.versionAt)
}

// leave is for a column that keeps its value.
func (p *patcher) leave(position int, was batcher.Value) {
	p.differing[position] = batcher.Value{}
	p.whole[position] = was
	p.record.Old[position] = batcher.Value{}
	p.record.New[position] = batcher.Value{}
	if p.columns[position].findsRow {
		p.record.New[position] = was
	}
}

// comesBackAsSent reports whether a row that is read with this value is sure to have the same content. A database that
// parses floats may give a large or a small one back with an exponent, which a row's content keeps.
func comesBackAsSent(c *batcher.Column, v batcher.Value) bool {
	if c.Type != batcher.TypeDecimal || c.Bits == 0 || c.StoresAsGiven || v.Missing() {
		return true
	}
	const least, most = 1e-4, 1e6
	switch number := types.Narrowest(v); number.Kind {
	case batcher.Integer:
		return math.Abs(float64(number.Int())) < most
	case batcher.Float:
		return math.Abs(number.Float()) >= least && math.Abs(number.Float()) < most
	default:
		return false
	}
}
