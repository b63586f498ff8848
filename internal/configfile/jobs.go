package configfile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"github.com/loader/loader/config"
)

// Jobs is all the jobs of a config.
type Jobs struct {
	Named map[string]config.Settings
	// Plain is for a load that names no job. It has nothing that was meant for one.
	Plain config.Settings
}

// DefaultJob is the name of the job in a config that names none.
const DefaultJob = "default"

// LoadJobs is Load for the job that is named, or else for each.
func LoadJobs(path, job string, flags *pflag.FlagSet) (jobs Jobs, err error) {
	chosen, err := Load(path, job, flags)
	if err != nil {
		return jobs, err
	}
	jobs.Named = map[string]config.Settings{}
	switch {
	case chosen.Name != "":
		jobs.Named[chosen.Name] = chosen.Settings
	case len(chosen.unchosen) == 0 && (chosen.Watch != "" || chosen.Table != "" || chosen.FromTopic()):
		jobs.Named[DefaultJob] = chosen.Settings
	case len(chosen.unchosen) == 0:
		jobs.Plain = chosen.Settings
	}
	for _, name := range chosen.unchosen {
		other, err := Load(path, name, flags)
		if err != nil {
			return jobs, fmt.Errorf("job %s: %w", name, err)
		}
		jobs.Named[name] = other.Settings
	}
	if len(chosen.unchosen) > 0 || chosen.Name != "" {
		top, err := Load(path, noJob, new(pflag.FlagSet))
		if err != nil {
			return jobs, err
		}
		jobs.Plain = top.Settings
		jobs.Plain.Table = ""
	}
	return jobs, err
}

// With returns a copy in which these settings, written as flags are, overrule.
func With(s config.Settings, given map[string][]string) (config.Settings, error) {
	values := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if values[key] = given[key]; len(given[key]) == 1 && key != "null" {
			values[key] = given[key][0]
		}
	}
	// The decoder would write through these.
	s.Quote, s.Escape, s.Skip = clone(s.Quote), clone(s.Escape), clone(s.Skip)
	if _, err := apply(&s, values, func(key string) string { return key }); err != nil {
		return s, err
	}
	return s, s.Validate()
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
