package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// Serving sets up the daemon.
type Serving struct {
	Listen       string   `koanf:"listen"`
	Token        string   `koanf:"token"`
	AllowHost    []string `koanf:"allow-host"`
	MaxUpload    Size     `koanf:"max-upload"`
	MaxQueue     int      `koanf:"max-queue"`
	QueryDB      string   `koanf:"query-db"`
	QueryRows    int      `koanf:"query-rows"`
	QueryTimeout Duration `koanf:"query-timeout"`
	Grace        Duration `koanf:"grace"`
	LogFormat    string   `koanf:"log-format"`
}

// Watching says where the daemon finds a job's files.
type Watching struct {
	Watch     string   `koanf:"watch"` // a pattern
	Settle    Duration `koanf:"settle"`
	Marker    string   `koanf:"marker"`
	DoneDir   string   `koanf:"done-dir"`
	FailedDir string   `koanf:"failed-dir"`
}

// Duration is written as 500ms, 30s, 5m or 1h.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a length of time (try 30s or 5m)", text)
	}
	*d = Duration(parsed)
	return nil
}

// Or returns the duration, or usual if it is not set.
func (d Duration) Or(usual time.Duration) time.Duration {
	if d == 0 {
		return usual
	}
	return time.Duration(d)
}

func (s *Settings) validateServing() error {
	_, name := filepath.Split(s.Watch)
	_, badPattern := filepath.Match(name, "")
	switch {
	case s.Watch != "" && (name == "" || badPattern != nil):
		return errors.New("--watch must be a folder and a pattern for the names in it, as in incoming/*.csv")
	case strings.Contains(s.Marker, "/"):
		return errors.New("--marker must be a suffix, as in .ready")
	case strings.ContainsFunc(s.Token, func(c rune) bool { return c <= ' ' || c > '~' }) || s.Token != "" && len(s.Token) < 12:
		return errors.New("--token must have at least 12 characters, all of them visible ASCII")
	}
	return errors.Join(oneOf("log-format", s.LogFormat, "text", "json"), between("max-queue", s.MaxQueue, 1<<16), between("query-rows", s.QueryRows, 1<<20))
}

// Jobs is all the jobs of a config.
type Jobs struct {
	Named map[string]Settings
	// Plain is for a load that names no job. It has nothing that was meant for one.
	Plain Settings
}

// DefaultJob is the name of the job in a config that names none.
const DefaultJob = "default"

// LoadJobs is Load for the job that is named, or else for each.
func LoadJobs(path, job string, flags *pflag.FlagSet) (jobs Jobs, err error) {
	chosen, err := Load(path, job, flags)
	if err != nil {
		return jobs, err
	}
	jobs.Named = map[string]Settings{}
	switch {
	case chosen.job != "":
		jobs.Named[chosen.job] = chosen
	case len(chosen.unchosen) == 0 && (chosen.Watch != "" || chosen.Table != "" || len(chosen.Files) == 1 && strings.HasPrefix(chosen.Files[0], "kafka://")):
		jobs.Named[DefaultJob] = chosen
	case len(chosen.unchosen) == 0:
		jobs.Plain = chosen
	}
	for _, name := range chosen.unchosen {
		if jobs.Named[name], err = Load(path, name, flags); err != nil {
			return jobs, fmt.Errorf("job %s: %w", name, err)
		}
	}
	if len(chosen.unchosen) > 0 || chosen.job != "" {
		jobs.Plain, err = Load(path, noJob, new(pflag.FlagSet))
		jobs.Plain.Table = ""
	}
	return jobs, err
}

// Job returns the name of the job that the settings are from, or "".
func (s *Settings) Job() string { return s.job }

// With returns a copy in which these settings, written as flags are, overrule.
func (s Settings) With(given map[string][]string) (Settings, error) {
	values := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if values[key] = given[key]; len(given[key]) == 1 && key != "null" {
			values[key] = given[key][0]
		}
	}
	// The decoder would write through these.
	s.Quote, s.Escape, s.Skip = clone(s.Quote), clone(s.Escape), clone(s.Skip)
	if _, err := s.apply(values, func(key string) string { return key }); err != nil {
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
