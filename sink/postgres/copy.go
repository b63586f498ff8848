package postgres

import (
	"bytes"
	"context"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// copier fills a table through a binary COPY on each of some connections. Whichever is free takes the next batch.
type copier struct {
	types []batcher.Type
	// finish runs once all the rows are in.
	finish func(context.Context) error

	queue, spare chan []byte
	ctx          context.Context
	copies       *errgroup.Group
	end          func()
}

// startCopy runs the statement on the connections. The transaction's Close stops it.
func (tx *transaction) startCopy(ctx context.Context, t *sink.Table, statement string, connections ...*connection) *copier {
	c := &copier{queue: make(chan []byte, len(connections)), spare: make(chan []byte, 2*len(connections)+1)}
	for _, column := range t.Columns {
		c.types = append(c.types, column.Type)
	}
	ctx, cancel := context.WithCancel(ctx)
	c.copies, c.ctx = errgroup.WithContext(ctx)
	c.end = sync.OnceFunc(func() { close(c.queue) })
	tx.abort = func() {
		cancel()
		_ = c.copies.Wait()
	}
	for _, conn := range connections {
		c.copies.Go(func() error {
			_, err := conn.CopyFrom(c.ctx, io.MultiReader(bytes.NewReader([]byte(copyHeader)), &queueReader{copier: c}), statement)
			return explain(c.ctx, err)
		})
	}
	return c
}

// queueReader reads whole batches from the queue.
type queueReader struct {
	*copier
	batch, unread []byte
}

func (r *queueReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		select {
		case r.spare <- r.batch[:0]:
		default:
		}
		var more bool
		select {
		case r.batch, more = <-r.queue:
		case <-r.ctx.Done():
			return 0, context.Cause(r.ctx)
		}
		if r.unread = r.batch; !more {
			return 0, io.EOF
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (c *copier) Encode(b *batcher.Batch) {
	values := make([]batcher.Value, len(c.types))
	for _, row := range b.Rows {
		b.Encoded = appendRow(b.Encoded, row.AppendValues(values[:0], len(values)), c.types)
	}
}

// Write takes the batch's buffer, and gives it a used one in return.
func (c *copier) Write(_ context.Context, b *batcher.Batch) error {
	select {
	case c.queue <- b.Encoded:
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
	select {
	case b.Encoded = <-c.spare:
	default:
		b.Encoded = nil
	}
	return nil
}

func (*copier) WantsKeys() bool { return false }

func (c *copier) Finish(ctx context.Context, _ func(func(*batcher.Batch) error) error) error {
	c.end()
	if err := c.copies.Wait(); err != nil {
		return err
	}
	return c.finish(ctx)
}
