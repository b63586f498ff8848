package undo

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/types"
)

// The rows that the run wrote and the stored rows are sorted together, by the fingerprint in their source text.
// Among those of one content, these orders put the run's first.
const (
	writtenOrder = iota
	storedOrder
)

func byContent(*batcher.Schema) engine.KeyFunc {
	return func(dst []byte, row batcher.Row) []byte { return append(dst, row.Raw()...) }
}

// pair completes each of the written rows' inverses with the locator of a stored row, and adds it to inverses.
// It refuses if a written row has no stored row of the same content.
func pair(ctx context.Context, t *target, written *engine.Sorted, rows engine.Stream, inverses *engine.Sorted) error {
	content := t.comparedContent()
	found := change.Draft{Order: storedOrder}
	var text []byte
	err := rows.Each(ctx, "read rows", func(b *batcher.Batch) error {
		out := batcher.New(nil)
		defer out.Release()
		for _, row := range b.Rows {
			text = content.Append(text[:0], row)
			found.Raw = change.AppendFingerprint(found.Raw[:0], text)
			found.Locator = t.appendLocator(found.Locator[:0], row)
			found.Pack(out)
		}
		return written.Add(out)
	})
	if err != nil {
		return err
	}

	edited := new(edits)
	paired := written.Reduce("pair rows", func() engine.Combiner { return &pairer{edits: edited} })
	if err := paired.Each(ctx, "reverse", inverses.Add); err != nil {
		return err
	}
	if edited.count == 0 {
		return nil
	}
	example, err := describeChange(ctx, t, edited.first)
	if err != nil {
		return err
	}
	return fault.Refused("someone has since edited or deleted %s that run %d wrote, such as %s",
		english.Plural(edited.count, "row", ""), t.run.Number, example)
}

// pairer is one task's share of the pairing.
type pairer struct {
	edits *edits
	// waiting holds the inverses of the present content that have no stored row yet.
	waiting                     []change.Packed
	inverseValues, storedValues []batcher.Value
}

func (p *pairer) Combine(out *batcher.Batch, group *engine.Group, _ batcher.Row) error {
	for _, row := range group.Rows {
		if row.Order() == writtenOrder {
			p.waiting = append(p.waiting, bytes.Clone(row))
			continue
		}
		if len(p.waiting) == 0 {
			continue
		}
		last := len(p.waiting) - 1
		inverse := p.waiting[last].Draft(&p.inverseValues)
		p.waiting = p.waiting[:last]
		inverse.Locator = change.Packed(row).Draft(&p.storedValues).Locator
		inverse.Pack(out)
	}
	if !group.More && len(p.waiting) > 0 {
		p.edits.add(p.waiting)
		p.waiting = p.waiting[:0]
	}
	return nil
}

func (*pairer) Done() {}

// edits counts the rows that are no longer as the run left them.
type edits struct {
	mu    sync.Mutex
	count int
	// first is the position of the earliest change among them.
	first int64
}

func (e *edits) add(unpaired []change.Packed) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.count += len(unpaired)
	for _, inverse := range unpaired {
		if e.first == 0 || inverse.Tag() < e.first {
			e.first = inverse.Tag()
		}
	}
}

// describeChange names the row of the run's change at a position, for a message.
func describeChange(ctx context.Context, t *target, position int64) (string, error) {
	var name string
	err := t.run.EachChange(ctx, t.table, func(c catalog.Change) error {
		if c.Position == position {
			name = nameRow(t.run, c)
		}
		return nil
	})
	return name, err
}

func nameRow(run *catalog.Run, c catalog.Change) string {
	var parts []string
	for i, column := range run.Undo.Columns {
		if slices.Contains(run.Key, column.Name) {
			parts = append(parts, fmt.Sprintf("%s %q", column.Name, types.Excerpt(c.New[i])))
		}
	}
	if parts == nil {
		return fmt.Sprintf("the one from line %d", c.Line)
	}
	return strings.Join(parts, ", ")
}
