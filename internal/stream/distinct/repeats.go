package distinct

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/resource/bucket"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
)

// someCounted abandons a run. A file is known by its content only once that is in the sketches, so the others must be read again.
type someCounted struct {
	error
	note   string
	others []string
}

func (e *someCounted) Unwrap() error { return e.error }

func canBeReadAgain(name string) bool {
	info, err := os.Stat(name)
	return bucket.IsURL(name) || name != "-" && err == nil && info.Mode().IsRegular()
}

// digested lists the files that are to be counted only once.
func (s storing) digested() []*reader.File {
	if s.pipe.IsTopic() || s.report.Inserted == 0 {
		return nil
	}
	return s.pipe.Reader.Files()
}

// skipRepeats leaves out files whose content has been counted before, whose events would count twice.
func (s storing) skipRepeats(ctx context.Context, tx sink.Tx) error {
	if s.Force {
		return nil
	}
	files := s.digested()
	repeats, err := catalog.Repeats(ctx, tx, files)
	if err != nil || len(repeats) == 0 {
		return err
	}
	var names []string
	others := slices.Clone(s.Files)
	for _, r := range slices.Backward(repeats) {
		names, others = slices.Insert(names, 0, files[r.File].Name), slices.Delete(others, r.File, r.File+1)
	}
	message := "the content of " + strings.Join(names, ", ") + " has been counted before (use --force to count its events twice)"
	switch {
	case len(others) == 0:
		s.report.Skip()
		s.report.Notes = []string{message}
		return nil
	case slices.ContainsFunc(others, func(name string) bool { return !canBeReadAgain(name) }):
		return fault.Refused("%s", message)
	}
	return &someCounted{catalog.ErrAbandoned, message, others}
}
