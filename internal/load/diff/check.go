package diff

import (
	"fmt"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// Check is a stage that runs after types are settled. It can turn down the row that a line would make, and the line
// is then a reject.
type Check struct {
	// NewJudge is called for each task.
	NewJudge func() Judge
	// Reads lists the columns whose stored values it asks for.
	Reads []int
	// UsesDatabase is set if it needs the transaction's connection, and so must not run on a worker or during a scan.
	UsesDatabase bool
	// isJobs is set if it is among the job's Checks, which a first comparison of the same lines has not had.
	isJobs bool
}

// Judge returns why a row cannot be had, or "". An error fails the run.
type Judge func(c *Candidate) (reason string, err error)

// Stateless returns a NewJudge for a judge that all tasks can share.
func Stateless(judge Judge) func() Judge { return func() Judge { return judge } }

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
	// recalled stands in for a stored row that has not been read, unless it is empty.
	recalled []batcher.Value
}

// IsStored reports whether the table has a row with this key.
func (c *Candidate) IsStored() bool { return c.stored != nil }

// Stored returns that row's value in one of the columns that the check Reads. With no such row, it is NULL.
func (c *Candidate) Stored(column int) batcher.Value {
	if len(c.recalled) > 0 {
		return c.recalled[column]
	}
	return c.drafter.read.value(c.stored, column)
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
		checks = append(checks, Check{NewJudge: Stateless(refuseKnownKey)})
	}
	if job.Plan.Scope != nil {
		checks = append(checks, Check{NewJudge: Stateless(job.refuseOtherScope)})
	}
	if job.Plan.Checks != nil {
		checks = append(checks, Check{NewJudge: job.newRuleJudge, Reads: job.Plan.Checks.Columns()})
	}
	for _, check := range job.Checks {
		check.isJobs = true
		checks = append(checks, check)
	}
	return checks
}

// refuseOtherScope is for files that have the scope's column themselves.
func (job *Job) refuseOtherScope(c *Candidate) (string, error) {
	for i, m := range job.Plan.Scope {
		column := &job.Plan.Definition.Columns[m.Column]
		v := c.Values[m.Column]
		if given := job.Target.Scope[i].Value; !types.Equal(column.Type, v, m.Value) && v.String() != given {
			return fmt.Sprintf("column %s is %q, and the run's scope is %[1]s=%[3]s", column.Name, types.Excerpt(v), given), nil
		}
	}
	return "", nil
}

// newRuleJudge puts rows to the user's checks.
func (job *Job) newRuleJudge() Judge {
	judge := job.Plan.Checks.NewJudge()
	reads := job.Plan.Checks.Columns()
	stored := make([]batcher.Value, len(job.Plan.Definition.Columns))
	return func(c *Candidate) (string, error) {
		for _, position := range reads {
			stored[position] = c.Stored(position)
		}
		return judge.Refuse(c.Values, stored), nil
	}
}

// refuseKnownKey keeps an append from replacing a row.
func refuseKnownKey(c *Candidate) (string, error) {
	if c.IsStored() || c.Earlier > 0 {
		return "its key is in the table already, and --mode append only adds rows", nil
	}
	return "", nil
}
