package catalog

import (
	"context"
	"encoding/hex"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
)

// Repeat is a file whose content is not new.
type Repeat struct {
	File int
	// Run appended it before. If that is 0, the file First of the present run has it too.
	Run   int64
	First int
}

// Repeats finds the files whose content the table has had.
func Repeats(ctx context.Context, tx sink.Tx, files []*reader.File) (repeats []Repeat, err error) {
	for i, f := range files {
		r := Repeat{File: i, First: slices.IndexFunc(files, func(other *reader.File) bool { return other.Digest == f.Digest })}
		if r.Run, err = appendedBy(ctx, tx, f); err != nil {
			return nil, err
		}
		if r.Run > 0 || r.First < i {
			repeats = append(repeats, r)
		}
	}
	return repeats, nil
}

// Skip makes it a run all of whose files were repeats.
func (r *Run) Skip() {
	r.Status, r.Counts, r.Multiplied = Skipped, Counts{Read: r.Read, Duplicates: r.Read}, 0
}

func digest(f *reader.File) batcher.Value { return text(hex.EncodeToString(f.Digest[:])) }

// appendedBy returns the standing run that appended the file's content to the table, or 0.
func appendedBy(ctx context.Context, tx sink.Tx, f *reader.File) (int64, error) {
	rows, err := sink.Named(ctx, tx, "appended by", text(tx.Name()), digest(f))
	if len(rows) == 0 {
		return 0, err
	}
	return rows[0].Value(0).Int(), nil
}

// NoteAppend records that a run appended the file's content to the table.
func NoteAppend(ctx context.Context, tx sink.Tx, f *reader.File, run int64) error {
	_, err := sink.Named(ctx, tx, "add append", text(tx.Name()), digest(f), integer(run))
	return err
}

// ForgetAppends forgets all that was appended to the table.
func ForgetAppends(ctx context.Context, tx sink.Tx) error {
	_, err := sink.Named(ctx, tx, "forget appends", text(tx.Name()))
	return err
}
