// Package stream feeds a topic to a job, a batch at a time, and keeps its offsets with what the job stores.
package stream

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/platform/retry"
	"github.com/loader/loader/internal/stream/kafka"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/reader/formats"
	"github.com/loader/loader/sink"
)

// Stream is a topic to be read: to its present end or, with Follow, until it is told to stop.
type Stream struct {
	// URL is a topic's, or - for lines that are followed.
	URL     string
	Runtime pipeline.Runtime
	config.Streaming
	// DB, if set, keeps the offsets, as those of Table.
	DB    sink.DB
	Table string
	// Grace is how long the last batch may take, once a stream that is followed has been told to stop.
	Grace time.Duration
	// Patient makes it outlast a failure to start. A stream that is followed outlasts any later one.
	Patient bool
	// Warn is told of failures that will be tried again, of their end, and of gaps.
	Warn  func(string)
	Meter *Meter
}

// Batch is some messages, or none if there have been none for a while.
type Batch struct {
	Name     string
	Messages []reader.Message
	// Hooks store the offsets in the run that stores the messages.
	Hooks catalog.Hooks
	// Topic and Extent are empty for lines.
	Topic  string
	Extent kafka.Extent
	// Next has the offsets at which partitions go on after this batch, as far as this process has read them.
	Next map[int32]int64
	Last bool
}

// Input makes the batch an input's only file.
func (b Batch) Input(in config.Input) (config.Input, map[string]reader.Source) {
	in.Files = []string{b.Name}
	read := func(_ context.Context, emit func([]reader.Message) error) error { return emit(b.Messages) }
	return in, map[string]reader.Source{b.Name: formats.FromMessages(b.Name, read)}
}

// Job is what is done with a stream.
type Job struct {
	// Add takes a batch that has messages. If the stream has a database, it must do so in one run, with the batch's Hooks.
	Add func(ctx context.Context, b Batch) (*catalog.Report, error)
	// Added is told of each that went well.
	Added func(*catalog.Report)
	// Advance, if set, is called after every batch, even an empty one.
	Advance func(ctx context.Context, b Batch) error
}

func (job Job) apply(ctx context.Context, b Batch) error {
	if len(b.Messages) > 0 {
		report, err := job.Add(ctx, b)
		if err != nil {
			return err
		}
		job.Added(report)
	}
	if job.Advance == nil {
		return nil
	}
	return job.Advance(ctx, b)
}

type runner struct {
	Stream
	topic *kafka.Topic
	Job
	next    map[int32]kafka.Position
	begun   bool
	failing bool
	backoff retry.Backoff
}

// Run reads the stream. For one that is followed, the end of ctx is no error.
func (s Stream) Run(ctx context.Context, job Job) (err error) {
	r := &runner{Stream: s, Job: job, next: map[int32]kafka.Position{}}
	if r.topic, err = kafka.New(s.URL, s.Runtime.Remote); err != nil {
		return err
	}
	working, stop := s.working(ctx)
	defer stop()
	for {
		err := r.read(ctx, working)
		switch overtaken := errors.Is(err, catalog.ErrOvertaken); {
		case err == nil, !overtaken && !s.Follow, ctx.Err() != nil:
			return err
		case overtaken && retry.Sleep(ctx, r.backoff.Next()):
			continue
		case !overtaken && !s.Patient && (!r.begun || fault.IsUsage(err) || !r.mayPass(err)):
			return err
		}
		r.failing = true
		s.Meter.fail(err)
		s.Warn(fault.Redact(err.Error()) + " (trying again)")
		if !retry.Sleep(ctx, r.backoff.Next()) {
			if !s.Follow {
				return context.Cause(ctx)
			}
			return job.apply(working, r.batch(&kafka.Batch{Last: true}, kafka.Extent{}))
		}
	}
}

// applyError is a failure of the job, and not of reading.
type applyError struct{ error }

func (e applyError) Unwrap() error { return e.error }

// mayPass leaves out a job's own failure where nothing would roll it back.
func (r *runner) mayPass(err error) bool {
	return !errors.As(err, new(applyError)) || r.DB != nil && errors.Is(err, sink.ErrUnavailable)
}

// working returns the context for a batch, which outlasts the order to stop following.
func (s Stream) working(ctx context.Context) (context.Context, func()) {
	if !s.Follow {
		return ctx, func() {}
	}
	working, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	go func() {
		select {
		case <-ctx.Done():
			retry.Sleep(working, s.Grace)
			cancel(context.Cause(ctx))
		case <-working.Done():
		}
	}()
	return working, func() { cancel(nil) }
}

func (s Stream) batchBytes() int { return min(int(s.Runtime.Budget.Memory)/16, 32<<20) }

// read goes on until anything fails. Starting afresh from the stored offsets is then the one way to recover.
func (r *runner) read(ctx, working context.Context) (err error) {
	options := kafka.Options{Streaming: r.Streaming, BatchBytes: r.batchBytes(), Note: r.Warn}
	if r.DB == nil {
		options.Group, options.Stored = "", func(context.Context) (map[int32]kafka.Position, error) { return maps.Clone(r.next), nil }
	} else if options.Group, err = r.prepare(ctx); err != nil {
		if r.Follow && ctx.Err() != nil {
			return nil
		}
		return err
	} else {
		options.Stored = r.stored
	}
	consumer, err := r.topic.Consume(ctx, options)
	if err != nil {
		return err
	}
	defer consumer.Close()
	for {
		taken, err := consumer.Next(ctx)
		if err != nil {
			return err
		}
		b := r.batch(taken, consumer.Extent())
		if len(b.Messages) == 0 && len(taken.Moves) > 0 && r.DB != nil {
			err = catalog.Amend(working, r.DB, r.Table, func(tx sink.Tx) error { return b.Hooks.Before(working, tx, nil) })
		}
		if err == nil {
			err = r.apply(working, b)
		}
		if err != nil {
			return applyError{err}
		}
		for partition, move := range taken.Moves {
			r.next[partition] = move.To
		}
		if r.failing {
			r.Warn(r.URL + ": going on again")
		}
		r.begun, r.failing, r.backoff = true, false, retry.Backoff{}
		if r.Meter.count(len(b.Messages), r.lag(working, b)); b.Last {
			return nil
		}
	}
}

func (r *runner) batch(taken *kafka.Batch, extent kafka.Extent) Batch {
	b := Batch{Name: r.URL, Messages: taken.Messages, Topic: r.topic.Name, Extent: extent, Next: map[int32]int64{}, Last: taken.Last}
	for partition, position := range r.next {
		b.Next[partition] = position.Next
	}
	for partition, move := range taken.Moves {
		b.Next[partition] = move.To.Next
	}
	b.Hooks.Retried = func(error) bool { return r.Follow }
	b.Hooks.Before = func(ctx context.Context, tx sink.Tx, _ *catalog.Run) error {
		for _, partition := range slices.Sorted(maps.Keys(taken.Moves)) {
			move := taken.Moves[partition]
			to := catalog.Offset{Next: move.To.Next, TopicID: move.To.TopicID}
			if err := catalog.Advance(ctx, tx, b.Topic, partition, move.From, to); err != nil {
				return err
			}
		}
		if len(b.Messages) == 0 {
			return nil
		}
		return r.checkTable(ctx, tx, taken)
	}
	return b
}
