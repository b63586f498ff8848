package configfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/knadh/koanf/providers/file"
	"github.com/knadh/koanf/v2"

	"github.com/loader/loader/config"
)

// topLevelOnly is a job name that asks for none of a file's jobs. No real job can have it.
const topLevelOnly = delimiter

func readFile(path string) (*koanf.Koanf, error) {
	top := koanf.New(delimiter)
	return top, top.Load(file.Provider(path), textYAML{})
}

// applyFile applies the top level of a YAML file, and then the job of this name.
func (j *Job) applyFile(path, name string, expand replaceFunc) error {
	top, err := readFile(path)
	if err != nil {
		return err
	}
	names := top.MapKeys("jobs")
	if len(names) == 0 && top.Get("jobs") != nil {
		return errors.New("jobs must map each job's name to its settings")
	}
	jobs := top.Cut("jobs")
	top.Delete("jobs")

	if err := j.choose(name, names); err != nil {
		return err
	}
	if err := applySection(&j.Settings, top, "", expand); err != nil {
		return err
	}
	for _, each := range names {
		into, replace := &j.Settings, expand
		if each != j.Name {
			// The other jobs are read too, so that a mistake in any is reported.
			into = new(config.Settings)
			replace = leaveUnset
		}
		if _, ok := jobs.Get(each).(map[string]any); !ok {
			return fmt.Errorf("jobs.%s must hold settings", each)
		}
		if err := applySection(into, jobs.Cut(each), "jobs."+each+".", replace); err != nil {
			return err
		}
	}

	resolvePaths(&j.Settings, filepath.Dir(path))
	return nil
}

// choose picks the job that was asked for, or a lone one, from those that a file has.
func (j *Job) choose(name string, names []string) error {
	switch {
	case name == "" && len(names) == 1:
		j.Name = names[0]
	case name == "":
		j.candidates = names
	case name == topLevelOnly || slices.Contains(names, name):
		j.Name = name
	default:
		return fmt.Errorf("there is no job %q (the jobs are: %s)", name, strings.Join(names, ", "))
	}
	return nil
}

// applySection applies one mapping of the file, in which every key must be a setting.
// Messages show its keys after prefix.
func applySection(s *config.Settings, section *koanf.Koanf, prefix string, replace replaceFunc) error {
	values, err := replaceInMapping(prefix, section.Raw(), replace)
	if err != nil {
		return err
	}
	unknown, err := apply(s, values, func(key string) string { return prefix + key })
	if err != nil {
		return err
	}
	if len(unknown) > 0 && isStageKey(unknown[0]) {
		return fmt.Errorf("%s%s is a stage, so it goes in the list under stages", prefix, unknown[0])
	}
	if len(unknown) > 0 {
		return fmt.Errorf("unknown key %s%s (keys are spelt as the flags are, as in max-deletes)", prefix, unknown[0])
	}
	return nil
}

func isStageKey(key string) bool {
	for field := range reflect.TypeFor[config.Stage]().Fields() {
		if field.Tag.Get("koanf") == key {
			return true
		}
	}
	return false
}
