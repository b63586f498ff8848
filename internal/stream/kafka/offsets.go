package kafka

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Extent is what a topic held at some moment: in each partition, the offsets from its start to before its end.
type Extent struct {
	ID           string
	Starts, Ends map[int32]int64
	at           time.Time
}

// Unread returns how many offsets of a partition are left, from next on.
func (e Extent) Unread(partition int32, next int64) int64 {
	return max(e.Ends[partition]-max(next, e.Starts[partition]), 0)
}

// Extent returns the latest that is known.
func (c *Consumer) Extent() Extent {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.extent
}

func (c *Consumer) measure(ctx context.Context) (Extent, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c.mu.Lock() // the group can call back before Consume has returned
	admin := kadm.NewClient(c.client)
	c.mu.Unlock()
	e := Extent{Starts: map[int32]int64{}, Ends: map[int32]int64{}, at: time.Now()}
	metadata, err := admin.Metadata(ctx, c.Name)
	detail, found := metadata.Topics[c.Name]
	if err = cmp.Or(err, detail.Err); err != nil || !found {
		return e, cmp.Or[error](err, kerr.UnknownTopicOrPartition)
	}
	if detail.ID != (kadm.TopicID{}) {
		e.ID = hex.EncodeToString(detail.ID[:])
	}
	list := func(into map[int32]int64, ask func(context.Context, ...string) (kadm.ListedOffsets, error)) error {
		listed, err := ask(ctx, c.Name)
		listed.Each(func(o kadm.ListedOffset) { into[o.Partition] = o.Offset })
		return cmp.Or(err, listed.Error())
	}
	if err := list(e.Starts, admin.ListStartOffsets); err != nil {
		return e, err
	}
	if err := list(e.Ends, admin.ListCommittedOffsets); err != nil {
		return e, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.extent.ID != "" && c.extent.ID != e.ID {
		return e, kerr.UnknownTopicID
	}
	c.extent = e
	return e, nil
}

// survey keeps the extent of a topic that is followed fresh, which also shows that its brokers
// are there. Outside a group, it starts on the partitions that are new.
func (c *Consumer) survey(ctx context.Context) error {
	before := c.Extent()
	if before.Ends != nil && (!c.options.Follow || time.Since(before.at) < time.Second) {
		return nil
	}
	e, err := c.measure(ctx)
	if err != nil || len(e.Ends) == len(before.Ends) {
		return err
	}
	if c.options.Group != "" {
		c.client.ForceMetadataRefresh() // or the group would hear of new partitions only after minutes
		return nil
	}
	offsets, err := c.begin(ctx, e, slices.DeleteFunc(slices.Sorted(maps.Keys(e.Ends)), func(partition int32) bool { return c.places[partition] != nil }))
	if err == nil {
		c.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{c.Name: offsets})
	}
	return err
}

// adjust puts the stored offsets in place of the group's own.
func (c *Consumer) adjust(ctx context.Context, assigned map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	if len(assigned[c.Name]) == 0 {
		return assigned, nil
	}
	offsets, err := c.begin(ctx, Extent{}, slices.Sorted(maps.Keys(assigned[c.Name])))
	if ctx.Err() != nil { // the client takes this very error for a rebalance, and tries again
		err = ctx.Err()
	}
	return map[string]map[int32]kgo.Offset{c.Name: offsets}, err
}

// begin finds where partitions go on, and makes sure that the topic still has that.
func (c *Consumer) begin(ctx context.Context, e Extent, partitions []int32) (_ map[int32]kgo.Offset, err error) {
	var stored map[int32]Position
	if c.options.Stored != nil {
		if stored, err = c.options.Stored(ctx); err != nil {
			return nil, err
		}
		if e, err = c.measure(ctx); err != nil { // afterwards, or another reader could seem to be past the end
			return nil, err
		}
	}
	offsets := map[int32]kgo.Offset{}
	for _, partition := range partitions {
		at := &place{stored: -1, next: e.Starts[partition]}
		if position, ok := stored[partition]; ok {
			at.stored = position.Next
			switch gap := e.gap(partition, position); {
			case gap == "":
				at.next = position.Next
			case !c.options.AllowGaps:
				return nil, fmt.Errorf("partition %d: %s (--allow-gaps goes on from its oldest message)", partition, gap)
			case c.options.Note != nil:
				c.options.Note(fmt.Sprintf("%s: partition %d: %s", c.URL, partition, gap))
			}
		}
		c.mu.Lock()
		c.places[partition], offsets[partition] = at, kgo.NoResetOffset().At(at.next)
		c.mu.Unlock()
	}
	return offsets, nil
}

// gap says why a partition cannot go on from a position, if it cannot.
func (e Extent) gap(partition int32, p Position) string {
	switch start, end := e.Starts[partition], e.Ends[partition]; {
	case p.TopicID != "" && e.ID != "" && p.TopicID != e.ID:
		return "what has been read so far was another topic of this name"
	case p.Next < start:
		return fmt.Sprintf("offsets %d to %d expired before they were read", p.Next, start-1)
	case p.Next > end:
		return fmt.Sprintf("it ends at offset %d, although it has been read up to %d", end, p.Next)
	}
	return ""
}
