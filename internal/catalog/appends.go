package catalog

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
)

// Repeat is a file whose content is not new to a table.
type Repeat struct {
	File int
	// Run appended it before. If that is 0, the file First of the present run has the same content.
	Run   int64
	First int
}

// AppendedBy returns, for each file, the standing run that appended its content to a scope of the table, or 0.
func AppendedBy(ctx context.Context, table sink.Snapshot, scope Scope, files []*reader.File) ([]int64, error) {
	runs := make([]int64, len(files))
	overlaps := func(r *Run) bool { return r.Scope.Overlaps(scope) }
	for i, f := range files {
		run, err := firstValue(ctx, table, "appended by", text(table.Name()), digest(f, scope))
		if err != nil {
			return nil, err
		}
		if run.Missing() {
			continue
		}
		replacement, err := firstRun(ctx, table, "later replacements", overlaps, text(table.Name()), run)
		if err != nil {
			return nil, err
		}
		if replacement == nil {
			runs[i] = run.Int()
		}
	}
	return runs, nil
}

// Repeats lists the files that an earlier file repeats, or that have a run in the answer of AppendedBy.
func Repeats(files []*reader.File, appendedBy []int64) []Repeat {
	var repeats []Repeat
	for i, f := range files {
		first := slices.IndexFunc(files, func(other *reader.File) bool { return other.Digest == f.Digest })
		if appendedBy[i] > 0 || first < i {
			repeats = append(repeats, Repeat{File: i, Run: appendedBy[i], First: first})
		}
	}
	return repeats
}

// Skip marks a run all of whose files were repeats.
func (r *Run) Skip() {
	r.Status = Skipped
	r.Counts = Counts{Read: r.Read, Duplicates: r.Read}
	r.Multiplied = 0
}

func digest(f *reader.File, scope Scope) batcher.Value {
	return text(strings.TrimSpace(hex.EncodeToString(f.Digest[:]) + " " + scope.String()))
}

// RecordAppend records that a run appended the file's content to a scope of the table.
func RecordAppend(ctx context.Context, table sink.Table, scope Scope, f *reader.File, run int64) error {
	return exec(ctx, table, "add append", text(table.Name()), digest(f, scope), integer(run))
}

// ForgetAppends forgets all that was appended to the table.
func ForgetAppends(ctx context.Context, table sink.Table) error {
	return exec(ctx, table, "forget appends", text(table.Name()))
}
