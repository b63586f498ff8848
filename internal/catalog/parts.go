package catalog

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A run of several tables has one number, and a record for each table, which is a part. Each part has its own range of
// positions for its changes and its rejects.

const positionBits = 40

// positions returns the range of the run's positions: they are above after, and at most last.
func (r *Run) positions() (after, last int64) {
	if r.Tables != nil {
		return 0, math.MaxInt64
	}
	return r.Part << positionBits, (r.Part+1)<<positionBits - 1
}

// Parts returns the record of each of the run's tables, which for a run of one table is the run itself.
func (r *Run) Parts() []*Run {
	if r.Tables == nil {
		return []*Run{r}
	}
	return r.Tables
}

// On returns the parts that are on one table.
func (r *Run) On(table string) []*Run {
	return slices.DeleteFunc(slices.Clone(r.Parts()), func(part *Run) bool { return part.Table != table })
}

// isIdle reports whether a part was only kept ready for a lookup, which then added nothing. It has no record.
func (r *Run) isIdle() bool { return r.AddedFor != "" && r.Changed() == 0 }

// loadsAmong leaves out the parts that only have what a lookup added.
func loadsAmong(parts []*Run) []*Run {
	return slices.DeleteFunc(slices.Clone(parts), func(part *Run) bool { return part.AddedFor != "" })
}

// IsSum reports whether the run's counts are the sums of several loads. The rows that lookups added are not a load.
func (r *Run) IsSum() bool { return len(loadsAmong(r.Parts())) > 1 }

// whole returns the run that has these parts, in order. Its counts leave out the rows that lookups added.
func whole(parts []*Run) *Run {
	if len(parts) == 1 && parts[0].Part == 0 {
		return parts[0]
	}
	loads := loadsAmong(parts)
	if len(loads) == 0 { // Only a list of one table's runs can have these alone.
		loads = parts
	}
	run := *loads[0]
	if len(loads) > 1 {
		run = sum(loads)
	}
	run.Part = 0
	run.Tables = parts
	run.Notes = slices.Clip(run.Notes)
	run.WholeNotes = nil
	for _, part := range parts {
		run.Expired = run.Expired || part.Expired
		if part.Status != Skipped {
			run.Status = part.Status
		}
		for _, note := range part.WholeNotes {
			if !slices.Contains(run.Notes, note) {
				run.Notes = append(run.Notes, note)
			}
		}
	}
	return &run
}

func sum(parts []*Run) Run {
	first := parts[0]
	run := Run{
		Number:     first.Number,
		Status:     Skipped,
		Mode:       first.Mode,
		StartedAt:  first.StartedAt,
		DurationMS: first.DurationMS,
		Error:      first.Error,
		UndoneBy:   first.UndoneBy,
		Detail:     Detail{Undoes: first.Undoes},
	}
	var tables []string
	for _, part := range parts {
		if !slices.Contains(tables, part.Table) {
			tables = append(tables, part.Table)
		}
		if part.Mode != run.Mode {
			run.Mode = ModeMixed
		}
		run.Add(part.Counts)
		run.Multiplied += part.Multiplied
		run.ReadBytes += part.ReadBytes
		run.SpilledBytes += part.SpilledBytes
		run.Files = append(run.Files, part.Files...)
		for _, note := range part.Notes {
			run.Notes = append(run.Notes, part.Labelled(note))
		}
	}
	run.Table = strings.Join(tables, ", ")
	return run
}

// Label tells a part from the others in a message.
func (r *Run) Label() string {
	if r.Job != "" {
		return "job " + r.Job
	}
	return "table " + r.Table
}

// Labelled returns a message with the part's Label in front, unless it starts with that already.
func (r *Run) Labelled(message string) string {
	if strings.HasPrefix(message, r.Label()+" ") {
		return message
	}
	return r.Label() + ": " + message
}

// NoteWhole adds notes that are about the whole run, of which r may be a part.
func (r *Run) NoteWhole(notes ...string) {
	if r.Part == 0 {
		r.Notes = append(r.Notes, notes...)
	} else {
		r.WholeNotes = append(r.WholeNotes, notes...)
	}
}

// wholes groups records, which may be parts, into runs. The newest comes first.
func wholes(records []*Run) []*Run {
	slices.SortFunc(records, func(a, b *Run) int {
		return cmp.Or(cmp.Compare(b.Number, a.Number), cmp.Compare(a.Part, b.Part))
	})
	runs := []*Run{}
	for len(records) > 0 {
		end := 1
		for end < len(records) && records[end].Number == records[0].Number {
			end++
		}
		runs = append(runs, whole(records[:end]))
		records = records[end:]
	}
	return runs
}

// Combine returns the report of the run that has these parts.
func Combine(parts []*Report) *Report {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part *Report) bool { return part.isIdle() })
	if len(parts) == 1 && parts[0].Part == 0 {
		return parts[0]
	}
	slices.SortStableFunc(parts, func(a, b *Report) int { return cmp.Compare(a.Part, b.Part) })

	report := &Report{Tables: parts}
	var runs []*Run
	var loads []*Report
	for _, part := range parts {
		runs = append(runs, part.Run)
		report.Rejects = append(report.Rejects, part.Rejects...)
		if part.AddedFor == "" {
			loads = append(loads, part)
		}
	}
	report.Run = whole(runs)
	if len(loads) == 1 {
		report.Changes = loads[0].Changes
	}
	return report
}
