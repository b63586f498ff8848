// Package configfile reads the settings of a command from YAML, the environment and flags.
package configfile

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/knadh/koanf/providers/env/v2"
	"github.com/knadh/koanf/providers/file"
	"github.com/knadh/koanf/providers/posflag"
	"github.com/knadh/koanf/v2"
	"github.com/spf13/pflag"

	"github.com/loader/loader/config"
)

// delimiter is koanf's separator of nested keys: one that no job's name has.
const delimiter = "\x00"

// noJob asks for the top level alone.
const noJob = delimiter

// Job is the settings that were read, and the config file's job that they are from.
type Job struct {
	config.Settings
	// Name is "" if they are from no job.
	Name string

	unchosen []string // the jobs of a file, if it has several and none was named
}

// Load returns the settings from, in rising order of strength: the top level of
// the YAML file at path, its job, LOADER_* variables and the flags that were set.
// A file's lone job need not be named. With no path there is no file.
func Load(path, job string, flags *pflag.FlagSet) (Job, error) {
	var s Job
	if path == "" && job != "" {
		return s, errors.New("--job needs a config file (-c FILE)")
	}
	if path != "" {
		if err := s.loadFile(path, job); err != nil {
			return s, fmt.Errorf("%s: %w", path, err)
		}
	}

	variables := koanf.New(delimiter)
	err := variables.Load(env.Provider(delimiter, env.Opt{Prefix: "LOADER_", TransformFunc: func(name, value string) (string, any) {
		if value == "" {
			return "", nil
		}
		return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(name, "LOADER_")), "_", "-"), value
	}}), nil)
	if err == nil {
		_, err = apply(&s.Settings, variables.Raw(), func(key string) string { return "LOADER_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_")) })
	}
	if err != nil {
		return s, err
	}

	given := koanf.New(delimiter)
	err = given.Load(posflag.ProviderWithFlag(flags, delimiter, nil, func(f *pflag.Flag) (string, any) {
		if list, ok := f.Value.(pflag.SliceValue); ok {
			return f.Name, list.GetSlice()
		}
		return f.Name, f.Value.String()
	}), nil)
	if err == nil {
		_, err = apply(&s.Settings, given.Raw(), func(key string) string { return "--" + key })
	}
	if err != nil {
		return s, err
	}
	return s, s.Validate()
}

func (s *Job) loadFile(path, name string) error {
	top := koanf.New(delimiter)
	if err := top.Load(file.Provider(path), textYAML{}); err != nil {
		return err
	}
	names := top.MapKeys("jobs")
	if len(names) == 0 && top.Get("jobs") != nil {
		return errors.New("jobs must map each job's name to its settings")
	}
	jobs := top.Cut("jobs")
	top.Delete("jobs")
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	if name != "" && name != noJob && !slices.Contains(names, name) {
		return fmt.Errorf("there is no job %q (the jobs are: %s)", name, strings.Join(names, ", "))
	}
	if s.Name = name; name == "" {
		s.unchosen = names
	}
	if err := applyStrictly(&s.Settings, top, ""); err != nil {
		return err
	}
	for _, each := range names { // a mistake in any job is reported, whichever runs
		into := &s.Settings
		if each != name {
			into = new(config.Settings)
		}
		if _, ok := jobs.Get(each).(map[string]any); !ok {
			return fmt.Errorf("jobs.%s must hold settings", each)
		}
		if err := applyStrictly(into, jobs.Cut(each), "jobs."+each+"."); err != nil {
			return err
		}
	}
	resolvePaths(&s.Settings, filepath.Dir(path))
	return nil
}

// RequireJob fails if the config file has several jobs and none was named.
func (s *Job) RequireJob() error {
	if len(s.unchosen) > 0 {
		return fmt.Errorf("the config has several jobs: name one with --job (%s)", strings.Join(s.unchosen, ", "))
	}
	return nil
}

func applyStrictly(s *config.Settings, layer *koanf.Koanf, prefix string) error {
	unknown, err := apply(s, layer.Raw(), func(key string) string { return prefix + key })
	if err == nil && len(unknown) > 0 {
		err = fmt.Errorf("unknown key %s%s (keys are spelt as the flags are, as in max-deletes)", prefix, unknown[0])
	}
	return err
}

// apply overwrites the settings that a layer has, and returns its keys that name none.
func apply(s *config.Settings, values map[string]any, spell func(key string) string) (unknown []string, err error) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		var seen mapstructure.Metadata
		decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
			Result: s, TagName: "koanf", Metadata: &seen, ZeroFields: true, DecodeHook: fromText,
			IgnoreUntaggedFields: true, MatchName: func(key, name string) bool { return key == name },
		})
		if err == nil {
			err = decoder.Decode(map[string]any{key: values[key]})
		}
		if cause, ok := errors.AsType[*mapstructure.DecodeError](err); ok {
			err = cause.Unwrap()
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", spell(key), err)
		}
		unknown = append(unknown, seen.Unused...)
	}
	return unknown, nil
}

// fromText parses a setting. "a,b" stands for a list.
func fromText(_, to reflect.Type, data any) (any, error) {
	text, isText := data.(string)
	parsed, parses := reflect.New(to).Interface().(encoding.TextUnmarshaler)
	switch {
	case !isText:
	case parses:
		return parsed, parsed.UnmarshalText([]byte(text))
	case to == reflect.TypeFor[[]config.Assignment](), to.Kind() == reflect.Slice && config.IsTopic(text): // its commas are its own
		return []string{text}, nil
	case to.Kind() == reflect.Slice:
		return strings.Split(text, ","), nil
	case to.Kind() == reflect.Int:
		if n, err := strconv.Atoi(text); err == nil {
			return n, nil
		}
		return nil, fmt.Errorf("%q is not a whole number", text)
	case to.Kind() == reflect.Bool:
		if b, err := strconv.ParseBool(text); err == nil {
			return b, nil
		}
		return nil, fmt.Errorf("%q is not true or false", text)
	}
	return data, nil
}
