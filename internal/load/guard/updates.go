package guard

import (
	"github.com/dustin/go-humanize"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/platform/fault"
)

// Updates is what is known about the stored rows that the files change.
type Updates struct {
	// Scope is "" if the run owns the whole table.
	Table, Scope string
	Limit        config.Limit
	// Stored counts the rows that the run owns, and Changed those that it would update.
	Stored, Changed int64
}

// CheckUpdates refuses a run that has a limit on updates, and is over it.
func CheckUpdates(u Updates) error {
	if !u.Limit.IsSet() || !u.Limit.Exceeded(u.Changed, u.Stored) {
		return nil
	}
	return fault.Refused("%s would have %s of its %s updated, which is over the limit of %s. Nothing was changed "+
		"(to see the changes, use --dry-run --max-updates 100%%)",
		describe(u.Table, u.Scope), humanize.Comma(u.Changed), rows(u.Stored), u.Limit)
}
