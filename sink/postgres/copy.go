package postgres

import (
	"bytes"
	"context"
	"io"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

// copier fills a table through a binary COPY on each of some connections. Whichever is free takes the next batch.
type copier struct {
	types []batcher.Type
	// finish runs once all the rows are in.
	finish func(context.Context) error

	// queue carries encoded batches to the connections, and spare carries their buffers back.
	queue, spare chan []byte
	closeQueue   func()

	copies *errgroup.Group
	// ctx ends when a COPY fails, or cancel is called.
	ctx    context.Context
	cancel context.CancelFunc
}

// startCopy runs a COPY statement on each connection, until Finish or abort.
func startCopy(
	ctx context.Context, d *sink.Definition, statement string, connections []*connection,
	finish func(context.Context) error,
) *copier {
	c := &copier{
		finish: finish,
		queue:  make(chan []byte, len(connections)),
		// There is room for every buffer that can be in the queue, being sent or being queued.
		spare: make(chan []byte, 2*len(connections)+1),
	}
	for _, column := range d.Columns {
		c.types = append(c.types, column.Type)
	}
	c.closeQueue = sync.OnceFunc(func() { close(c.queue) })
	ctx, c.cancel = context.WithCancel(ctx)
	c.copies, c.ctx = errgroup.WithContext(ctx)

	for _, conn := range connections {
		c.copies.Go(func() error {
			data := io.MultiReader(strings.NewReader(copyHeader), &queueReader{copier: c})
			_, err := conn.pg.CopyFrom(c.ctx, data, statement)
			return explain(c.ctx, err)
		})
	}
	return c
}

func (c *copier) Encode(b *batcher.Batch) { b.Encoded = appendRows(b.Encoded, b.Rows, c.types) }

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

func (c *copier) Finish(ctx context.Context) error {
	c.closeQueue()
	if err := c.copies.Wait(); err != nil {
		return err
	}
	return c.finish(ctx)
}

// abort returns once the connections are no longer in use.
func (c *copier) abort() {
	c.cancel()
	_ = c.copies.Wait()
}

// queueReader gives one connection whole batches from a copier's queue.
type queueReader struct {
	copier *copier
	// batch is the buffer in hand, and unread is the end of it.
	batch, unread []byte
}

func (r *queueReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if err := r.nextBatch(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// nextBatch gives back the buffer in hand, and waits for another.
func (r *queueReader) nextBatch() error {
	select {
	case r.copier.spare <- r.batch[:0]:
	default:
	}
	r.batch = nil

	select {
	case batch, more := <-r.copier.queue:
		if !more {
			return io.EOF
		}
		r.batch = batch
		r.unread = batch
		return nil
	case <-r.copier.ctx.Done():
		return context.Cause(r.copier.ctx)
	}
}

func (tx *transaction) Append(ctx context.Context, table string, rows *batcher.Batch) error {
	if len(rows.Rows) == 0 {
		return nil
	}
	quoted := tx.conn.dialect.recordsPrefix() + quote.Name(table)
	storable, err := tx.conn.escapeRows(ctx, quoted, rows.Rows)
	if err != nil {
		return err
	}
	// The loader's own tables hold only integers, texts and bytes, which are encoded without knowing their types.
	types := make([]batcher.Type, rows.Rows[0].Width())
	data := appendRows([]byte(copyHeader), storable, types)
	_, err = tx.conn.pg.CopyFrom(ctx, bytes.NewReader(data), "COPY "+quoted+" FROM STDIN (FORMAT binary)")
	return explain(ctx, err)
}
