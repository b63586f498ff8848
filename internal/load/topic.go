package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/stream"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
)

// A topic's batch is a run whose rows are messages. Where batches end is chance, so that must decide
// neither a key nor a type. And no message may fail its batch, which would come again for ever.

const partitionColumn = "_partition"

// RunBatch runs the job on a batch of its topic.
func RunBatch(ctx context.Context, job Job, b stream.Batch) (*catalog.Report, error) {
	job.Input, job.Sources = b.Input(job.Input)
	job.Hooks = b.Hooks
	return Run(ctx, job)
}

// CheckTopic finds what is wrong with a topic's job before anything is read, and returns the name of its table.
func CheckTopic(job Job) (table string, err error) {
	if _, err := Explain(job); err != nil {
		return "", err
	}
	return catalog.TableName(job.Table, job.Files[0])
}

func (r *run) checkTopicJob() error {
	switch {
	case r.Mode == config.Sync || r.Mode == config.Replace:
		return fault.Usage("--mode %s needs all of the rows at once, and a topic has no end (use merge or append)", r.Mode)
	case r.DryRun:
		return fault.Usage("a topic has no dry run (loader print shows its messages)")
	}
	return nil
}

// prepareTopic checks what no message can put right.
func (r *run) prepareTopic() error {
	switch {
	case r.Before == nil:
		return fault.Usage("a topic is loaded by the loader command, which keeps its offsets")
	case r.stored == nil && len(r.declaredNames()) == 0:
		return fault.Usage("a topic needs declared types or an existing table (make table %s, or give its columns with --column NAME:TYPE)", r.result.Table)
	case r.stored != nil && r.ours():
		r.memory.Stamps.Partition = partitionColumn
	}
	return nil
}

// topicKey settles a key that nobody named, before any message is seen.
func (r *run) topicKey() ([]string, catalog.KeySource, error) {
	switch {
	case r.Mode == config.Append:
	case r.stored == nil && slices.Contains(r.declaredNames(), columns.DefaultKey):
		return []string{columns.DefaultKey}, catalog.KeyDefault, nil
	case r.stored != nil && len(r.stored.Keys) > 0:
		for _, key := range r.stored.Keys {
			if !slices.ContainsFunc(key, func(position int) bool { return r.stored.Columns[position].Default != "" }) {
				return r.stored.Names(key), catalog.KeyOfTable, nil
			}
		}
		return nil, "", fault.Usage("the database can fill in the key of table %s itself (use --key %s if the messages have it, and --mode append if not)",
			r.result.Table, columns.Quoted(r.stored.Names(r.stored.Keys[0])))
	}
	return nil, "", nil
}

func (r *run) declaredNames() (names []string) {
	for _, d := range r.pipe.Rules.Declared {
		names = append(names, d.Name)
	}
	return names
}

// bindTopic gives the batch the key's fields and the declared ones, whether or not its messages have them.
func (r *run) bindTopic(options columns.Options, l *layout) error {
	options.Refuse = r.refuse
	r.binder = columns.NewBinder(options)
	if err := r.binder.Expect(slices.Concat(l.keyNames, r.declaredNames())); err != nil || r.ours() || l.keyNames == nil {
		return err
	}
	var key []int
	for _, part := range r.layout.Load().key {
		key = append(key, r.layout.Load().known[max(part.field, 0)].position)
	}
	if r.stored.KeyOn(key) == nil {
		return fault.Usage("table %s has no unique index on %s, so each batch would have to scan it (add one)", r.result.Table, columns.Quoted(l.keyNames))
	}
	if !r.empty && !change.CanProbe(r.tx, r.stored, key) {
		r.result.Notes = append(r.result.Notes, "on SQLite a batch looks this table's key up as it is spelt, so the same time or value in another spelling makes another row")
	}
	return nil
}

// refuse turns down a key of a message that would fail a file.
func (r *run) refuse(f columns.Field, fields []columns.Field) error {
	table := r.stored
	if table == nil {
		table = new(sink.Table)
	}
	switch position := table.Index(f.Name); {
	case position >= 0 && table.Columns[position].Generated:
		return fmt.Errorf("column %s is generated, so it cannot be loaded (leave it out with --drop %[1]s)", f.Name)
	case position >= 0:
	case !r.ours():
		return fmt.Errorf("table %s has no column %s (add it, or leave it out with --drop %[2]s)", r.result.Table, f.Name)
	case len(table.Columns)+len(fields) >= reader.MaxColumns:
		return fmt.Errorf("has the key %q, and the table has no room for another column", f.Header)
	}
	return nil
}

// createThenUpdate spares a topic the bulk path, on which a row that the database refuses fails the run.
func (p *plan) createThenUpdate(ctx context.Context, byKey *engine.Sorted) error {
	bulk, err := p.tx.Create(ctx, p.table, 1)
	if err == nil {
		err = bulk.Finish(ctx, func(func(*batcher.Batch) error) error { return nil })
	}
	if err == nil {
		p.stored, err = p.tx.Describe(ctx)
	}
	if p.result.Created, p.altered = true, nil; err != nil {
		return err
	}
	return p.update(ctx, byKey)
}
