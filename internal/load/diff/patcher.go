package diff

import (
	"math"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// patchPlan is what the tasks of a comparison need in order to make patches. It never changes.
type patchPlan struct {
	columns []patchColumn
	options change.PatchOptions
	content change.Content
	// addressAt has the places of a patch's address in a row that was read.
	addressAt []int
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

// newPatchPlan returns nil if the run makes no patches. Otherwise it makes the projection read every column, since a
// patch's digest covers them all.
func newPatchPlan(job *Job, read *projection) *patchPlan {
	p, d := job.Plan, job.Plan.Definition
	if len(d.Passive) == 0 {
		return nil
	}
	patches := &patchPlan{
		options: change.PatchOptions{Definition: d, Codec: p.Codec(), ByVersion: !job.Target.Dialect.Traits().OneWriter},
		content: change.ContentOf(d.Columns, change.AllColumns),
	}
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

	switch {
	case !patches.options.ByVersion:
		patches.addressAt = read.locator
	case job.Staged.Key.Collation != nil: // The key's form comes before the version.
		patches.addressAt = []int{len(read.columns) + 1}
	default:
		patches.addressAt = []int{len(read.columns)}
	}
	return patches
}

// patcher turns updates into patches, where the row that the table will hold is sure. Each task has its own.
type patcher struct {
	*patchPlan
	// whole is the new row.
	whole, address []batcher.Value
	record         catalog.Change
	text, digest   []byte
	encoded        catalog.Encoded
}

func newPatcher(p *patchPlan) *patcher {
	width := len(p.columns)
	return &patcher{
		patchPlan: p,
		whole:     make([]batcher.Value, width),
		record:    catalog.Change{Op: sink.Update, Old: make([]batcher.Value, width), New: make([]batcher.Value, width)},
	}
}

// pack adds an update to a batch as a patch, and reports whether it could be one.
// Stored is the row that was read, and values are its values.
func (p *patcher) pack(out *batcher.Batch, update *change.Draft, stored batcher.Row, values []batcher.Value) bool {
	for i := range p.columns {
		c := &p.columns[i]
		v := update.Values[i]
		was := batcher.Value{Kind: batcher.Null}
		if c.at >= 0 {
			was = values[c.at]
		}

		if v.Kind == batcher.Absent || c.isRunKey || types.Equal(c.Type, v, was) {
			p.leave(i, was)
			continue
		}
		if !c.isPassive || !comesBackAsSent(c.Column, v) {
			return false
		}
		p.whole[i] = v
		p.record.Old[i] = was
		p.record.New[i] = v
	}

	p.text = p.content.AppendValues(p.text[:0], p.whole)
	p.digest = change.AppendFingerprint(p.digest[:0], p.text)
	p.record.Line = max(update.Line, 0)
	p.record.Digest = p.digest
	p.encoded = p.options.Codec.Append(p.encoded[:0], &p.record)

	p.address = p.address[:0]
	for _, at := range p.addressAt {
		p.address = append(p.address, stored.Value(at))
	}
	change.PackPatch(out, p.address, p.encoded)
	return true
}

// leave is for a column that keeps its value.
func (p *patcher) leave(position int, was batcher.Value) {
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
