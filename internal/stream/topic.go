package stream

import (
	"context"
	"errors"
	"maps"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/platform/retry"
	"github.com/loader/loader/internal/stream/kafka"
	"github.com/loader/loader/sink"
)

// topicReader is the state of one Run.
type topicReader struct {
	stream Stream
	job    Job
	topic  *kafka.Topic
	// table is the stream's, named as the loader's records know it once the database has been reached.
	table string
	// next has the position of each partition after the batches that this process has applied.
	next map[int32]kafka.Position

	begun   bool // A batch has been applied.
	failing bool // A failure has been reported, and no batch has been applied since.
	backoff retry.Backoff
}

// Run reads the topic. If it is followed, the end of ctx is no error.
func (s Stream) Run(ctx context.Context, job Job) error {
	topic, err := kafka.New(s.URL, s.Runtime.Remote)
	if err != nil {
		return err
	}
	r := &topicReader{stream: s, job: job, topic: topic, table: s.Table, next: map[int32]kafka.Position{}}
	working, stop := s.batchContext(ctx)
	defer stop()

	for {
		err := r.consume(ctx, working)
		if err == nil || ctx.Err() != nil || !r.shouldRetry(err) {
			return err
		}
		// It is routine for another reader to take a partition over, so that needs no warning.
		if errors.Is(err, catalog.ErrOvertaken) && retry.Sleep(ctx, r.backoff.Next()) {
			continue
		}

		r.failing = true
		s.Meter.fail(err)
		s.Warn(fault.Redact(err.Error()) + " (trying again)")
		if retry.Sleep(ctx, r.backoff.Next()) {
			continue
		}

		if !s.Follow {
			return context.Cause(ctx)
		}
		return job.apply(working, r.newBatch(&kafka.Batch{Last: true}, kafka.Extent{}))
	}
}

// applyError is a failure of the job, and not of reading.
type applyError struct{ cause error }

func (e applyError) Error() string { return e.cause.Error() }
func (e applyError) Unwrap() error { return e.cause }

func (r *topicReader) shouldRetry(err error) bool {
	switch {
	case errors.Is(err, catalog.ErrOvertaken):
		return true
	case !r.stream.Follow:
		return false
	case r.stream.Patient:
		return true
	case !r.begun || fault.IsUsage(err):
		return false
	case errors.As(err, new(applyError)):
		// Without a database, nothing has rolled back the part of the batch that the job did.
		return r.stream.DB != nil && errors.Is(err, sink.ErrUnavailable)
	}
	return true
}

// consume applies batches until the last, or until anything fails. The one way to recover is to call it again, which
// starts afresh from the stored offsets.
func (r *topicReader) consume(ctx, working context.Context) error {
	options, err := r.consumerOptions(ctx)
	if err != nil {
		if r.stream.Follow && ctx.Err() != nil {
			return nil
		}
		return err
	}
	consumer, err := r.topic.Consume(ctx, options)
	if err != nil {
		return err
	}
	defer consumer.Close()

	for {
		fetched, err := consumer.Next(ctx)
		if err != nil {
			return err
		}
		b := r.newBatch(fetched, consumer.Extent())
		if err := r.apply(working, b, fetched); err != nil {
			return applyError{cause: err}
		}
		r.recordProgress(working, b, fetched)
		if b.Last {
			return nil
		}
	}
}

func (r *topicReader) consumerOptions(ctx context.Context) (kafka.Options, error) {
	options := kafka.Options{Streaming: r.stream.Streaming, BatchBytes: r.stream.batchBytes(), Note: r.stream.Warn}
	if r.stream.DB == nil {
		options.Group = ""
		options.Stored = func(context.Context) (map[int32]kafka.Position, error) { return maps.Clone(r.next), nil }
		return options, nil
	}

	group, err := r.prepareTable(ctx)
	if err != nil {
		return kafka.Options{}, err
	}
	options.Group = group
	options.Stored = r.storedPositions
	return options, nil
}

func (r *topicReader) newBatch(fetched *kafka.Batch, extent kafka.Extent) Batch {
	next := map[int32]int64{}
	for partition, position := range r.next {
		next[partition] = position.Next
	}
	for partition, move := range fetched.Moves {
		next[partition] = move.To.Next
	}

	hooks := catalog.Hooks{
		Before: func(ctx context.Context, table sink.Table, _ *catalog.Run) error {
			return r.advanceOffsets(ctx, table, fetched)
		},
		Retried: func(error) bool { return r.stream.Follow },
	}
	return Batch{
		Name:     r.stream.URL,
		Messages: fetched.Messages,
		Hooks:    hooks,
		Topic:    r.topic.Name,
		Extent:   extent,
		Next:     next,
		Last:     fetched.Last,
	}
}

func (r *topicReader) apply(ctx context.Context, b Batch, fetched *kafka.Batch) error {
	// A batch with no messages has no run in which to store its offsets.
	hasOffsets := len(fetched.Starts) > 0 || len(fetched.Moves) > 0
	if len(b.Messages) == 0 && hasOffsets && r.stream.DB != nil {
		err := catalog.AmendTable(ctx, r.stream.DB, r.table, func(table sink.Table) error {
			return r.advanceOffsets(ctx, table, fetched)
		})
		if err != nil {
			return err
		}
	}
	return r.job.apply(ctx, b)
}

// recordProgress is called after each batch that has been applied.
func (r *topicReader) recordProgress(ctx context.Context, b Batch, fetched *kafka.Batch) {
	maps.Copy(r.next, fetched.Starts)
	for partition, move := range fetched.Moves {
		r.next[partition] = move.To
	}
	if r.failing {
		r.stream.Warn(r.stream.URL + ": going on again")
	}
	r.begun = true
	r.failing = false
	r.backoff = retry.Backoff{}
	r.stream.Meter.addBatch(len(b.Messages), r.lag(ctx, b.Extent))
}
