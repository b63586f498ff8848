// Package resolve is the first phase of a load. It matches the job with the table as it is, before any row is read.
//
// Two things are decided here, once. The Owner says whether the loader manages the table or it is the user's, and the
// Policy what follows from reading whole files or one batch of a stream. Later phases ask those what to do.
package resolve

import (
	"cmp"
	"slices"
	"time"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/scope"
	"github.com/loader/loader/internal/pipeline/expr"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/sink"
)

// Job is what the user has asked for.
type Job struct {
	Settings config.Target
	Rules    *columns.Rules
	// IsStream is set if the rows are one batch of a topic.
	IsStream bool
	// Funcs can be called by the job's expressions, and Now is the run's time.
	Funcs expr.Funcs
	Now   time.Time
}

func (job Job) origin() origin {
	if job.IsStream {
		return stream{}
	}
	return files{}
}

// Check finds what is wrong with a job, whatever its table is like.
func Check(job Job) error {
	if err := job.origin().check(job.Settings); err != nil {
		return err
	}
	_, err := compile(job)
	return err
}

// Target is the table that a run loads, with the rules that hold for it.
type Target struct {
	Name     string
	Settings config.Target
	Rules    *columns.Rules
	Dialect  sink.Dialect

	Exists  bool
	HasRows bool
	// Stored is the table as it is. One that does not exist has no columns.
	Stored *sink.Definition
	// Metadata leaves out whatever belonged to an earlier table of this name. Its spellings are those of the scope.
	Metadata *catalog.TableMetadata

	Owner  Owner
	Policy Policy
	Key    Key
	// Expected are the fields that the run has, even if no row shows them.
	Expected []string

	Scope         scope.Scope
	RecordedScope catalog.Scope
	Expressions
	Now time.Time

	tableSpellings catalog.Spellings
}

// New checks the job against the table. It changes neither.
func New(job Job, found Found) (*Target, error) {
	t := &Target{
		Name:     found.Name,
		Settings: job.Settings,
		Rules:    job.Rules,
		Dialect:  found.Dialect,
		Exists:   found.Definition != nil,
		HasRows:  found.HasRows,
		Stored:   cmp.Or(found.Definition, new(sink.Definition)),
		Metadata: found.Metadata.Clone(),
		Scope:    job.Settings.Scope,
		Now:      job.Now,
	}
	var err error
	if t.Expressions, err = compile(job); err != nil {
		return nil, err
	}
	from := job.origin()
	t.Policy = from.policy()

	if err := t.chooseOwner(from.systemColumns()); err != nil {
		return nil, err
	}
	if err := from.prepare(t); err != nil {
		return nil, err
	}
	t.RecordedScope = t.Scope.Record(t.Stored)
	if err := t.checkScope(); err != nil {
		return nil, err
	}
	t.tableSpellings = t.Metadata.Spellings()
	t.Metadata.SetSpellingsOf(nil, t.Metadata.SpellingsOf(t.RecordedScope))
	return t, nil
}

// TableMetadata returns a later form of Metadata as the table's own, with the scope's spellings set apart.
func (t *Target) TableMetadata(learnt *catalog.TableMetadata) *catalog.TableMetadata {
	metadata := learnt.Clone()
	metadata.SetSpellingsOf(nil, t.tableSpellings)
	metadata.SetSpellingsOf(t.RecordedScope, learnt.Spellings())
	return metadata
}

// NeedsAllRows reports whether the run must see or count every stored row, and not only those of its files' keys.
func (t *Target) NeedsAllRows() bool { return t.DeletesMissing() || t.Settings.MaxUpdates.IsSet() }

// DeletesMissing reports whether the run is to delete or retire the stored rows that its files lack.
func (t *Target) DeletesMissing() bool {
	return t.Settings.Mode == config.Sync || t.Settings.Mode == config.Replace
}

// UserColumns lists the columns that a file may fill.
func (t *Target) UserColumns() []string {
	var names []string
	system := t.Metadata.System.Names()
	for _, c := range t.Stored.Columns {
		if !c.Hidden && !slices.Contains(system, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}
