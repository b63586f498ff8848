package config

import (
	"errors"
	"path/filepath"
	"strings"
	"time"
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

func (s *Settings) validateServing() error {
	_, name := filepath.Split(s.Watch)
	_, badPattern := filepath.Match(name, "")
	switch {
	case IsTopic(s.Watch):
		return errors.New("--watch is for folders and buckets (name a topic as the job's files)")
	case s.Watch != "" && (name == "" || badPattern != nil):
		return errors.New("--watch must be a folder and a pattern for the names in it, as in incoming/*.csv")
	case strings.Contains(s.Marker, "/"):
		return errors.New("--marker must be a suffix, as in .ready")
	case strings.ContainsFunc(s.Token, func(c rune) bool { return c <= ' ' || c > '~' }) || s.Token != "" && len(s.Token) < 12:
		return errors.New("--token must have at least 12 characters, all of them visible ASCII")
	}
	return errors.Join(oneOf("log-format", s.LogFormat, "text", "json"), between("max-queue", s.MaxQueue, 1<<16), between("query-rows", s.QueryRows, 1<<20))
}

// GracePeriod is how long work may go on after the order to stop.
func (s Serving) GracePeriod() time.Duration { return s.Grace.Or(20 * time.Second) }
