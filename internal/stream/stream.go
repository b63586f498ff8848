// Package stream feeds a topic to a job, a batch at a time, and keeps its offsets with what the job stores.
package stream

import (
	"context"
	"time"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/retry"
	"github.com/loader/loader/internal/stream/kafka"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/reader/formats"
	"github.com/loader/loader/sink"
)

// Stream is a topic to be read: to its present end or, with Follow, until it is told to stop.
type Stream struct {
	// URL is the topic's, or "-" for the lines of a pipe.
	URL     string
	Runtime pipeline.Runtime
	config.Streaming
	// DB, if set, keeps the offsets, as those of Table.
	DB    sink.DB
	Table string
	// Grace is how long the last batch may take, once a stream that is followed has been told to stop.
	Grace time.Duration
	// Patient makes a followed stream try again after any failure. Without it, the stream tries again only once it
	// has had a batch, and only after a failure that may pass.
	Patient bool
	// Warn is told of failures that will be tried again, of recovery from them, and of gaps in the offsets.
	Warn  func(string)
	Meter *Meter
}

// batchContext returns the context in which batches are applied. If the stream is followed, that outlasts ctx by the
// grace period, so that the last batch can still be stored.
func (s Stream) batchContext(ctx context.Context) (context.Context, context.CancelFunc) {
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

// batchBytes returns the size at which a batch is full.
func (s Stream) batchBytes() int { return min(int(s.Runtime.Budget.Memory)/16, 32<<20) }

// Batch is some messages, or none if there have been none for a while.
type Batch struct {
	Name     string
	Messages []reader.Message
	// Hooks store the offsets in the run that stores the messages.
	Hooks catalog.Hooks
	// Topic and Extent are empty for the lines of a pipe.
	Topic  string
	Extent kafka.Extent
	// Next has the offset at which each partition goes on after this batch, as far as this process has read it.
	Next map[int32]int64
	// Last is set if the stream ends with this batch.
	Last bool
}

// Input makes the batch an input's only file.
func (b Batch) Input(in config.Input) (config.Input, map[string]reader.Source) {
	read := func(_ context.Context, emit func([]reader.Message) error) error { return emit(b.Messages) }
	in.Files = []string{b.Name}
	return in, map[string]reader.Source{b.Name: formats.FromMessages(b.Name, read)}
}

// Job is what is done with a stream.
type Job struct {
	// Add takes a batch that has messages. If the stream has a database, Add must store the batch in one run, with
	// the batch's Hooks.
	Add func(ctx context.Context, b Batch) (*catalog.Report, error)
	// Added gets the report of each Add that has succeeded.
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
