package load

import (
	"context"
	"slices"
	"strings"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/sink"
)

// checkJob finds what is wrong with the job before it waits for the database, or creates one.
func (r *run) checkJob() (err error) {
	if r.pipe, err = pipeline.New(r.graph, r.Runtime, r.Spec, pipeline.Options{Typed: true}); err != nil {
		return err
	}
	if r.result.Table, err = catalog.TableName(r.Table, r.Files[0]); err != nil || !r.pipe.IsTopic() {
		return err
	}
	return r.checkTopicJob()
}

// prepare reads the table's definition, now that nobody else can load it, and sets up the stages.
func (r *run) prepare(ctx context.Context, tx sink.Tx, memory *catalog.Memory) (err error) {
	r.tx, r.memory, r.empty = tx, memory, true
	r.views.Tx, r.views.Memory = tx, memory
	if r.stored, err = tx.Describe(ctx); err != nil {
		return err
	}
	if r.stored != nil {
		hasRows, err := tx.Exceeds(ctx, 0)
		if r.empty = !hasRows; err != nil {
			return err
		}
	}
	if err := r.recognise(); err != nil {
		return err
	}
	if r.pipe.IsTopic() {
		if err := r.prepareTopic(); err != nil {
			return err
		}
	}
	first, err := r.firstLayout()
	if err != nil {
		return err
	}
	r.layout.Store(first)

	// Only a run that may have no key needs its files' digests, to append each content once.
	r.pipe.Reader.Want(r.keyPaths(first), first.keyNames == nil && !r.pipe.IsTopic() && r.Mode != config.Merge && r.Mode != config.Sync)
	r.Progress.reader.Store(r.pipe.Reader)
	files := r.pipe.Reader.Files()
	r.tallies, r.profiler = make([]tally, len(files)), columns.NewProfiler(r.pipe.Rules, len(files))
	options := columns.Options{
		Files: files, Existing: r.userColumns(), Headers: memory.Headers, Drop: r.Drop, Grown: r.growLayout,
		Reserved: slices.Concat(tx.Traits().Reserved, r.stampNames()), Stamps: r.storedStamps(),
	}
	if r.pipe.IsTopic() {
		return r.bindTopic(options, first)
	}
	r.binder = columns.NewBinder(options)
	return nil
}

// recognise decides whether the table is the loader's own. What is remembered of one that was dropped does not apply.
func (r *run) recognise() error {
	t, m := r.stored, r.memory
	if t != nil && m.Stamps != nil {
		missing := func(name string) bool { return t.Index(name) < 0 }
		if slices.ContainsFunc(slices.Concat(r.stampNames(), m.Key), missing) || !slices.Equal(t.Names(t.Locator), []string{m.Stamps.ID}) {
			m.Reset()
		}
	}
	if t != nil {
		return nil
	}
	m.Reset()
	m.Stamps = &catalog.Stamps{ID: "_id", Line: "_line", Run: "_run"}
	if r.pipe.IsTopic() {
		m.Stamps.Partition, m.Stamps.Line = partitionColumn, "_offset"
	}
	for name, given := range map[*string]string{&m.Stamps.ID: r.IDColumn, &m.Stamps.Line: r.LineColumn, &m.Stamps.Run: r.RunColumn} {
		if given != "" {
			*name = given
		}
	}
	names := r.stampNames()
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) ||
		slices.ContainsFunc(names, func(name string) bool { return len(name) > columns.MaxName || name != strings.ToLower(name) }) {
		return fault.Usage("--id-column, --line-column and --run-column must be three different names, in lower case and of at most %d bytes", columns.MaxName)
	}
	return nil
}

// ours reports whether the loader created the table, or is about to. Any other table is never altered.
func (r *run) ours() bool { return r.memory.Stamps != nil }

func (r *run) stampNames() []string { return r.memory.Stamps.Names() }

func (r *run) storedStamps() []string {
	if r.stored == nil {
		return nil
	}
	return r.stampNames()
}

// userColumns lists the columns that a file may fill.
func (r *run) userColumns() (names []string) {
	if r.stored != nil {
		for _, c := range r.stored.Columns {
			if !c.Hidden && !slices.Contains(r.stampNames(), c.Name) {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

// keyPaths lists the key's names, any of which may be a dotted path into nested JSON.
func (r *run) keyPaths(first *layout) (paths []string) {
	for header, column := range r.memory.Headers {
		if slices.Contains(r.memory.Key, column) {
			paths = append(paths, header)
		}
	}
	paths = slices.Concat(paths, r.Key, first.keyNames)
	slices.Sort(paths)
	return slices.Compact(paths)
}
