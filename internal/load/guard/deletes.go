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
	// Scope is "" if the run owns the whole table. Otherwise the counts are of that scope.
	Scope string
	// Retires is set if the rows are to be updated, and not deleted.
	Retires bool
	// Stored counts the table's rows, and Missing those of them that the files lack.
	Stored, Missing int64
	// Written counts the inserts and updates.
	Written int64

	// Unkeyed counts the rejected lines whose key is not known.
	Unkeyed int64
	// HasStages is set if those may have been rejected by a stage.
	HasStages bool
	// Undecided is the most records that a stage may have dropped only because they omit a field.
	Undecided int64
}

// CheckDeletes decides whether the missing rows may be deleted, or refuses the run.
func CheckDeletes(d Deletes) (Verdict, error) {
	if d.Missing == 0 {
		return Verdict{}, nil
	}
	// This comes first, since a file that is cut inside a row also has a line whose key is not known.
	if err := d.checkLoss(); err != nil {
		return Verdict{}, err
	}
	if doubt := d.doubt(); doubt != "" {
		done := "deleted"
		if d.Retires {
			done = "retired"
		}
		note := fmt.Sprintf("%s nothing, although the files seem to lack %s: %s", done, rows(d.Missing), doubt)
		return Verdict{Note: note}, nil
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
	case d.Undecided > 0:
		return "a filter or join dropped records only because they omit its field, " +
			"and they may be among them (write FIELD ?? VALUE to decide)"
	}
	return ""
}

// lost returns how many rows the files lack for certain.
func (d Deletes) lost() int64 {
	if !d.Keyed { // Every row is replaced, so only the shortfall is lost.
		return max(d.Missing-d.Written, 0)
	}
	return max(d.Missing-d.Unkeyed-d.Undecided, 0)
}

func (d Deletes) checkLoss() error {
	lost := d.lost()
	owner := describe(d.Table, d.Scope)
	verb := "lose"
	if d.Retires {
		verb = "retire"
	}
	loss := fmt.Sprintf("%s would %s %s of its %s", owner, verb, humanize.Comma(lost), rows(d.Stored))
	if d.Limit.IsSet() {
		if d.Limit.Exceeded(lost, d.Stored) {
			return refuseLoss(fmt.Sprintf("%s, which is over the limit of %s", loss, d.Limit), "raise --max-deletes")
		}
		return nil
	}
	if lost == d.Stored && d.Written == 0 {
		if !d.Retires {
			loss = owner + " would be left empty"
		}
		return refuseLoss(loss, "use --max-deletes 100%")
	}
	if lost > freeRows && 100*lost > deletePercent*d.Stored {
		return refuseLoss(fmt.Sprintf("%s, which is over %d%%", loss, deletePercent), "use --max-deletes")
	}
	return nil
}

// refuseLoss names the flag last, since reaching for it is the wrong answer to the likeliest cause.
func refuseLoss(loss, remedy string) error {
	return fault.Refused("%s. Nothing was changed. If the file is cut short, get the whole file and load that "+
		"(if the rows are meant to go, %s)", loss, remedy)
}
