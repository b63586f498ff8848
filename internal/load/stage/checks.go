package stage

import (
	"errors"
	"fmt"
	"slices"

	"github.com/loader/loader/internal/load/stored"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
)

// expect binds the fields that the run has whether or not its rows show them. It returns notes.
func (s *stager) expect() ([]string, error) {
	target := s.job.Target
	if len(target.Expected) == 0 {
		return nil, nil
	}
	if err := s.binder.Expect(target.Expected); err != nil {
		return nil, err
	}
	if target.Policy.NeverScans && !target.Owner.Facts().HasIDs && target.Key.Names != nil {
		return s.checkKeyHasIndex()
	}
	return nil, nil
}

// checkKeyHasIndex is for a run that must look each key up, in a table that has no ids. It returns notes.
func (s *stager) checkKeyHasIndex() ([]string, error) {
	target := s.job.Target
	l := s.layout.Load()
	var key []int
	for _, part := range l.key.Parts {
		key = append(key, l.fields[max(part.Field, 0)].Binding.Position)
	}

	if target.Stored.KeyOn(key) == nil {
		return nil, fault.Usage("table %s has no unique index on %s, so each batch would have to scan it (add one)",
			target.Name, columns.Quoted(l.key.Names))
	}
	if !target.HasRows || stored.CanProbe(target.Stored, key) {
		return nil, nil
	}
	note := fmt.Sprintf("on %s a batch looks this table's key up as it is spelt, "+
		"so the same time or value in another spelling makes another row", target.Stored.Columns[key[0]].Database)
	return []string{note}, nil
}

// checkNames makes sure that each column that the job names was there.
func (s *stager) checkNames(result *Result) error {
	pipe, target := s.job.Pipeline, s.job.Target
	if err := pipe.Check(); err != nil {
		return err
	}
	if !target.Policy.SeesAllColumns {
		// A later batch may have the column. Only the first is held to the names, so that a typo uses up no messages.
		if target.Exists || target.Settings.Force {
			return nil
		}
		return pipe.CheckFirstBatch()
	}
	if len(result.Fields) == 0 && result.Input.Read == result.Input.Rejected {
		return nil // No record could be read, so none has shown a name.
	}

	if err := s.binder.CheckNamed(target.Rules, target.UserColumns()); err != nil {
		return err
	}
	for i, file := range result.Input.Files {
		if !file.FixedColumns && len(s.binder.Names(i)) == 0 {
			continue
		}
		if err := s.checkKeyIn(result.Key, i); err != nil {
			return err
		}
	}
	return nil
}

func (s *stager) checkKeyIn(key Key, file int) error {
	for i, part := range key.Parts {
		if part.Field < 0 || !s.binder.Has(file, part.Field) {
			return s.withEachHint(fault.Usage("%s has no column %q for the key (its columns are %s)",
				s.job.Pipeline.Reader.Files()[file].Name, key.Names[i], columns.Quoted(s.binder.Names(file))))
		}
	}
	return nil
}

// eachHint returns a note if a file has under half of its columns in common with the first, and otherwise "".
func (s *stager) eachHint() string {
	files := s.job.Pipeline.Reader.Files()
	first := s.binder.Names(0)
	for i := 1; i < len(files); i++ {
		names := s.binder.Names(i)
		fewer := min(len(first), len(names))
		shared := slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(first, name) })
		if 2*len(shared) < fewer {
			return fmt.Sprintf("%s and %s have few columns in common, and both go into table %s "+
				"(--each loads each file into the table of its name)", files[0].Name, files[i].Name, s.job.Target.Name)
		}
	}
	return ""
}

func (s *stager) withEachHint(err error) error {
	if hint := s.eachHint(); hint != "" {
		return errors.Join(err, errors.New(hint))
	}
	return err
}
