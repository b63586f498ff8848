package guard

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/platform/fault"
)

// Deletes is what is known about the stored rows that the files lack.
type Deletes struct {
	Table string
	Limit config.Limit
	Keyed bool
	// Stored counts the table's rows, and Missing those of them that the files lack.
	Stored, Missing int64
	// Written counts the inserts and updates.
	Written int64

	// Unkeyed counts the rejected lines whose key is not known.
	Unkeyed int64
	// HasStages is set if those may have been rejected by a stage.
	HasStages bool
	// Undecided is set if a stage dropped a record only because it omits a field.
	Undecided bool
}

// Verdict is for a run that may go on.
type Verdict struct {
	// Delete is set if the missing rows are to be deleted.
	Delete bool
	// Note says why they are not, if that needs saying.
	Note string
}

// CheckDeletes decides whether the missing rows may be deleted, or refuses the run.
func CheckDeletes(d Deletes) (Verdict, error) {
	if d.Missing == 0 {
		return Verdict{}, nil
	}
	if doubt := d.doubt(); doubt != "" {
		note := fmt.Sprintf("deleted nothing, although the files seem to lack %s: %s", rows(d.Missing), doubt)
		return Verdict{Note: note}, nil
	}
	if err := d.checkLoss(); err != nil {
		return Verdict{}, err
	}
	return Verdict{Delete: true}, nil
}

// doubt says why a row that seems to be missing may be in the files after all, or returns "".
func (d Deletes) doubt() string {
	lines := english.Plural(int(d.Unkeyed), "rejected line", "")
	switch {
	case !d.Keyed:
		return ""
	case d.Unkeyed > 0 && d.HasStages:
		return lines + " did not get through the stages to show a key, and may be among them"
	case d.Unkeyed > 0:
		return "the key of " + lines + " could not be read, and may be among them (--footer N leaves a footer out)"
	case d.Undecided:
		return "a filter or join dropped records only because they omit its field, " +
			"and they may be among them (write FIELD ?? VALUE to decide)"
	}
	return ""
}

func (d Deletes) checkLoss() error {
	lost := d.Missing
	if !d.Keyed { // Every row is replaced, so only the shortfall is lost.
		lost = max(d.Missing-d.Written, 0)
	}
	loss := fmt.Sprintf("table %s would lose %s of its %s", d.Table, humanize.Comma(lost), rows(d.Stored))

	if d.Limit.IsSet() {
		if d.Limit.Exceeded(lost, d.Stored) {
			return fault.Refused("%s, which is over --max-deletes %s", loss, d.Limit)
		}
		return nil
	}
	if d.Missing == d.Stored && d.Written == 0 {
		return fault.Refused("table %s would be left empty (use --max-deletes 100%% to allow that)", d.Table)
	}
	if lost > freeRows && 100*lost > deletePercent*d.Stored {
		return fault.Refused("%s, which is over %d%%: is the file cut short? (use --max-deletes to allow more)",
			loss, deletePercent)
	}
	return nil
}
