package pipeline

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// pick returns a spec's files, with one for each pattern if it has a Pick, and a note on each choice.
func (s Spec) pick() (files, notes []string, err error) {
	if s.Pick == "" {
		return s.Files, nil, nil
	}
	for _, name := range s.Files {
		_, statErr := os.Stat(name)
		matches, _ := filepath.Glob(name) // A malformed pattern matches nothing, and then fails as a missing file.
		if s.Sources[name] != nil || statErr == nil || matches == nil {
			files = append(files, name)
			continue
		}
		file, note, err := PickNewest(matches)
		if err != nil {
			return nil, nil, err
		}
		files = append(files, file)
		if len(matches) > 1 {
			notes = append(notes, note)
		}
	}
	return files, notes, nil
}

// PickNewest returns the file that was modified last, and a note that says so. Of several with that time, it is the
// last by name.
func PickNewest(paths []string) (newest, note string, err error) {
	var latest time.Time
	for _, path := range slices.Sorted(slices.Values(paths)) {
		info, err := os.Stat(path)
		if err != nil {
			return "", "", err
		}
		if !info.IsDir() && !info.ModTime().Before(latest) {
			newest = path
			latest = info.ModTime()
		}
	}
	newest = cmp.Or(newest, paths[0])
	return newest, fmt.Sprintf("picked %s, the newest of %d files", newest, len(paths)), nil
}
