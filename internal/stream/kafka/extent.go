package kafka

import (
	"context"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// Extent is what a topic held at some moment: in each partition, the offsets from its start to before its end.
type Extent struct {
	ID           string
	Starts, Ends map[int32]int64
	fetched      time.Time
}

// Unread returns how many offsets of a partition are left, from next on.
func (e Extent) Unread(partition int32, next int64) int64 {
	return max(e.Ends[partition]-max(next, e.Starts[partition]), 0)
}

// gap says why a partition cannot resume from a position. It returns "" if it can.
func (e Extent) gap(partition int32, p Position) string {
	start := e.Starts[partition]
	end := e.Ends[partition]
	switch {
	case p.TopicID != "" && e.ID != "" && p.TopicID != e.ID:
		return "what has been read so far was another topic of this name"
	case p.Next < start:
		return fmt.Sprintf("offsets %d to %d expired before they were read", p.Next, start-1)
	case p.Next > end:
		return fmt.Sprintf("it ends at offset %d, although it has been read up to %d", end, p.Next)
	}
	return ""
}

// Extent returns the topic's extent as the consumer last saw it.
func (c *Consumer) Extent() Extent {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.extent
}

// updateExtent asks the brokers for the extent and keeps it. It fails if the topic has been replaced by another.
func (c *Consumer) updateExtent(ctx context.Context) (Extent, error) {
	c.mu.Lock() // The group can call back before Consume has set c.client.
	admin := kadm.NewClient(c.client)
	c.mu.Unlock()

	extent, err := fetchExtent(ctx, admin, c.topic.Name)
	if err != nil {
		return Extent{}, err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.extent.ID != "" && c.extent.ID != extent.ID {
		return Extent{}, kerr.UnknownTopicID
	}
	c.extent = extent
	return extent, nil
}

func fetchExtent(ctx context.Context, admin *kadm.Client, topic string) (Extent, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	fetched := time.Now()

	id, err := fetchTopicID(ctx, admin, topic)
	if err != nil {
		return Extent{}, err
	}
	starts, err := byPartition(admin.ListStartOffsets(ctx, topic))
	if err != nil {
		return Extent{}, err
	}
	ends, err := byPartition(admin.ListCommittedOffsets(ctx, topic))
	if err != nil {
		return Extent{}, err
	}
	return Extent{ID: id, Starts: starts, Ends: ends, fetched: fetched}, nil
}

// fetchTopicID returns "" for brokers that have no ids.
func fetchTopicID(ctx context.Context, admin *kadm.Client, topic string) (string, error) {
	metadata, err := admin.Metadata(ctx, topic)
	if err != nil {
		return "", err
	}
	detail, found := metadata.Topics[topic]
	switch {
	case !found:
		return "", kerr.UnknownTopicOrPartition
	case detail.Err != nil:
		return "", detail.Err
	case detail.ID == kadm.TopicID{}:
		return "", nil
	}
	return hex.EncodeToString(detail.ID[:]), nil
}

// byPartition turns the results of a listing into each partition's offset.
func byPartition(listed kadm.ListedOffsets, err error) (map[int32]int64, error) {
	if err != nil {
		return nil, err
	}
	offsets := map[int32]int64{}
	listed.Each(func(o kadm.ListedOffset) { offsets[o.Partition] = o.Offset })
	return offsets, listed.Error()
}
