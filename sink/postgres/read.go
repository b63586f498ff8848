package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

func (tx *transaction) size(ctx context.Context) (pages, rows int64, err error) {
	found, err := sink.Named(ctx, tx, "size", batcher.TextValue(tx.Quoted()))
	if err != nil {
		return 0, 0, err
	}
	return found[0].Value(0).Int(), found[0].Value(1).Int(), nil
}

func (tx *transaction) Exceeds(ctx context.Context, n int64) (bool, error) {
	if n > 0 {
		_, rows, err := tx.size(ctx)
		return rows > n, err
	}
	found, err := sink.Rows(ctx, tx, "SELECT 1 FROM "+tx.Quoted()+" LIMIT 1")
	return len(found) > 0, err
}

const helperTimeout = 3 * time.Second

// minPartPages is about what a backend reads in the time that it takes to start one.
const minPartPages = 500

// Scan splits the table by page, among connections that share one snapshot.
func (tx *transaction) Scan(ctx context.Context, t *sink.Table, want []int, parts int) ([]sink.Feed, error) {
	statement := fmt.Sprintf("SELECT %s FROM %s t", selection(t, want), tx.Quoted())
	pages, _, err := tx.size(ctx)
	if err != nil {
		return nil, err
	}
	helpers, err := tx.snapshotReaders(ctx, min(parts, int(pages/minPartPages)))
	if err != nil || len(helpers) < 2 {
		return []sink.Feed{tx.copyOut(statement, kinds(t, want))}, err
	}
	feeds := make([]sink.Feed, len(helpers))
	for i, helper := range helpers {
		bounds := fmt.Sprintf(" WHERE t.ctid >= '(%d,0)'", pages*int64(i)/int64(len(helpers)))
		if i < len(helpers)-1 {
			bounds += fmt.Sprintf(" AND t.ctid < '(%d,0)'", pages*int64(i+1)/int64(len(helpers)))
		}
		feeds[i] = func(ctx context.Context, emit func(*batcher.Batch) error) error {
			defer helper.close() // its lock would block a schema change
			return helper.copyOut(statement+bounds, kinds(t, want))(ctx, emit)
		}
	}
	return feeds, nil
}

// snapshotReaders opens up to n connections, or none if fewer than two can be had:
// a role may have a connection limit. They never wait for the table's lock,
// because whoever is ahead of them in its queue may be waiting for us.
func (tx *transaction) snapshotReaders(ctx context.Context, n int) ([]*connection, error) {
	if n < 2 {
		return nil, nil
	}
	snapshot, err := sink.Rows(ctx, tx, "SELECT pg_export_snapshot()")
	if err != nil {
		return nil, err
	}
	helpers := tx.openHelpers(ctx, n, fmt.Sprintf(
		"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT '%s'; LOCK %s IN ACCESS SHARE MODE NOWAIT; SET LOCAL enable_seqscan = off",
		snapshot[0].Value(0), tx.Quoted()))
	if len(helpers) == 1 {
		helpers[0].close()
		return nil, nil
	}
	return helpers, nil
}

// openHelpers opens as many of n more connections as the server allows within a few seconds.
func (tx *transaction) openHelpers(ctx context.Context, n int, begin string) (helpers []*connection) {
	ctx, cancel := context.WithTimeout(ctx, helperTimeout)
	defer cancel()
	for range n {
		helper, err := tx.db.connect(ctx, begin)
		if err != nil {
			break
		}
		helpers = append(helpers, helper)
	}
	tx.helpers = append(tx.helpers, helpers...)
	return helpers
}

func (c *connection) copyOut(statement string, kinds []batcher.Kind) sink.Feed {
	return func(ctx context.Context, emit func(*batcher.Batch) error) error {
		rows := &copyReader{kinds: kinds, limit: c.batchBytes, batch: batcher.New(nil), emit: emit}
		if _, err := c.CopyTo(ctx, rows, "COPY ("+statement+") TO STDOUT (FORMAT binary)"); err != nil {
			if rows.err != nil {
				return rows.err
			}
			return explain(ctx, err)
		}
		return emit(rows.batch)
	}
}

// copyReader decodes binary COPY. The protocol promises one row a message, and CopyTo writes each on its own.
type copyReader struct {
	kinds []batcher.Kind
	limit int
	batch *batcher.Batch
	emit  func(*batcher.Batch) error
	err   error
}

func (r *copyReader) Write(message []byte) (int, error) {
	row := bytes.TrimPrefix(message, []byte(copyHeader))
	if len(row) <= len(copyTrailer) {
		return len(message), nil
	}
	if !r.add(row) {
		r.err = errors.New("the server sent a malformed row")
	} else if r.batch.Size() >= r.limit {
		r.err, r.batch = r.emit(r.batch), batcher.New(nil)
	}
	return len(message), r.err
}

// add copies the message once, as the row's source text, and makes its texts spans of that.
func (r *copyReader) add(row []byte) bool {
	r.batch.Begin(0, row, len(r.kinds))
	at := 2
	for i, kind := range r.kinds {
		if at+4 > len(row) {
			return false
		}
		length := int(int32(be.Uint32(row[at:])))
		switch at += 4; {
		case length < 0:
			r.batch.Span(i, batcher.Null, 0, 0)
			continue
		case at+length > len(row):
			return false
		case kind < batcher.Integer:
			r.batch.Span(i, kind, at, at+length)
		default:
			r.batch.Set(i, decodeBinary(kind, row[at:at+length]))
		}
		at += length
	}
	r.batch.End()
	return at == len(row)
}

func (tx *transaction) Find(ctx context.Context, t *sink.Table, by, want []int, keys []batcher.Row, lock bool) (*batcher.Batch, error) {
	a, out := arrays{tx: tx, rows: keys}, batcher.New(nil)
	if len(keys) == 0 {
		return out, nil
	}
	condition := a.matching(t, by, func(i int) int { return i })
	// A lateral subquery that cannot be flattened makes each key an index probe, whatever the statistics say.
	suffix := "OFFSET 0"
	if lock {
		suffix = "FOR NO KEY UPDATE"
	}
	statement := fmt.Sprintf("SELECT k.place, found.* FROM %s, LATERAL (SELECT %s FROM %s t WHERE %s %s) found",
		a.source(), selection(t, want), tx.Quoted(), condition, suffix)
	_, err := a.run(ctx, statement, kinds(t, want), out)
	return out, err
}

func (tx *transaction) Cascade(ctx context.Context, t *sink.Table, locators []batcher.Row) (reach sink.Reach, err error) {
	children, err := sink.Named(ctx, tx, "cascades", batcher.TextValue(tx.Quoted()))
	if err != nil || len(children) == 0 {
		return reach, err
	}
	a := arrays{tx: tx, rows: locators}
	condition := a.matching(t, t.Locator, func(i int) int { return i })
	located := fmt.Sprintf("SELECT k.place FROM %s JOIN %s t ON %s", a.source(), tx.Quoted(), condition)
	// The lock keeps out new children between this look and the delete.
	_, err = a.run(ctx, located+" FOR UPDATE OF t", nil, new(batcher.Batch))
	for i := 0; i < len(children) && err == nil; i++ {
		child, join, own := children[i].Value(0).String(), children[i].Value(1).String(), children[i].Value(2).Int() == 1
		if own {
			join += " AND " + quote.Distinct(t, "t", "child")
		}
		var found batcher.Batch
		_, err = a.run(ctx, fmt.Sprintf("%s WHERE EXISTS (SELECT FROM %s child WHERE %s)", located, child, join), nil, &found)
		for _, row := range found.Rows {
			if own {
				reach.Parents = append(reach.Parents, int(row.Line()))
			} else {
				reach.Table = child
			}
		}
	}
	return reach, err
}
