// Package join is the stage that adds the columns of matching rows from a second input, the side.
//
// The side is read and partitioned while the stages before the join run. If it then fits in memory, it is broadcast
// to the workers. If not, our rows are partitioned too and the two are merged. Both ways give the same rows in the
// same order.
package join

import (
	"context"
	"encoding/binary"
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/pipeline/stage/reshape"
	"github.com/loader/loader/internal/schema/columns"
)

// Stage is a join.
type Stage struct {
	Side pipeline.Spec
	// On lists the columns that must agree, each as NAME or as OURS=THEIRS.
	On   []string
	Type config.JoinType
}

// FromConfig returns the join that the settings describe, or nil.
func FromConfig(settings config.Stage) pipeline.Stage {
	c := settings.Join
	if c == nil {
		return nil
	}
	input := c.Input
	if c.File != "" {
		input.Files = append([]string{c.File}, input.Files...)
	}
	return Stage{Side: pipeline.Spec{Input: input}, On: c.On, Type: c.Type}
}

// AddTo implements pipeline.Stage.
func (s Stage) AddTo(p *pipeline.Pipeline) error {
	sidePipe, err := p.Side(s.Side)
	if err != nil {
		return err
	}
	if err := reshape.Drop(s.Side.Drop).AddTo(sidePipe); err != nil {
		return err
	}

	name := pipeline.Label("join "+sidePipe.Name()+" on", s.On...)
	if s.Type == config.LeftJoin {
		name = "left " + name
	}
	ourKey, theirKey := pipeline.SplitPairs(s.On)
	j := &join{
		name:          name,
		keepUnmatched: s.Type == config.LeftJoin,
		onlyCounted:   p.RowsAreOnlyCounted(),
		pipe:          p,
		dropper:       p.NewDropper(),
		key:           ourKey,
		keyIn:         pipeline.PerSchema(p.Use(name, ourKey).Places),
		side:          newSide(sidePipe, name, theirKey, p.ValuesAreRead()),
	}
	p.MayNest = true
	p.Rows = pipeline.Renumber(p.Rows.Beside(name, j.side.rows, j.choose), nil)
	return nil
}

// placer finds a key's columns in a schema.
type placer func(*batcher.Schema) ([]columns.Place, error)

// join is one run of a Stage.
type join struct {
	name          string
	keepUnmatched bool
	onlyCounted   bool
	pipe          *pipeline.Pipeline
	dropper       *pipeline.Dropper
	key           []string
	keyIn         placer
	side          *side

	// added are the side's columns that our rows gain. Our first batch decides their names.
	added []addedColumn
	// checked is the last schema whose names were checked against those, and is nil before the first batch.
	checked *batcher.Schema
}

// maxBroadcastGroup bounds how many times a broadcast can multiply a batch.
const maxBroadcastGroup = 8

// choose picks the way to join, once the side has been read.
func (j *join) choose(ctx context.Context, rows engine.Stream) (engine.Stream, error) {
	if err := j.side.pipe.Check(); err != nil {
		return rows, err
	}
	index, err := j.side.rows.Index(ctx, maxBroadcastGroup)
	if err != nil {
		return rows, err
	}

	rows = rows.InOrder("name joined columns", j.nameColumns)
	if index == nil {
		return j.merge(rows), nil
	}
	return j.broadcast(rows, index), nil
}

// broadcast looks up each of our rows in the side, which is in memory.
func (j *join) broadcast(rows engine.Stream, index *engine.Index) engine.Stream {
	schemaFor := pipeline.PerSchema(func(schema *batcher.Schema) (*batcher.Schema, error) {
		return j.joinedSchema(schema), nil
	})
	joined := rows.Map(j.name, func(b *batcher.Batch) (*batcher.Batch, error) {
		key, err := j.keyIn(b.Schema)
		if err != nil {
			return nil, err
		}
		schema, err := schemaFor(b.Schema)
		if err != nil {
			return nil, err
		}

		out := batcher.New(schema)
		m := matcher{join: j, width: len(b.Schema.Names), key: key, blank: j.onlyCounted}
		m.dropped = j.dropper.Watch(b.Schema)
		defer m.Done()
		hash := func(*batcher.Schema) engine.HashFunc { return hasher(key, j.pipe.Rules, false) }
		combine := func(row batcher.Row, group *engine.Group) error { return m.Combine(out, group, row) }
		return out, index.Match(b, hash, combine)
	})
	return joined.After(j.side.rows)
}

// merge partitions our rows as the side's are, merges the two, and sorts the result back into our order.
func (j *join) merge(rows engine.Stream) engine.Stream {
	layout := j.pipe.NewLayout()
	ours := partition(layout.Align(rows), "partition for "+j.name, j.keyIn, j.pipe.Rules, false)
	merged := j.side.rows.Merge(j.name, ours, func() engine.Combiner {
		m := &matcher{join: j, width: len(layout.Schema().Names), ranked: true}
		m.dropped = j.dropper.Watch(layout.Schema())
		for _, name := range j.key {
			m.key = append(m.key, columns.LocateAlike(layout.Schema(), name))
		}
		return m
	})

	// The rank is a value past the schema's last column, so a projection leaves it out.
	withoutRank := sync.OnceValue(func() pipeline.Projection {
		return pipeline.Without(j.joinedSchema(layout.Schema()))
	})
	restored := merged.Sort("restore order", byOrderAndRank).Rows().OrEmpty()
	return restored.Map("drop ranks", func(b *batcher.Batch) (*batcher.Batch, error) {
		return withoutRank().Apply(b), nil
	})
}

func byOrderAndRank(*batcher.Schema) engine.KeyFunc {
	return func(dst []byte, row batcher.Row) []byte {
		rank := row.Value(row.Width() - 1).Bits
		return binary.BigEndian.AppendUint64(pipeline.AppendOrder(dst, row), rank)
	}
}

// partition sorts rows by the hash of their key.
func partition(rows engine.Stream, name string, keyIn placer, rules *columns.Rules, isSide bool) *engine.Sorted {
	return rows.SortBatches(name, func(b *batcher.Batch) (engine.KeyFunc, error) {
		key, err := keyIn(b.Schema)
		if err != nil {
			return nil, err
		}
		return hasher(key, rules, isSide).Key, nil
	})
}

// hasher keys rows by some columns. A row that lacks any of them matches nothing, so it gets a key of its own.
func hasher(places []columns.Place, rules *columns.Rules, isSide bool) engine.HashFunc {
	return func(dst []byte, row batcher.Row) ([]byte, uint64) {
		key, whole := pipeline.AppendKey(dst, row, places, rules)
		if !whole {
			key = append(pipeline.AppendOrder(dst, row), 0xff) // No text has that byte.
			key = strconv.AppendBool(key, isSide)
		}
		return key, xxh3.Hash(key[len(dst):])
	}
}
