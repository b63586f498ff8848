package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A partition can end in offsets that hold no record: those that compaction has emptied, or those of an aborted
// transaction. The client passes over them without telling, so a cursor would wait short of the end until another
// message came. This file asks the broker what is there.

const (
	// probeAfter is how long a cursor must have stood short of its partition's end before the broker is asked.
	probeAfter = 500 * time.Millisecond
	// probeBytes is small, since any message ends a probe. A broker sends the first batch whatever its size.
	probeBytes = 64 << 10
)

// skipEmptyOffsets moves each cursor that has stopped past the offsets before which there is no message.
func (c *Consumer) skipEmptyOffsets(ctx context.Context, b *Batch) {
	if c.client.BufferedFetchRecords() > 0 {
		return // The cursors may only be waiting their turn.
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()

	ends := c.Extent().Ends
	for partition, from := range c.stoppedCursors() {
		// A failure can wait for the next probe. If it lasts, the client's own fetches report it.
		next, _ := c.firstUnskippable(ctx, partition, from, ends[partition])

		c.mu.Lock()
		if at := c.cursors[partition]; at != nil && at.next == from && next > from {
			at.next = next
			c.recordMove(b, partition, at)
		}
		c.mu.Unlock()
	}
}

// stoppedCursors returns the next offset of each partition that is due for a probe, and starts their waits again.
func (c *Consumer) stoppedCursors() map[int32]int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	stopped := map[int32]int64{}
	for partition, at := range c.cursors {
		if at.next < c.extent.Ends[partition] && time.Since(at.waitingSince) > probeAfter {
			stopped[partition] = at.next
			at.waitingSince = time.Now()
		}
	}
	return stopped
}

// firstUnskippable returns an offset up to end, such that there is no message from next to before it.
// That holds even if it also returns an error.
func (c *Consumer) firstUnskippable(ctx context.Context, partition int32, next, end int64) (int64, error) {
	for next < end {
		response, err := c.fetchFrom(ctx, partition, next)
		if err != nil {
			return next, err
		}
		options := kgo.ProcessFetchPartitionOpts{Offset: next, IsolationLevel: kgo.ReadCommitted()}
		fetched, after := kgo.ProcessFetchPartition(options, response, kgo.DefaultDecompressor(), nil)
		if fetched.Err != nil || len(fetched.Records) > 0 || after == next {
			return next, fetched.Err
		}
		next = min(after, end)
	}
	return next, nil
}

var errNoPartition = errors.New("the broker's answer lacks the partition")

// fetchFrom makes one request to a partition's leader, apart from the client's own fetching.
func (c *Consumer) fetchFrom(
	ctx context.Context, partition int32, offset int64,
) (*kmsg.FetchResponseTopicPartition, error) {
	metadata, err := kadm.NewClient(c.client).Metadata(ctx, c.topic.Name)
	if err != nil {
		return nil, err
	}
	topic := metadata.Topics[c.topic.Name]
	detail, found := topic.Partitions[partition]
	if !found {
		return nil, errNoPartition
	}

	leader := c.client.Broker(int(detail.Leader))
	response, err := newFetchRequest(topic, partition, offset).RequestWith(ctx, leader)
	if err != nil {
		return nil, err
	}
	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		return nil, errNoPartition
	}
	return &response.Topics[0].Partitions[0], nil
}

func newFetchRequest(topic kadm.TopicDetail, partition int32, offset int64) *kmsg.FetchRequest {
	const readCommitted = 1

	ofPartition := kmsg.NewFetchRequestTopicPartition()
	ofPartition.Partition = partition
	ofPartition.FetchOffset = offset
	ofPartition.PartitionMaxBytes = probeBytes

	ofTopic := kmsg.NewFetchRequestTopic()
	ofTopic.Topic = topic.Topic
	ofTopic.TopicID = topic.ID
	ofTopic.Partitions = append(ofTopic.Partitions, ofPartition)

	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = readCommitted
	request.Topics = append(request.Topics, ofTopic)
	return request
}
