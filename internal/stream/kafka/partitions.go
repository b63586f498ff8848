package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Position is where the reading of a partition resumes.
type Position struct {
	Next int64
	// TopicID tells a topic from another of its name. It is empty for brokers that have no ids.
	TopicID string
}

// cursor is a consumer's place in one partition.
type cursor struct {
	next   int64 // the offset to read next
	stored int64 // the offset that the database will have once the batches so far are in it, or -1 for none
	// unstored is set if it has jumped a gap, which the next batch must store even if the partition has no messages.
	unstored bool
	// waitingSince is when it last moved or was probed.
	waitingSince time.Time
}

// topicOffsets is the client's form for offsets: by topic, and then by partition.
type topicOffsets = map[string]map[int32]kgo.Offset

// refresh fetches the extent at the start, and then each second if the consumer follows the topic.
// That also shows that its brokers are there. Outside a group, it starts on the partitions that are new.
func (c *Consumer) refresh(ctx context.Context) error {
	before := c.Extent()
	isKnown := before.Ends != nil
	if isKnown && (!c.options.Follow || time.Since(before.fetched) < time.Second) {
		return nil
	}
	extent, err := c.updateExtent(ctx)
	if err != nil {
		return err
	}
	if len(extent.Ends) == len(before.Ends) {
		return nil
	}
	if c.options.Group != "" {
		c.client.ForceMetadataRefresh() // Otherwise the group would hear of new partitions only after minutes.
		return nil
	}

	partitions := slices.Sorted(maps.Keys(extent.Ends))
	added := slices.DeleteFunc(partitions, func(partition int32) bool { return c.cursors[partition] != nil })
	offsets, err := c.startPartitions(ctx, extent, added)
	if err != nil {
		return err
	}
	c.client.AddConsumePartitions(offsets)
	return nil
}

// replaceGroupOffsets is called when the group assigns partitions. It puts the stored offsets in place of the group's.
func (c *Consumer) replaceGroupOffsets(ctx context.Context, assigned topicOffsets) (topicOffsets, error) {
	partitions := slices.Sorted(maps.Keys(assigned[c.topic.Name]))
	if len(partitions) == 0 {
		return assigned, nil
	}
	offsets, err := c.startPartitions(ctx, Extent{}, partitions)
	if ctx.Err() != nil {
		return offsets, ctx.Err() // The client takes this very error for a rebalance, and tries again.
	}
	return offsets, err
}

// startPartitions gives each partition a cursor, and returns the offsets from which the client must fetch.
func (c *Consumer) startPartitions(ctx context.Context, extent Extent, partitions []int32) (topicOffsets, error) {
	var stored map[int32]Position
	if c.options.Stored != nil {
		var err error
		stored, err = c.options.Stored(ctx)
		if err != nil {
			return nil, err
		}
		// The extent must be newer than the positions, or another consumer's progress could seem to be past the end.
		extent, err = c.updateExtent(ctx)
		if err != nil {
			return nil, err
		}
	}

	// Storing every start now is what later shows that messages have expired in a partition that had none to be read.
	if len(stored) == 0 {
		stored = startsOf(extent)
		c.mu.Lock()
		c.starts = stored
		c.mu.Unlock()
	}

	offsets := map[int32]kgo.Offset{}
	for _, partition := range partitions {
		at, err := c.newCursor(partition, extent, stored)
		if err != nil {
			return nil, err
		}
		offsets[partition] = kgo.NoResetOffset().At(at.next)
		c.mu.Lock()
		c.cursors[partition] = at
		c.mu.Unlock()
	}
	return topicOffsets{c.topic.Name: offsets}, nil
}

// startsOf returns the position of each partition's oldest message.
func startsOf(extent Extent) map[int32]Position {
	starts := map[int32]Position{}
	for partition, start := range extent.Starts {
		starts[partition] = Position{Next: start, TopicID: extent.ID}
	}
	return starts
}

// newCursor starts at a partition's stored position. It starts at the oldest message if the topic no longer has that
// position and gaps are allowed.
func (c *Consumer) newCursor(partition int32, extent Extent, stored map[int32]Position) (*cursor, error) {
	// A partition with no position was added after reading began, so all of it is due, from offset 0.
	position, isStored := stored[partition]
	at := &cursor{next: position.Next, stored: position.Next, waitingSince: time.Now()}
	if !isStored {
		at.stored = -1
	}

	gap := extent.gap(partition, position)
	if gap == "" {
		return at, nil
	}
	if !c.options.AllowGaps {
		return nil, fmt.Errorf("partition %d: %s (--allow-gaps goes on from its oldest message)", partition, gap)
	}
	if c.options.Note != nil {
		c.options.Note(fmt.Sprintf("%s: partition %d: %s", c.topic.URL, partition, gap))
	}
	at.next = extent.Starts[partition]
	at.unstored = true
	return at, nil
}

// handOverPartitions is called when the group takes partitions back.
func (c *Consumer) handOverPartitions(ctx context.Context, client *kgo.Client, revoked map[string][]int32) {
	_ = client.CommitMarkedOffsets(ctx) // The group's offsets are only for the tools that show its lag.
	c.dropPartitions(ctx, client, revoked)
}

// dropPartitions forgets the partitions that are no longer this consumer's to move.
func (c *Consumer) dropPartitions(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, partition := range lost[c.topic.Name] {
		delete(c.cursors, partition)
	}
}
