package watch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/schema/columns"
)

// Folder is the Inbox of a watched folder.
//
// A file that is complete is claimed: moved to .loading/JOB/ID/NAME. That frees its name
// for the next, and gives the arrival an identity and a place in line that outlast a crash.
type Folder struct {
	dir, pattern, marker string
	claimed              string
	done, failed         string
	settle               time.Duration

	locks  []*os.File // on the pattern, and on the files that it has claimed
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

// NewFolder checks that the folder exists.
func NewFolder(job string, w config.Watching) (*Folder, error) {
	dir := filepath.Dir(w.Watch)
	f := &Folder{
		dir: dir, pattern: filepath.Base(w.Watch), marker: w.Marker, settle: w.Settle.Or(DefaultSettle),
		claimed: filepath.Join(dir, ".loading", fmt.Sprintf("%s-%08x", columns.Normalise(job), uint32(xxh3.HashString(job+"/"+filepath.Base(w.Watch))))),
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
	for _, path := range []string{filepath.Join(dir, ".loading", fmt.Sprintf("%016x.lock", xxh3.HashString(f.pattern))), filepath.Join(f.claimed, ".lock")} {
		lock, err := lockFile(path)
		if err != nil {
			f.Close()
			return nil, fmt.Errorf("another daemon or job is watching %s: %w", w.Watch, err)
		}
		f.locks = append(f.locks, lock)
	}
	return f, f.adopt()
}

func lockFile(path string) (*os.File, error) {
	lock, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o666)
	if err == nil {
		if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
			_ = lock.Close()
		}
	}
	return lock, err
}

// adopt takes over the matching files that a job had claimed before its name or pattern changed. They keep their IDs.
func (f *Folder) adopt() error {
	others, err := os.ReadDir(filepath.Dir(f.claimed))
	for _, entry := range others {
		other := &Folder{claimed: filepath.Join(filepath.Dir(f.claimed), entry.Name())}
		lock, taken := lockFile(filepath.Join(other.claimed, ".lock"))
		if taken != nil {
			continue
		}
		left, _ := other.waiting()
		for _, a := range left {
			if err == nil && f.matches(a.Name) {
				err = os.Rename(filepath.Join(other.claimed, a.ID), filepath.Join(f.claimed, a.ID))
			}
		}
		_ = lock.Close()
	}
	return err
}

// Close implements Inbox.
func (f *Folder) Close() {
	for _, lock := range f.locks {
		_ = lock.Close()
	}
}

// Interval implements Inbox.
func (f *Folder) Interval() time.Duration {
	return min(max(f.settle/4, 10*time.Millisecond), time.Second)
}

func (f *Folder) matches(name string) bool {
	return matches(f.pattern, name) && (f.marker == "" || !strings.HasSuffix(name, f.marker))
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
			if !changeTime(marker).Before(s.changed) { // it says that the file is complete
				s.since = time.Time{}
			}
			s.changed = changeTime(marker)
		}
		if before := f.seen[s.name]; before.state == s.state {
			s = before
		}
		sightings, seen[s.name] = append(sightings, s), s
	}
	f.seen = seen
	slices.SortStableFunc(sightings, func(a, b sighting) int { return cmp.Or(a.changed.Compare(b.changed), a.modified.Compare(b.modified)) })
	return sightings, err
}

// Claim implements Inbox.
func (f *Folder) Claim(context.Context) (waiting []Arrival, err error) {
	if waiting, err = f.waiting(); err != nil {
		return nil, err
	}
	defer func() {
		if len(waiting) > 0 {
			waiting[0].Next = true
		}
	}()
	sightings, err := f.look()
	for i, s := range sightings {
		if time.Since(s.since) < f.settle { // those after it came later, and wait their turn
			break
		}
		if beingWritten(filepath.Join(f.dir, s.name)) {
			if i < len(sightings)-1 {
				err = fmt.Errorf("%s is still open for writing, and the files that came after it wait for it", s.name)
			}
			break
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
	c := claimedFile{f, f.latest.Format(idTime) + "-" + strings.ToLower(rand.Text()[:8]), ownName(name)}
	if err := os.MkdirAll(filepath.Dir(c.path()), 0o777); err != nil {
		return Arrival{}, err
	}
	if err := os.Rename(filepath.Join(f.dir, name), c.path()); err != nil {
		return Arrival{}, err
	}
	if f.marker != "" {
		_ = os.Remove(filepath.Join(f.dir, name+f.marker)) // one that stays is too old for the next file
	}
	// If a power cut took the move back after the run had committed, the file would arrive twice.
	return c.arrival(), syncFolders(filepath.Dir(c.path()), f.claimed, f.dir)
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
			arrivals = append(arrivals, claimedFile{f, id.Name(), files[0].Name()}.arrival())
		} else {
			_ = os.Remove(filepath.Join(f.claimed, id.Name()))
		}
	}
	return arrivals, err
}
