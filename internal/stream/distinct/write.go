package distinct

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sql"
)

// Store merges an input's events into the stored sketches, as one run. There is a report however it ends.
func Store(ctx context.Context, job Job) (*catalog.Report, error) {
	report, err := store(ctx, job, nil)
	if mixed, ok := errors.AsType[*someCounted](err); ok {
		job.Files = mixed.others
		report, err = store(ctx, job, nil)
		report.Notes = append(report.Notes, mixed.note)
	}
	return report, err
}

type storing struct {
	*tally
	report *catalog.Report
}

func store(ctx context.Context, job Job, clocks clocks) (*catalog.Report, error) {
	report := catalog.NewReport(catalog.ModeDistinct)
	report.Table, report.Job = job.Table, job.Name
	t, err := newTally(job, clocks)
	if err != nil {
		return report, report.Stop(err)
	}
	defer t.close()
	if t.pipe.IsTopic() { // before the lock, so that the readers of a topic count side by side
		if err := t.read(ctx); err != nil {
			return report, report.Stop(err)
		}
	}
	attempt := catalog.Attempt{DB: job.DB, Run: report.Run, KeepRuns: job.KeepRuns, Hooks: job.Hooks, Work: storing{t, report}.work}
	return report, attempt.Do(ctx)
}

func (s storing) work(ctx context.Context, tx sink.Tx, memory *catalog.TableMetadata) error {
	if err := s.prepare(ctx, tx, memory); err != nil {
		return err
	}
	if err := s.read(ctx); err != nil {
		return err
	}
	s.describe(s.report.Run)
	if err := s.skipRepeats(ctx, tx); err != nil {
		return err
	}
	if err := s.report.TakeNumber(ctx, tx); err != nil || s.report.Status == catalog.Skipped {
		return err
	}
	for _, f := range s.digested() {
		if err := catalog.RecordAppend(ctx, tx, f, s.report.Number); err != nil {
			return err
		}
	}
	if err := s.merge(ctx, tx, memory); err != nil {
		return err
	}
	s.report.Stages, s.report.SpilledBytes = catalog.StagesOf(s.graph.Totals()), s.graph.Spilled()
	return s.report.SaveRejects(ctx, tx, s.pipe, s.report.Rejected, s.Samples)
}

// prepare makes sure that the stored sketches are of the job's kind. If their view has been dropped, they start afresh.
func (s storing) prepare(ctx context.Context, tx sink.Tx, memory *catalog.TableMetadata) error {
	want := catalog.Windows{Field: s.Field, Time: s.Time, Every: s.every.String(), Algo: string(s.kind.Algo), Precision: s.kind.Precision}
	found, err := sink.FindRelation(ctx, tx, tx.Name())
	switch have := memory.Windows; {
	case errors.Is(err, sink.ErrNoTable):
		memory.Reset()
		memory.Windows, s.report.Created = &want, true
		if err := s.start(ctx, tx); err != nil {
			return err
		}
		return create(ctx, tx, s.every)
	case err != nil:
		return err
	case have == nil || !found.IsView:
		return fault.Usage("%s exists, and holds no distinct counts (choose another name with --table)", tx.Name())
	case have.Field != want.Field || have.Time != want.Time || have.Every != want.Every || have.Algo != want.Algo || have.Precision != want.Precision:
		settings := fmt.Sprintf("--field %s --time %s --every %s --algo %s --precision %d", have.Field, have.Time, have.Every, have.Algo, have.Precision)
		return fault.Usage("the sketches of %s merge only with others of %s (use those or another --table, or drop the view to start afresh)", tx.Name(), strings.TrimSuffix(settings, " --precision 0"))
	}
	return nil
}

// start checks a topic's first batch. For files, it forgets how far a dropped view of this name had got in its topics.
func (s storing) start(ctx context.Context, tx sink.Tx) error {
	switch {
	case !s.pipe.IsTopic():
		return catalog.ForgetOffsets(ctx, tx)
	case s.Force:
		return nil
	}
	return s.pipe.CheckFirstBatch()
}

func create(ctx context.Context, tx sink.Tx, every Period) error {
	view := fmt.Sprintf("CREATE VIEW %s AS %s WHERE table_name = %s AND every = '%s'",
		tx.Quoted(), sql.Query(string(tx.Traits().Dialect), "view of windows"), literal(tx, tx.Name()), every)
	if err := tx.Query(ctx, view, nil, nil); err != nil {
		return err
	}
	if _, err := sink.Named(ctx, tx, "forget windows", shelf{table: tx.Name()}.args()[0]); err != nil {
		return err
	}
	return catalog.ForgetAppends(ctx, tx)
}

// literal quotes a text for a view, which can have no parameters.
func literal(q sink.Querier, text string) string {
	text = strings.ReplaceAll(text, "'", "''")
	if q.Traits().Dialect == sink.Postgres { // this form means the same under any setting
		return "E'" + strings.ReplaceAll(text, `\`, `\\`) + "'"
	}
	return "'" + text + "'"
}

func (s storing) merge(ctx context.Context, tx sink.Tx, memory *catalog.TableMetadata) error {
	var rollers []*roller
	unsent := int64(changed)
	for _, tier := range (shelf{tx, tx.Name(), s.every, s.kind}).tiers() {
		state := unsent
		rollers, unsent = append(rollers, &roller{every: tier.every, kind: s.kind, done: func(c *counter) error { return tier.add(ctx, c, state) }}), sent
	}
	err := s.windows(ctx, true, func(windows []Window) error {
		for _, w := range windows {
			if s.pipe.IsTopic() && w.end <= closedIn(memory) {
				w.Late = w.Events
				noteLate(s.report.Run, w, "and were added to it")
			}
			for _, r := range rollers {
				if err := r.add(w); err != nil {
					return err
				}
			}
		}
		return nil
	})
	for i := 0; i < len(rollers) && err == nil; i++ {
		err = rollers[i].flush()
	}
	return err
}
