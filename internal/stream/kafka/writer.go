package kafka

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/tool/render"
)

// writer publishes each row as a message. Once Write has returned, every replica in sync has them.
type writer struct {
	*Topic
	ctx    context.Context
	client *kgo.Client
	json   render.Writer
	key    []string
	lines  bool
	sent   int
}

// Writer returns a writer of JSON objects or, with lines, of each row's only value. It lasts
// until ctx ends. A message's key is the text of the key's columns, with a tab between them.
func (t *Topic) Writer(ctx context.Context, key []string, lines bool) (render.Writer, error) {
	client, err := t.client(kgo.DefaultProduceTopic(t.Name), kgo.AllowAutoTopicCreation(), kgo.MetadataMinAge(250*time.Millisecond),
		kgo.RecordDeliveryTimeout(3*patience), kgo.AllowIdempotentProduceCancellation())
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, client.Close)
	json, err := render.New(io.Discard, render.JSONL)
	return &writer{Topic: t, ctx: ctx, client: client, json: json, key: key, lines: lines}, err
}

func (w *writer) Encode(b *batcher.Batch) { w.json.Encode(b) }

func (w *writer) Write(b *batcher.Batch) error {
	parts := make([]keyPart, len(w.key))
	for i, name := range w.key {
		if parts[i] = locate(b.Schema, name); parts[i].place == nil && len(b.Rows) > 0 && (!b.Schema.Open || w.sent == 0) {
			return fault.Usage("--key: %w", columns.NoColumn(name, b.Schema.Names))
		}
	}
	if len(b.Encoded) == 0 {
		w.Encode(b)
	}
	records, rest := make([]*kgo.Record, len(b.Rows)), bytes.Clone(b.Encoded) // the client may hold a record after an error
	for i, row := range b.Rows {
		records[i] = &kgo.Record{Key: keyOf(row, parts)}
		if records[i].Value, rest, _ = bytes.Cut(rest, []byte("\n")); w.lines && len(b.Schema.Names) == 1 {
			records[i].Value = row.Value(0).AppendText([]byte{})
		}
	}
	if w.sent == 0 && len(w.key) > 0 && len(records) > 0 && !slices.ContainsFunc(records, func(r *kgo.Record) bool { return r.Key != nil }) && len(parts[0].path) > 0 {
		return fault.Usage("--key: none of the first records has %q", w.key[0])
	}
	if w.sent == 0 { // a broker that is not there shows at once, and not after the time for delivery
		if err := w.client.Ping(w.ctx); err != nil {
			return w.explain(w.ctx, err)
		}
	}
	var failure error
	for _, result := range w.client.ProduceSync(w.ctx, records...) {
		if result.Err == nil {
			w.sent++
		} else if failure == nil {
			failure = result.Err
		}
	}
	if failure != nil {
		return fmt.Errorf("%w (%d messages were published)", w.explain(w.ctx, failure), w.sent)
	}
	return nil
}

func (w *writer) Close() (string, error) {
	return "published " + english.Plural(w.sent, "message", ""), nil
}
