package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/tool/render"
)

// writer publishes each row as a message. Once Write has returned, every replica in sync has them.
type writer struct {
	topic  *Topic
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
	json, err := render.New(io.Discard, render.JSONL)
	if err != nil {
		return nil, err
	}
	client, err := t.newClient(
		kgo.DefaultProduceTopic(t.Name),
		kgo.AllowAutoTopicCreation(),
		kgo.ProducerBatchMaxBytes(int32(t.maxMessage)),
		kgo.MetadataMinAge(250*time.Millisecond),
		kgo.RecordDeliveryTimeout(3*requestTimeout),
		kgo.AllowIdempotentProduceCancellation(),
	)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, client.Close)
	return &writer{topic: t, ctx: ctx, client: client, json: json, key: key, lines: lines}, nil
}

func (w *writer) Encode(b *batcher.Batch) { w.json.Encode(b) }

func (w *writer) Write(b *batcher.Batch) error {
	parts, err := w.locateKey(b)
	if err != nil {
		return err
	}
	records := w.toRecords(b, parts)

	if w.sent == 0 {
		if isPathMissing(parts, records) {
			return fault.Usage("--key: none of the first records has %q", w.key[0])
		}
		// This shows at once that a broker is not there, and not only when delivery times out.
		if err := w.client.Ping(w.ctx); err != nil {
			return w.topic.describeError(w.ctx, err)
		}
	}
	return w.publish(records)
}

func (w *writer) locateKey(b *batcher.Batch) ([]keyPart, error) {
	parts := make([]keyPart, len(w.key))
	for i, name := range w.key {
		parts[i] = locateKeyPart(b.Schema, name)
		if parts[i].place != nil || len(b.Rows) == 0 {
			continue
		}
		// Where each record names its own columns, as in JSON, a later batch may lack one.
		if !b.Schema.Open || w.sent == 0 {
			return nil, fault.Usage("--key: %w", columns.NoColumn(name, b.Schema.Names))
		}
	}
	return parts, nil
}

func (w *writer) toRecords(b *batcher.Batch, key []keyPart) []*kgo.Record {
	if len(b.Encoded) == 0 {
		w.Encode(b)
	}
	// The client may hold a record after an error, when the batch has been released.
	rest := bytes.Clone(b.Encoded)

	records := make([]*kgo.Record, len(b.Rows))
	for i, row := range b.Rows {
		var value []byte
		value, rest, _ = bytes.Cut(rest, []byte("\n"))
		if w.lines && len(b.Schema.Names) == 1 {
			value = row.Value(0).AppendText([]byte{}) // A nil value would be a tombstone, not an empty line.
		}
		records[i] = &kgo.Record{Key: keyOf(row, key), Value: value}
	}
	return records
}

// isPathMissing reports whether the key is a path into JSON that none of the records has, which is likely a typo.
func isPathMissing(key []keyPart, records []*kgo.Record) bool {
	if len(key) == 0 || len(key[0].path) == 0 || len(records) == 0 {
		return false
	}
	return !slices.ContainsFunc(records, func(r *kgo.Record) bool { return r.Key != nil })
}

func (w *writer) publish(records []*kgo.Record) error {
	results := w.client.ProduceSync(w.ctx, records...)
	for _, result := range results {
		if result.Err == nil {
			w.sent++
		}
	}
	for _, result := range results {
		if result.Err != nil {
			return fmt.Errorf("%w (%d messages were published)", w.describeFailure(result), w.sent)
		}
	}
	return nil
}

// batchOverhead is more than a batch of one message adds to its key and value.
const batchOverhead = 128

// describeFailure tells our own limit on a message's size from the broker's, since the client has one error for both.
func (w *writer) describeFailure(result kgo.ProduceResult) error {
	if !errors.Is(result.Err, kerr.MessageTooLarge) {
		return w.topic.describeError(w.ctx, result.Err)
	}
	size := len(result.Record.Key) + len(result.Record.Value)
	limit := humanize.Comma(int64(w.topic.maxMessage))
	if size+batchOverhead > w.topic.maxMessage {
		const format = "%s: a message of %s bytes does not fit the limit of %s: " +
			"raise --kafka-max-message, and the topic's max.message.bytes if that is lower"
		return fmt.Errorf(format, w.topic.URL, humanize.Comma(int64(size)), limit)
	}
	const format = "%s: the broker takes less than --kafka-max-message, which is %s bytes: " +
		"raise the topic's max.message.bytes, or lower the flag to it"
	return fmt.Errorf(format, w.topic.URL, limit)
}

func (w *writer) Close() (string, error) {
	return "published " + english.Plural(w.sent, "message", ""), nil
}
