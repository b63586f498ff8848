package diff

import (
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/sink"
)

// Check is a stage that runs after types are settled. It can turn down the row that a line would make, and the line
// is then a reject.
type Check struct {
	// Refuse returns why the row cannot be had, or "". An error fails the run. Several goroutines call it.
	Refuse func(c *Candidate) (reason string, err error)
	// Reads lists the columns whose stored values it asks for.
	Reads []int
	// UsesDatabase is set if it needs the transaction's connection, and so must not run on a worker or during a scan.
	UsesDatabase bool
}

// Candidate is the row that a line would make. It is valid only during the call.
type Candidate struct {
	Line batcher.Row
	// Values has one for each of the table's columns, from this line and the good ones before it.
	Values []batcher.Value
	// Earlier counts the good lines before it that have its key.
	Earlier int64

	// stored is the table's row with this key, or nil, and id the id that the key asks for.
	stored  batcher.Row
	id      int64
	drafter *drafter
}

// IsStored reports whether the table has a row with this key.
func (c *Candidate) IsStored() bool { return c.stored != nil }

// Stored returns that row's value in one of the columns that the check Reads. With no such row, it is NULL.
func (c *Candidate) Stored(column int) batcher.Value {
	at := slices.Index(c.drafter.read.columns, column)
	if c.stored == nil || at < 0 {
		return batcher.Value{Kind: batcher.Null}
	}
	return c.stored.Value(at)
}

// IsUnchanged reports whether the table has this very row.
func (c *Candidate) IsUnchanged() bool {
	return c.stored != nil && c.drafter.isUnchanged(c.Values, c.stored)
}

// Change returns the insert or update that would store the row. Its values are added to rows.
func (c *Candidate) Change(rows *batcher.Batch) sink.Change {
	draft := c.drafter.draft(c)
	return draft.Change(rows).Change
}

// allChecks returns the checks that follow from the plan, and then the job's own.
func (job *Job) allChecks() []Check {
	var checks []Check
	if job.Plan.Intent.Mode == config.Append && job.Plan.Strategy.Keyed {
		checks = append(checks, Check{Refuse: refuseKnownKey})
	}
	return append(checks, job.Checks...)
}

// refuseKnownKey keeps an append from replacing a row.
func refuseKnownKey(c *Candidate) (string, error) {
	if c.IsStored() || c.Earlier > 0 {
		return "its key is in the table already, and --mode append only adds rows", nil
	}
	return "", nil
}
