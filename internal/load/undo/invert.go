package undo

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"
	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// latestFirst orders inverse changes, each of which ends with its original's position.
func latestFirst(*batcher.Schema) engine.KeyFunc {
	return func(dst []byte, row batcher.Row) []byte {
		return binary.BigEndian.AppendUint64(dst, ^row.Value(row.Width()-1).Bits)
	}
}

// invertFirstLoad deletes every row, if they are still those that the run left.
func (u *undo) invertFirstLoad(ctx context.Context, inverses *engine.Sorted) error {
	first := u.target.Undo.First
	digest, want := &change.Digest{Content: u.contentNow(func(batcher.Column) bool { return true }, true)}, first.Digest
	if first.Loaded != nil && slices.ContainsFunc(u.table.Columns, func(c batcher.Column) bool { return !u.isSteady(c) }) {
		digest.Content, want = u.contentNow(func(c batcher.Column) bool { return slices.Contains(first.Loaded, c.Name) }, false), first.LoadedDigest
	}
	rows, err := change.Scan(ctx, u.graph, u.tx, u.table, u.table.All(), sink.OwnWrites)
	if err != nil {
		return err
	}
	var position int64
	err = rows.Each(ctx, "check rows", func(b *batcher.Batch) error {
		digest.Add(b)
		out := batcher.New(nil)
		defer out.Release()
		for _, row := range b.Rows {
			position++
			change.Add(out, u.table, sink.Delete, 0, nil, nil, u.locator(row), batcher.IntegerValue(position))
		}
		return inverses.Add(out)
	})
	if err == nil && digest.String() != want {
		err = fault.Refused("table %s has been edited since run %d filled it", u.target.Table, u.target.Number)
	}
	return err
}

// invertChanges pairs each row that the run wrote with a stored row of the very
// same content. That finds edits, and needs no key. Both kinds of row are sorted
// together, with their content as their source text, and the run's come first.
func (u *undo) invertChanges(ctx context.Context, inverses *engine.Sorted) error {
	byContent := u.graph.Collect("pair rows", func(*batcher.Schema) engine.KeyFunc {
		return func(dst []byte, row batcher.Row) []byte {
			return append(binary.BigEndian.AppendUint64(dst, xxh3.Hash(row.Raw())), row.Raw()...)
		}
	})
	by := u.lastingKey()
	keys := u.graph.Collect("keys", func(*batcher.Schema) engine.KeyFunc { return func(dst []byte, _ batcher.Row) []byte { return dst } })
	complete, err := u.readJournal(ctx, inverses, byContent, keys, by)
	if err != nil || byContent.Len() == 0 {
		return err
	}
	stored, err := u.storedRows(ctx, keys, by, complete)
	if err != nil {
		return err
	}
	content := u.contentNow(u.isSteady, true)
	err = stored.Each(ctx, "read rows", func(b *batcher.Batch) error {
		out := batcher.New(nil)
		defer out.Release()
		var text []byte
		for _, row := range b.Rows {
			text = content.Append(text[:0], row)
			change.Add(out, u.table, sink.Delete, storedLine, text, nil, u.locator(row))
		}
		return byContent.Add(out)
	})
	if err != nil {
		return err
	}
	edits := new(edits)
	err = byContent.Reduce("pair rows", func() engine.Combiner { return &pairer{undo: u, edits: edits} }).Each(ctx, "reverse", inverses.Add)
	if err == nil && edits.count > 0 {
		err = fault.Refused("someone has since edited or deleted %s that run %d wrote%s", english.Plural(edits.count, "row", ""), u.target.Number, edits.example)
	}
	return err
}

const (
	journalLine = 0
	storedLine  = 1
)

// lastingKey returns columns that find a row from one transaction to the next, if the target recorded any.
func (u *undo) lastingKey() []int {
	for _, key := range append([][]int{u.table.Locator}, u.table.Keys...) {
		if !slices.ContainsFunc(key, func(i int) bool { return !slices.Contains(u.positions, i) || u.retyped(slices.Index(u.positions, i)) }) {
			return key
		}
	}
	return nil
}

func (u *undo) retyped(number int) bool {
	return u.target.Undo.Columns[number].Type != u.table.Columns[u.positions[number]].Type
}

// readJournal makes the inverse of each change. Those of deletes are ready, and
// the rest need a locator. It reports whether all of those have a whole key.
func (u *undo) readJournal(ctx context.Context, inverses, byContent, keys *engine.Sorted, by []int) (complete bool, err error) {
	complete = by != nil
	content := change.ContentOf(u.target.Undo.Columns, u.isSteady)
	values := make([]batcher.Value, len(u.table.Columns))
	var text []byte
	err = u.target.EachChange(ctx, u.tx, func(c catalog.Change) error {
		b := batcher.New(nil)
		defer b.Release()
		u.restore(values, c.Old)
		if c.Op == sink.Delete {
			change.Add(b, u.table, sink.Insert, 0, nil, values, nil, batcher.IntegerValue(c.Position))
			return inverses.Add(b)
		}
		op := sink.Update
		if c.Op == sink.Insert {
			op = sink.Delete
		}
		b.Add(0, nil, c.New...)
		text = content.Append(text[:0], b.Rows[0])
		change.Add(b, u.table, op, journalLine, text, values, nil, batcher.TextValue(u.describe(c)), batcher.IntegerValue(c.Position))
		if err := byContent.Add(&batcher.Batch{Rows: b.Rows[1:]}); err != nil || !complete {
			return err
		}
		b.Begin(c.Position, nil, len(by))
		for i, position := range by {
			v := c.New[slices.Index(u.positions, position)]
			b.Set(i, v)
			complete = complete && !v.Missing()
		}
		b.End()
		return keys.Add(&batcher.Batch{Rows: b.Rows[2:]})
	})
	return complete, err
}

// restore fills values, which follow the table as it is now, from an old image.
func (u *undo) restore(values, old []batcher.Value) {
	clear(values)
	for number, v := range old {
		position := u.positions[number]
		if position < 0 {
			continue
		}
		if was := u.target.Undo.Columns[number].Type; !v.Missing() && u.retyped(number) && u.table.Columns[position].Type == batcher.TypeText {
			if was == batcher.TypeBoolean {
				v = batcher.DataValue(batcher.Text, types.AppendCanonical(nil, was, v))
			}
			v = batcher.TextValue(v.String())
		}
		values[position] = v
	}
}

// describe names a changed row for a message.
func (u *undo) describe(c catalog.Change) string {
	var parts []string
	for i, column := range u.target.Undo.Columns {
		if slices.Contains(u.target.Key, column.Name) {
			parts = append(parts, fmt.Sprintf("%s %q", column.Name, types.Excerpt(c.New[i])))
		}
	}
	if parts == nil {
		return fmt.Sprintf("the one from line %d", c.Line)
	}
	return strings.Join(parts, ", ")
}

func (u *undo) storedRows(ctx context.Context, keys *engine.Sorted, by []int, complete bool) (stored engine.Stream, err error) {
	if complete = complete && change.CanProbe(u.tx, u.table, by); complete {
		if complete, err = change.ProbeIsFaster(ctx, u.tx, keys.Len()); err != nil {
			return stored, err
		}
	}
	if !complete {
		return change.Scan(ctx, u.graph, u.tx, u.table, u.table.All(), sink.OwnWrites)
	}
	return keys.Rows().InOrder("probe", func(b *batcher.Batch) (*batcher.Batch, error) {
		return u.tx.Find(ctx, u.table, by, u.table.All(), b.Rows, true)
	}), nil
}

// edits counts the rows that are no longer as the run left them.
type edits struct {
	mu      sync.Mutex
	count   int
	first   int64
	example string
}

// pairer gives each inverse change the locator of a stored row with its content.
type pairer struct {
	*undo
	edits   *edits
	waiting []batcher.Row
	values  []batcher.Value
}

func (p *pairer) Combine(out *batcher.Batch, group *engine.Group, _ batcher.Row) error {
	t := p.table
	for _, row := range group.Rows {
		switch last := len(p.waiting) - 1; {
		case row.Line() == journalLine:
			p.waiting = append(p.waiting, bytes.Clone(row))
		case last >= 0:
			inverse := p.waiting[last]
			p.waiting, p.values = p.waiting[:last], inverse.AppendValues(p.values[:0], len(t.Columns))
			locate := func(i int) batcher.Value { return row.Value(t.LocatorAt(i)) }
			change.Add(out, t, t.OpOf(inverse), 0, nil, p.values, locate, inverse.Value(inverse.Width()-1))
		}
	}
	if !group.More && len(p.waiting) > 0 {
		p.edits.add(p.waiting)
		p.waiting = p.waiting[:0]
	}
	return nil
}

func (*pairer) Done() {}

func (e *edits) add(unpaired []batcher.Row) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.count += len(unpaired)
	for _, row := range unpaired {
		if position := row.Value(row.Width() - 1).Int(); e.first == 0 || position < e.first {
			e.first, e.example = position, ", such as "+row.Value(row.Width()-2).String()
		}
	}
}
