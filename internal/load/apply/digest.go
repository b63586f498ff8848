package apply

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/digest"
	"github.com/loader/loader/internal/load/stored"
	"github.com/loader/loader/sink"
)

// tableDigest sums up what a first load has left in a table, with whatever defaults and triggers have added.
type tableDigest struct {
	job    Job
	action engine.Action
	// loaded names the columns that the files had.
	loaded          []string
	ofAll, ofLoaded *change.Digest
	// cache is made from the same scan.
	cache *digest.First
}

func newTableDigest(job Job) *tableDigest {
	d := job.Plan.Definition
	t := &tableDigest{job: job, cache: newFirstCache(job)}
	for _, m := range job.Plan.Mappings {
		t.loaded = append(t.loaded, d.Columns[m.Column].Name)
	}
	wasLoaded := func(c batcher.Column) bool { return slices.Contains(t.loaded, c.Name) }
	t.ofAll = &change.Digest{Content: change.ContentOf(d.Columns, change.AllColumns)}
	t.ofLoaded = &change.Digest{Content: change.ContentOf(d.Columns, wasLoaded)}

	rows := stored.Scan(job.Graph, job.Target.Scope.Of(job.Table), d, sink.ScanOptions{Columns: d.All()})
	t.action = rows.Map("digest", func(b *batcher.Batch) (*batcher.Batch, error) {
		t.ofAll.AddWithSubset(t.ofLoaded, b)
		return b, t.cache.Add(b)
	}).Drain()
	return t
}

// run returns the digest of a table to which the run has added so many rows. With it, undo empties the table.
// So if someone else has added rows meanwhile, it records each of the run's own in place of that, and returns nil.
func (t *tableDigest) run(ctx context.Context, added int64) (*catalog.FirstLoad, error) {
	if err := t.cache.Mark(ctx); err != nil {
		return nil, err
	}
	if err := t.action.Run(ctx); err != nil {
		return nil, err
	}
	if err := t.cache.Save(ctx, t.job.Tx); err != nil {
		return nil, err
	}
	if t.ofAll.Rows() != added && !t.job.Target.Dialect.Traits().OneWriter {
		return nil, t.recordOwnRows(ctx)
	}
	return &catalog.FirstLoad{Digest: t.ofAll.String(), Loaded: t.loaded, LoadedDigest: t.ofLoaded.String()}, nil
}

func (t *tableDigest) recordOwnRows(ctx context.Context) error {
	job, d := t.job, t.job.Plan.Definition
	// The scan needs the connection to its end, so the rows are held until it is free for the journal.
	unordered := func(dst []byte, _ batcher.Row) []byte { return dst }
	table := job.Target.Scope.Of(job.Table)
	own := stored.Scan(job.Graph, table, d, sink.ScanOptions{Columns: d.All(), OnlyWritten: true}).
		Sort("hold own rows", func(*batcher.Schema) engine.KeyFunc { return unordered })

	recorder := change.Recorder{Codec: job.Plan.Codec(), Journal: catalog.NewJournal(job.Tx, job.Run, job.Part)}
	return own.Rows().Each(ctx, "record own rows", func(b *batcher.Batch) error {
		return recorder.RecordInserts(ctx, d, b.Rows)
	})
}
