package stream

import (
	"cmp"
	"context"
	"errors"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/stream/kafka"
	"github.com/loader/loader/sink"
)

func exists(ctx context.Context, table sink.Snapshot) (bool, error) {
	_, err := sink.FindRelation(ctx, table, table.Name())
	if errors.Is(err, sink.ErrNoTable) {
		return false, nil
	}
	return err == nil, err
}

// prepare makes a table that was dropped start afresh, and names the consumer group. Two databases
// must not share one by accident, since each would get only some of the partitions.
func (r *runner) prepare(ctx context.Context) (group string, err error) {
	err = catalog.Amend(ctx, r.DB, r.Table, func(tx sink.Tx) error {
		r.Table = tx.Name()
		id, err := catalog.Identity(ctx, tx)
		if group = cmp.Or(r.Group, "loader-"+r.Table+"-"+id); err != nil {
			return err
		}
		switch found, err := exists(ctx, tx); {
		case err != nil:
			return err
		case found:
			return r.noteEmptied(ctx, tx)
		}
		return catalog.ForgetOffsets(ctx, tx)
	})
	return group, err
}

// noteEmptied is for a table that may have been dropped and made again by hand, which nothing else shows.
func (r *runner) noteEmptied(ctx context.Context, tx sink.Tx) error {
	if r.begun {
		return nil
	}
	offsets, err := catalog.Offsets(ctx, tx, tx.Name(), r.topic.Name)
	if len(offsets) == 0 {
		return err
	}
	rows, err := sink.Rows(ctx, tx, "SELECT 1 FROM "+tx.Quoted()+" LIMIT 1")
	if len(rows) == 0 && err == nil {
		r.Warn("table " + r.Table + " is empty, but has read some of the topic (to start again, delete its rows from _loader_offsets)")
	}
	return err
}

// checkTable keeps a table that was dropped just now from being made again out of the rest of the topic.
func (r *runner) checkTable(ctx context.Context, tx sink.Tx, taken *kafka.Batch) error {
	found, err := exists(ctx, tx)
	if found || err != nil {
		return err
	}
	offsets, err := catalog.Offsets(ctx, tx, tx.Name(), r.topic.Name)
	for partition := range offsets {
		if move, moved := taken.Moves[partition]; !moved || move.From >= 0 {
			return catalog.ErrOvertaken
		}
	}
	return err
}

func (r *runner) stored(ctx context.Context) (map[int32]kafka.Position, error) {
	positions := map[int32]kafka.Position{}
	return positions, r.DB.Read(ctx, "", func(s sink.Snapshot) error {
		offsets, err := catalog.Offsets(ctx, s, r.Table, r.topic.Name)
		for partition, o := range offsets {
			positions[partition] = kafka.Position{Next: o.Next, TopicID: o.TopicID}
		}
		return err
	})
}

// lag returns how many offsets are left, for all who share the topic. It is only a gauge, so a failure to tell does not count.
func (r *runner) lag(ctx context.Context, b Batch) (lag int64) {
	positions := r.next
	if r.DB != nil && r.Follow {
		positions, _ = r.stored(ctx)
	}
	for partition := range b.Extent.Ends {
		lag += b.Extent.Unread(partition, positions[partition].Next)
	}
	return lag
}
