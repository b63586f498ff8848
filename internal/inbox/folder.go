// Package inbox finds the files that arrive for a job, and files them away afterwards.
package inbox

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/columns"
)

// Folder is a watched folder, for one goroutine at a time.
//
// A file that is complete is claimed: moved to .loading/JOB/ID/NAME. That frees its name
// for the next, and gives the arrival an identity and a place in line that outlast a crash.
type Folder struct {
	dir, pattern, marker string
	claimed              string
	done, failed         string
	settle               time.Duration

	seen   map[string]sighting
	latest time.Time // in an ID
}

// state is what changes while a file is being written.
type state struct {
	size              int64
	modified, changed time.Time
}

func stateOf(info fs.FileInfo) state { return state{info.Size(), info.ModTime(), changeTime(info)} }

// sighting is a file as it has been since some time.
type sighting struct {
	state
	name  string
	since time.Time
}

const (
	defaultSettle = 5 * time.Second
	idTime        = "20060102T150405.000000Z"
)

// NewFolder checks that the folder exists.
func NewFolder(job string, w config.Watching) (*Folder, error) {
	dir := filepath.Dir(w.Watch)
	f := &Folder{
		dir: dir, pattern: filepath.Base(w.Watch), marker: w.Marker, settle: w.Settle.Or(defaultSettle),
		claimed: filepath.Join(dir, ".loading", cmp.Or(columns.Normalise(job), "_")),
		done:    cmp.Or(w.DoneDir, filepath.Join(dir, "done")), failed: cmp.Or(w.FailedDir, filepath.Join(dir, "failed")),
	}
	watched, err := os.Stat(dir)
	if err != nil || !watched.IsDir() {
		return nil, fmt.Errorf("%s is not a folder (only the file's name may be a pattern)", dir)
	}
	if info, err := os.Stat(w.Watch); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder (add a pattern, as in %s)", w.Watch, filepath.Join(w.Watch, "*.csv"))
	}
	for _, folder := range []string{f.claimed, f.done, f.failed} {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return nil, err
		}
		if info, err := os.Stat(folder); err == nil && os.SameFile(info, watched) {
			return nil, fmt.Errorf("files that are moved to %s would be loaded again (choose another folder)", folder)
		}
	}
	return f, nil
}

// Interval returns how often Claim should be called.
func (f *Folder) Interval() time.Duration {
	return min(max(f.settle/4, 10*time.Millisecond), time.Second)
}

// unfinished are the endings that programs give a file while they write it.
var unfinished = []string{".part", ".partial", ".filepart", ".crdownload", ".tmp", "~"}

func (f *Folder) matches(name string) bool {
	matched, _ := filepath.Match(f.pattern, name)
	return matched && !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "~$") && (f.marker == "" || !strings.HasSuffix(name, f.marker)) &&
		!slices.ContainsFunc(unfinished, func(ending string) bool {
			return strings.HasSuffix(name, ending) && !strings.HasSuffix(f.pattern, ending)
		})
}

// look lists the files that match, in order of arrival. A link could lead anywhere, so it is none.
func (f *Folder) look() ([]sighting, error) {
	entries, err := os.ReadDir(f.dir)
	var sightings []sighting
	seen := map[string]sighting{}
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !f.matches(entry.Name()) {
			continue
		}
		info, err := entry.Info()
		if err != nil { // it has gone
			continue
		}
		s := sighting{stateOf(info), entry.Name(), time.Now()}
		if f.marker != "" {
			marker, err := os.Stat(filepath.Join(f.dir, s.name+f.marker))
			if err != nil || changeTime(marker).Before(s.modified) && changeTime(marker).Before(s.changed) { // an old marker was for another file
				continue
			}
			s.changed = changeTime(marker)
		}
		if before := f.seen[s.name]; before.state == s.state {
			s = before
		}
		sightings, seen[s.name] = append(sightings, s), s
	}
	f.seen = seen
	slices.SortStableFunc(sightings, func(a, b sighting) int { return a.changed.Compare(b.changed) })
	return sightings, err
}

// Claim takes the files that are complete, and returns all that have been taken and not yet filed, in order.
func (f *Folder) Claim() ([]Arrival, error) {
	waiting, err := f.waiting()
	if err != nil {
		return nil, err
	}
	sightings, err := f.look()
	for _, s := range sightings {
		if time.Since(s.since) < f.settle { // those after it came later, and wait their turn
			break
		}
		if beingWritten(filepath.Join(f.dir, s.name)) {
			continue
		}
		arrival, failure := f.take(s.name)
		if failure == nil {
			waiting = append(waiting, arrival)
		} else if !errors.Is(failure, fs.ErrNotExist) {
			return waiting, failure
		}
	}
	return waiting, err
}

func (f *Folder) take(name string) (Arrival, error) {
	if now := time.Now().UTC(); now.Sub(f.latest) >= time.Microsecond {
		f.latest = now
	} else { // IDs must rise, whatever the clock does
		f.latest = f.latest.Add(time.Microsecond)
	}
	a := Arrival{ID: f.latest.Format(idTime) + "-" + strings.ToLower(rand.Text()[:8]), Name: name, folder: f}
	if err := os.MkdirAll(filepath.Dir(a.path()), 0o777); err != nil {
		return a, err
	}
	if err := os.Rename(filepath.Join(f.dir, name), a.path()); err != nil {
		return a, err
	}
	if f.marker != "" {
		_ = os.Remove(filepath.Join(f.dir, name+f.marker)) // one that stays is too old for the next file
	}
	// If a power cut took the move back after the run had committed, the file would arrive twice.
	return a, syncFolders(filepath.Dir(a.path()), f.claimed, f.dir)
}

func (f *Folder) waiting() (arrivals []Arrival, err error) {
	ids, err := os.ReadDir(f.claimed)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, id := range ids {
		stamp, _, _ := strings.Cut(id.Name(), "-")
		at, err := time.Parse(idTime, stamp)
		if err != nil {
			continue
		}
		if at.After(f.latest) {
			f.latest = at
		}
		files, err := os.ReadDir(filepath.Join(f.claimed, id.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if files = slices.DeleteFunc(files, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") }); len(files) > 0 {
			arrivals = append(arrivals, Arrival{ID: id.Name(), Name: files[0].Name(), folder: f})
		} else {
			_ = os.Remove(filepath.Join(f.claimed, id.Name()))
		}
	}
	return arrivals, err
}

func syncFolders(paths ...string) error {
	for _, path := range paths {
		folder, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(folder.Sync(), folder.Close()); err != nil {
			return err
		}
	}
	return nil
}
