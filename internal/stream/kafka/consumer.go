package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/loader/loader/config"
	"github.com/loader/loader/reader"
)

// Options says how to consume. Without Follow, a consumer stops at the end that the topic had when it began.
type Options struct {
	config.Streaming
	BatchBytes int
	// Stored, if set, says where reading has got to. It is asked again whenever the group hands over a partition.
	Stored func(ctx context.Context) (map[int32]Position, error)
	// Note, if set, is told of each gap that AllowGaps lets pass.
	Note func(string)
}

// Position is where a partition goes on.
type Position struct {
	Next int64
	// TopicID tells a topic from another of its name. It is empty for brokers that have no ids.
	TopicID string
}

// Move is a partition's progress in one batch. From is -1 if it had no Position.
type Move struct {
	From int64
	To   Position
}

// Batch is the messages of some time.
type Batch struct {
	Messages []reader.Message
	// Moves also cover transactions' markers, which are no messages.
	Moves map[int32]Move
	// Last is set at the end of the topic, or when the consumer that follows it is told to stop.
	Last bool

	bytes int
}

// Consumer reads a topic's committed messages. After an error, or a batch that was not stored, it must be closed.
type Consumer struct {
	*Topic
	options Options
	client  *kgo.Client
	moved   time.Time // when it last did

	mu     sync.Mutex // the group's callbacks have a goroutine of their own
	extent Extent
	places map[int32]*place
}

type place struct {
	stored int64 // what the database will have once the batches so far are in it
	next   int64
}

// The defaults.
const (
	BatchMessages  = 50_000
	BatchTime      = time.Second
	sessionTimeout = 15 * time.Second
)

// Consume connects. Only a consumer that follows the topic joins Group, if there is one.
func (t *Topic) Consume(ctx context.Context, o Options) (_ *Consumer, err error) {
	o.BatchMessages, o.BatchBytes = cmp.Or(o.BatchMessages, BatchMessages), cmp.Or(o.BatchBytes, 32<<20)
	if !o.Follow {
		o.Group = ""
	}
	c := &Consumer{Topic: t, options: o, places: map[int32]*place{}, moved: time.Now()}
	options := []kgo.Opt{
		// By default the client would read aborted transactions, and pass over messages that have expired.
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.ConsumeResetOffset(kgo.NoResetOffset()), kgo.KeepControlRecords(),
		kgo.FetchMaxWait(500 * time.Millisecond), kgo.FetchMaxBytes(16 << 20), kgo.FetchMaxPartitionBytes(2 << 20),
	}
	if o.Group != "" {
		timeout := o.SessionTimeout.Or(sessionTimeout)
		options = append(options, kgo.ConsumerGroup(o.Group), kgo.ConsumeTopics(t.Name), kgo.AdjustFetchOffsetsFn(c.adjust), kgo.BlockRebalanceOnPoll(),
			kgo.SessionTimeout(timeout), kgo.HeartbeatInterval(min(timeout/5, time.Second)), kgo.RebalanceTimeout(4*timeout+o.BatchTime.Or(BatchTime)),
			kgo.AutoCommitMarks())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.client, err = t.client(options...); err != nil {
		return nil, err
	}
	return c, nil
}

// Close leaves the group.
func (c *Consumer) Close() {
	c.client.AllowRebalance()
	leaving, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	_ = c.client.LeaveGroupContext(leaving) // or else the group gives up on us
	c.client.Close()
}

// Next returns a batch that is full, or has had its time. That may be empty. Calling it says that the one before has been stored.
func (c *Consumer) Next(ctx context.Context) (*Batch, error) {
	c.settle()
	b := &Batch{Moves: map[int32]Move{}}
	err := c.survey(ctx)
	polling, cancel := context.WithTimeout(ctx, c.options.BatchTime.Or(BatchTime))
	defer cancel()
	for err == nil && polling.Err() == nil && len(b.Messages) < c.options.BatchMessages && b.bytes < c.options.BatchBytes && !c.atEnd() {
		fetches := c.client.PollRecords(polling, min(c.options.BatchMessages-len(b.Messages), 4096))
		fetches.EachPartition(func(p kgo.FetchTopicPartition) { err = cmp.Or(err, c.take(b, p.FetchPartition)) })
	}
	switch {
	case ctx.Err() != nil && c.options.Follow && (err == nil || len(b.Moves) == 0):
		b.Last = true
		return b, nil
	case len(b.Moves) > 0:
		c.moved = time.Now()
	case err == nil && !c.options.Follow && time.Since(c.moved) > 3*patience && !c.atEnd():
		err = errors.New("the broker has stopped sending, short of the topic's end (a producer may have left a transaction open)")
	}
	if err = c.explain(ctx, cmp.Or(ctx.Err(), err)); err != nil {
		return nil, err
	}
	b.Last = c.atEnd()
	return b, nil
}

// settle lets the group move on. It also tells the group our offsets, but only for the tools that show its lag.
func (c *Consumer) settle() {
	if c.options.Group != "" {
		c.client.MarkCommitOffsets(c.client.UncommittedOffsets())
		c.client.AllowRebalance()
	}
}

func (c *Consumer) atEnd() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for partition, at := range c.places {
		if at.next < c.extent.Ends[partition] {
			return false
		}
	}
	return !c.options.Follow
}

func (c *Consumer) take(b *Batch, p kgo.FetchPartition) error {
	if p.Err != nil && (p.Partition >= 0 || !errors.Is(p.Err, context.DeadlineExceeded) && !errors.Is(p.Err, context.Canceled)) {
		return p.Err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	at, end := c.places[p.Partition], c.extent.Ends[p.Partition]
	if len(p.Records) == 0 || at == nil {
		return nil
	}
	if at.next < min(p.LogStartOffset, p.Records[0].Offset) {
		return fmt.Errorf("partition %d: messages from offset %d on expired while they were being read", p.Partition, at.next)
	}
	before := at.next
	for _, record := range p.Records {
		if !c.options.Follow && record.Offset >= end {
			at.next = max(at.next, end)
			c.client.PauseFetchPartitions(map[string][]int32{c.Name: {p.Partition}})
			break
		}
		if record.Offset >= at.next && !record.Attrs.IsControl() {
			b.Messages, b.bytes = append(b.Messages, reader.Message{Partition: p.Partition, Offset: record.Offset, Value: record.Value}), b.bytes+len(record.Value)
		}
		at.next = max(at.next, record.Offset+1)
	}
	if at.next > before {
		move, begun := b.Moves[p.Partition]
		if !begun {
			move.From = at.stored
		}
		move.To, at.stored = Position{at.next, c.extent.ID}, at.next
		b.Moves[p.Partition] = move
	}
	return nil
}

// Read hands emit the messages that the topic has now.
func (t *Topic) Read(ctx context.Context, emit func([]reader.Message) error) error {
	c, err := t.Consume(ctx, Options{Streaming: config.Streaming{BatchMessages: 4096}})
	if err != nil {
		return err
	}
	defer c.Close()
	for {
		b, err := c.Next(ctx)
		if err == nil {
			err = emit(b.Messages)
		}
		if err != nil || b.Last {
			return err
		}
	}
}
