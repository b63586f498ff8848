package pipeline

import (
	"context"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
)

// maxBroadcastGroup bounds how many times a broadcast can multiply a batch.
const maxBroadcastGroup = 8

// join adds the values of another file's rows, the side, to ours.
type join struct {
	*Pipeline
	stage     string
	keepAlone bool
	ourNames  []string
	ours      func(*batcher.Schema) ([]columns.Place, error)

	side       *Pipeline
	sideRows   *engine.Sorted
	sideLayout layout
	theirs     []string
	spelling   *sideSpelling // nil if the side's cells are only printed

	// The side's fields that are added, and their names, which the first batch settles.
	fields  []int
	names   []string
	named   sync.Once
	checked *batcher.Schema // the last that name has seen
}

func (p *Pipeline) join(c *config.Join) (err error) {
	in := c.Input
	if c.File != "" {
		in.Files = append([]string{c.File}, in.Files...)
	}
	j := &join{Pipeline: p, keepAlone: c.Type == "left"}
	// A bad row in the side fails the run: without it, rows of ours would silently lose their match.
	if j.side, err = New(p.graph, p.runtime, Spec{Input: in}, Options{Strict: true, Typed: p.typed}); err != nil {
		return err
	}
	if len(in.Drop) > 0 {
		j.side.Drop(in.Drop)
	}
	p.MayNest = true
	for _, on := range c.On {
		our, their, differ := strings.Cut(on, "=")
		if !differ {
			their = our
		}
		j.ourNames, j.theirs = append(j.ourNames, strings.TrimSpace(our)), append(j.theirs, strings.TrimSpace(their))
	}
	if j.stage = label("join "+j.side.names()+" on", c.On...); j.keepAlone {
		j.stage = "left " + j.stage
	}
	j.ours, j.sideLayout, p.remarks = PerSchema(p.Use(j.stage, j.ourNames).Places), j.side.newLayout(), append(p.remarks, j.side.Notes)
	aligned := j.side.align(j.side.Rows, j.sideLayout)
	if p.typed {
		j.spelling = newSideSpelling(j.side)
		aligned = aligned.Map("profile "+j.side.names(), j.spelling.profile)
	}
	theirs := PerSchema(j.side.Use(j.stage+": "+j.side.names(), j.theirs).Places)
	j.sideRows = j.side.partitionByKey(aligned, "partition "+j.side.names(), theirs, true)
	p.Rows = renumber(p.Rows.Beside(j.stage, j.sideRows, j.choose), nil)
	return nil
}

// hasher keys rows by some columns. A row that lacks any matches nothing, so it gets a key of its own.
func (p *Pipeline) hasher(places []columns.Place, isSide bool) engine.HashFunc {
	return func(dst []byte, row batcher.Row) ([]byte, uint64) {
		key, whole := p.appendKey(dst, row, places)
		if !whole {
			key = strconv.AppendBool(append(byOrder(dst, row), 0xff), isSide) // no text has that byte
		}
		return key, xxh3.Hash(key[len(dst):])
	}
}

func (p *Pipeline) partitionByKey(rows engine.Stream, stage string, placesIn func(*batcher.Schema) ([]columns.Place, error), isSide bool) *engine.Sorted {
	return rows.SortBatches(stage, func(b *batcher.Batch) (engine.KeyFunc, error) {
		places, err := placesIn(b.Schema)
		return p.hasher(places, isSide).Key, err
	})
}

// choose picks the way to join, now that the side has been read. Both give the same rows in the same order.
func (j *join) choose(ctx context.Context, rows engine.Stream) (engine.Stream, error) {
	if err := j.side.Check(); err != nil {
		return rows, err
	}
	index, err := j.sideRows.Index(ctx, maxBroadcastGroup)
	if rows = rows.InOrder("name joined columns", j.name); index == nil {
		return j.partitioned(rows), err
	}
	schemaOf := PerSchema(func(schema *batcher.Schema) (*batcher.Schema, error) { return extended(schema, j.names...), nil })
	return rows.Map(j.stage, func(b *batcher.Batch) (*batcher.Batch, error) {
		places, err := j.ours(b.Schema)
		if err != nil {
			return nil, err
		}
		schema, _ := schemaOf(b.Schema)
		out, m := batcher.New(schema), matcher{join: j, width: len(b.Schema.Names), on: places}
		defer m.Done()
		hash := func(*batcher.Schema) engine.HashFunc { return j.hasher(places, false) }
		return out, index.Match(b, hash, func(row batcher.Row, group *engine.Group) error { return m.Combine(out, group, row) })
	}).After(j.sideRows), err
}

// name numbers the side's columns that clash with those of our first record, and fails on a later clash.
func (j *join) name(b *batcher.Batch) (*batcher.Batch, error) {
	if _, err := j.ours(b.Schema); err != nil || b.Schema == j.checked {
		return b, err
	}
	taken := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(other string) bool { return columns.Normalise(other) == columns.Normalise(name) })
	}
	j.named.Do(func() {
		var first []string
		for i, name := range b.Schema.Names {
			if b.Schema.Since[i] == b.Schema.Since[0] {
				first = append(first, name)
			}
		}
		side := j.sideLayout.schema()
		for field, header := range side.Names {
			if slices.ContainsFunc(j.theirs, func(key string) bool { return slices.Contains(columns.Locate(side, key), field) }) {
				continue
			}
			name := header
			for n := 2; taken(first, name) || taken(j.names, name); n++ {
				name = header + "_" + strconv.Itoa(n)
			}
			j.fields, j.names = append(j.fields, field), append(j.names, name)
		}
		if j.spelling != nil {
			j.spelling.settle(j.Pipeline, j.sideLayout.binder.Fields(), j.fields)
		}
	})
	if i := slices.IndexFunc(j.names, func(name string) bool { return taken(b.Schema.Names, name) }); i >= 0 {
		return nil, fault.Usage("%s: later rows have a column %s of their own (rename one of the two)", j.stage, j.names[i])
	}
	j.checked = b.Schema
	return b, nil
}

// partitioned spills both sides if need be, merges them, and sorts the result back into our order.
func (j *join) partitioned(rows engine.Stream) engine.Stream {
	l := j.newLayout()
	schema := sync.OnceValue(func() *batcher.Schema { return extended(l.schema(), j.names...) })
	ours := j.partitionByKey(j.align(rows, l), "partition for "+j.stage, j.ours, false)
	return j.sideRows.
		Merge(j.stage, ours, func() engine.Combiner {
			m := &matcher{join: j, width: len(l.schema().Names), ranked: true}
			for _, name := range j.ourNames {
				m.on = append(m.on, columns.Locate(l.schema(), name))
			}
			return m
		}).
		Sort("restore order", func(*batcher.Schema) engine.KeyFunc {
			return func(dst []byte, row batcher.Row) []byte {
				return binary.BigEndian.AppendUint64(byOrder(dst, row), row.Value(row.Width()-1).Bits)
			}
		}).
		Rows().OrEmpty().
		Map("drop ranks", func(b *batcher.Batch) (*batcher.Batch, error) {
			shape := reshape{schema: schema()}
			for i := range shape.schema.Names {
				shape.to = append(shape.to, i)
			}
			return shape.move(b), nil
		})
}
