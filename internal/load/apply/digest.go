package apply

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/stored"
	"github.com/loader/loader/sink"
)

// tableDigest sums up what a first load has left in a table, with whatever defaults and triggers have added.
type tableDigest struct {
	action engine.Action
	// loaded names the columns that the files had.
	loaded          []string
	ofAll, ofLoaded *change.Digest
}

func newTableDigest(job Job) *tableDigest {
	d := job.Plan.Definition
	t := new(tableDigest)
	for _, m := range job.Plan.Mappings {
		t.loaded = append(t.loaded, d.Columns[m.Column].Name)
	}
	wasLoaded := func(c batcher.Column) bool { return slices.Contains(t.loaded, c.Name) }
	t.ofAll = &change.Digest{Content: change.ContentOf(d.Columns, change.AllColumns)}
	t.ofLoaded = &change.Digest{Content: change.ContentOf(d.Columns, wasLoaded)}

	rows := stored.Scan(job.Graph, job.Table, d, sink.ScanOptions{Columns: d.All()})
	t.action = rows.Visit("digest", func(b *batcher.Batch) error {
		t.ofAll.Add(b)
		t.ofLoaded.Add(b)
		return nil
	})
	return t
}

func (t *tableDigest) run(ctx context.Context) (*catalog.FirstLoad, error) {
	if err := t.action.Run(ctx); err != nil {
		return nil, err
	}
	return &catalog.FirstLoad{Digest: t.ofAll.String(), Loaded: t.loaded, LoadedDigest: t.ofLoaded.String()}, nil
}
