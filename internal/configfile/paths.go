package configfile

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/loader/loader/config"
)

// resolvePaths makes a config file mean the same from any working folder.
func resolvePaths(s *config.Settings, folder string) {
	resolve := func(path string) string {
		scheme, rest, isURL := strings.Cut(path, "://")
		switch {
		case scheme == "sqlite" && isURL && !filepath.IsAbs(rest):
			return filepath.Join(folder, rest)
		case path == "" || path == "-" || isURL || filepath.IsAbs(path):
			return path
		}
		return filepath.Join(folder, path)
	}
	s.DB, s.TempDir, s.MetricsLog = resolve(s.DB), resolve(s.TempDir), resolve(s.MetricsLog)
	s.Watch, s.DoneDir, s.FailedDir, s.QueryDB = resolve(s.Watch), resolve(s.DoneDir), resolve(s.FailedDir), resolve(s.QueryDB)
	s.KafkaCA, s.KafkaCert, s.KafkaKey = resolve(s.KafkaCA), resolve(s.KafkaCert), resolve(s.KafkaKey)
	resolveInput(&s.Input, resolve)
}

func resolveInput(in *config.Input, resolve func(string) string) {
	for _, stage := range in.Stages {
		if join := stage.Join; join != nil {
			join.File = resolve(join.File)
			resolveInput(&join.Input, resolve)
		}
	}
	var files []string
	for _, path := range in.Files {
		files = append(files, expand(resolve(path))...)
	}
	in.Files = files
}

// expand returns the files that match a pattern, in order of name. A name that is a file's, or matches none, stays.
func expand(pattern string) []string {
	if _, err := os.Stat(pattern); err != nil {
		if matches, _ := filepath.Glob(pattern); len(matches) > 0 {
			return matches
		}
	}
	return []string{pattern}
}
