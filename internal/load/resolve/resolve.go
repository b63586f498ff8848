// Package resolve is the first phase of a load. It matches the job with the table as it is, before any row is read.
//
// Two things are decided here, once. The Owner says whether the loader manages the table or it is the user's, and the
// Policy what follows from reading whole files or one batch of a stream. Later phases ask those what to do.
package resolve

import (
	"cmp"
	"slices"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/sink"
)

// Job is what the user has asked for.
type Job struct {
	Settings config.Target
	Rules    *columns.Rules
	// IsStream is set if the rows are one batch of a topic.
	IsStream bool
}

func (job Job) origin() origin {
	if job.IsStream {
		return stream{}
	}
	return files{}
}

// Check finds what is wrong with a job, whatever its table is like.
func Check(job Job) error { return job.origin().check(job.Settings) }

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
	// Metadata leaves out whatever belonged to an earlier table of this name.
	Metadata *catalog.TableMetadata

	Owner  Owner
	Policy Policy
	Key    Key
	// Expected are the fields that the run has, even if no row shows them.
	Expected []string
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
	}
	from := job.origin()
	t.Policy = from.policy()

	if err := t.chooseOwner(from.systemColumns()); err != nil {
		return nil, err
	}
	if err := from.prepare(t); err != nil {
		return nil, err
	}
	return t, nil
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
