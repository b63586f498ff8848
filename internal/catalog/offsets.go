package catalog

import (
	"context"
	"fmt"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// Offset is how far a table has got in one partition of a topic.
type Offset struct {
	Next    int64
	TopicID string
	// EventTime is how far the times of its events have come, if they are counted.
	EventTime *int64
	// SeenAt is when it last had such an event.
	SeenAt time.Time
}

// Offsets returns the table's, by partition.
func Offsets(ctx context.Context, q sink.Querier, table, topic string) (map[int32]Offset, error) {
	rows, err := sink.Named(ctx, q, "offsets", text(table), text(topic))
	offsets := map[int32]Offset{}
	for _, row := range rows {
		o := Offset{Next: row.Value(1).Int(), TopicID: row.Value(2).String(), SeenAt: time.UnixMilli(row.Value(4).Int())}
		if at := row.Value(3); !at.Missing() {
			o.EventTime = new(at.Int())
		}
		offsets[int32(row.Value(0).Int())] = o
	}
	return offsets, err
}

// ErrOvertaken is returned by Advance.
var ErrOvertaken = fmt.Errorf("%w: another reader has moved the table's offsets", ErrAbandoned)

// Advance moves an offset on, provided that it is still from, or for -1 that there is none.
// That is the fence which keeps a reader that has lost its partition from storing messages twice.
func Advance(ctx context.Context, tx sink.Tx, topic string, partition int32, from int64, to Offset) error {
	table, number, next, id := text(tx.Name()), integer(int64(partition)), integer(to.Next), text(to.TopicID)
	name, args := "advance offset", []batcher.Value{next, id, table, text(topic), number, integer(from)}
	if from < 0 {
		name, args = "first offset", []batcher.Value{table, text(topic), number, next, id}
	}
	moved, err := sink.Named(ctx, tx, name, args...)
	if err == nil && len(moved) == 0 {
		return ErrOvertaken
	}
	return err
}

// AdvanceEventTime notes that a partition has had events. It moves their time on, if that is known, and never back.
func AdvanceEventTime(ctx context.Context, tx sink.Tx, topic string, partition int32, seconds *int64) error {
	at := batcher.Value{Kind: batcher.Null}
	if seconds != nil {
		at = integer(*seconds)
	}
	_, err := sink.Named(ctx, tx, "advance event time", at, integer(time.Now().UnixMilli()), text(tx.Name()), text(topic), integer(int64(partition)))
	return err
}

// ForgetOffsets makes the table's topics start again.
func ForgetOffsets(ctx context.Context, tx sink.Tx) error {
	_, err := sink.Named(ctx, tx, "forget offsets", text(tx.Name()))
	return err
}
