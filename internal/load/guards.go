package load

import (
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/internal/platform/fault"
)

// With no limit given, a run is refused past both a number of rows and a share of them.
const (
	freeRows      = 10
	rejectPercent = 5
	deletePercent = 10
)

func plural(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
}

// checkRejects is called whenever the number of rejects may have risen, so that a hopeless run ends early.
func (p *plan) checkRejects() error {
	rejected, read := p.rejected(), p.result.Read
	p.result.Rejected = rejected
	if p.pipe.IsTopic() { // a guard would stop it for good
		return nil
	}
	if limit := p.MaxRejects; limit.IsSet() {
		if limit.Exceeded(rejected, read) {
			return fault.Refused("%s of %s rejected, which is over --max-rejects %s", humanize.Comma(rejected), plural(read, "row"), limit)
		}
		return nil
	}
	for i := range p.tallies {
		if n := p.pipe.Tallies[i].Read.Load(); n > 0 && n == p.tallies[i].rejected.Load() {
			return fault.Refused("every row of %s was rejected (use --max-rejects to allow that)", p.result.Files[i].Name)
		}
	}
	if rejected > freeRows && 100*rejected > rejectPercent*read {
		return fault.Refused("%s of %s rejected, which is over %d%% (use --max-rejects to allow more)", humanize.Comma(rejected), plural(read, "row"), rejectPercent)
	}
	return nil
}

// checkDeletes decides whether the rows that the files lack may be deleted, given the number of all changes.
func (p *plan) checkDeletes(counts compareCounts, changes int64) (deleting bool, err error) {
	if counts.gone == 0 {
		return false, nil
	}
	var unkeyed int64
	for i := range p.tallies {
		unkeyed += p.tallies[i].unkeyed.Load()
	}
	if p.key != nil && unkeyed > 0 && len(p.Stages) > 0 {
		p.note("deleted nothing, although the files seem to lack %s: %s did not get through the stages to show a key, and may be among them",
			plural(counts.gone, "row"), plural(unkeyed, "rejected line"))
		return false, nil
	}
	if p.key != nil && unkeyed > 0 {
		p.note("deleted nothing, although the files seem to lack %s: the key of %s could not be read, and may be among them (--footer N leaves a footer out)",
			plural(counts.gone, "row"), plural(unkeyed, "rejected line"))
		return false, nil
	}
	if p.key != nil && p.pipe.Undecided.Load() {
		p.note("deleted nothing, although the files seem to lack %s: a filter or join dropped records only because they omit its field, and they may be among them (write FIELD ?? VALUE to decide)",
			plural(counts.gone, "row"))
		return false, nil
	}
	written, lost := changes-counts.gone, counts.gone
	if p.key == nil {
		lost = max(counts.gone-written, 0)
	}
	switch limit := p.MaxDeletes; {
	case limit.IsSet() && limit.Exceeded(lost, counts.stored):
		err = fault.Refused("table %s would lose %s of its %s, which is over --max-deletes %s", p.result.Table, humanize.Comma(lost), plural(counts.stored, "row"), limit)
	case limit.IsSet():
	case counts.gone == counts.stored && written == 0:
		err = fault.Refused("table %s would be left empty (use --max-deletes 100%% to allow that)", p.result.Table)
	case lost > freeRows && 100*lost > deletePercent*counts.stored:
		err = fault.Refused("table %s would lose %s of its %s, which is over %d%%: is the file cut short? (use --max-deletes to allow more)",
			p.result.Table, humanize.Comma(lost), plural(counts.stored, "row"), deletePercent)
	}
	return err == nil, err
}
