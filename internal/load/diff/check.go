package diff

import (
	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load/plan"
)

// Check is a stage that runs after types are settled. It can turn down the row that a line would make, and the line
// is then a reject. Each task has its own.
type Check interface {
	// Refuse returns why the row cannot be had, or "". An error fails the run.
	Refuse(c *Candidate) (reason string, err error)
}

// Candidate is the row that a line would make. It is valid only during the call.
type Candidate struct {
	Line batcher.Row
	// Values has one for each of the table's columns, from this line and the good ones before it.
	Values []batcher.Value
	// Earlier counts the good lines before it that have its key.
	Earlier int64
	// Stored is the table's row with this key, or nil. It has only the columns that are compared.
	Stored batcher.Row
	// ID is the one that its key asks for.
	ID int64
}

// newChecks returns the checks that follow from a plan.
func newChecks(p *plan.Plan) []Check {
	if p.Intent.Mode == config.Append && p.Strategy.Keyed {
		return []Check{keyIsNew{}}
	}
	return nil
}

// keyIsNew keeps an append from replacing a row.
type keyIsNew struct{}

func (keyIsNew) Refuse(c *Candidate) (string, error) {
	if c.Stored != nil || c.Earlier > 0 {
		return "its key is in the table already, and --mode append only adds rows", nil
	}
	return "", nil
}
