package watch

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/loader/loader/config"
)

// openFolder returns a folder in which a file is complete as soon as it has been seen.
func openFolder(t *testing.T, job string, w config.Watching, reserved ...string) *Folder {
	t.Helper()
	w.Settle = config.Duration(time.Nanosecond)
	own := Reserved{List: func() []string { return reserved }, Log: slog.New(slog.DiscardHandler)}
	folder, err := NewFolder(job, w, nil, own)
	check(t, err)
	t.Cleanup(folder.Close)
	return folder
}

func watchAll(t *testing.T, dir string) *Folder {
	t.Helper()
	return openFolder(t, "job", config.Watching{Watch: filepath.Join(dir, "*")})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write makes files that arrive in the given order.
func write(t *testing.T, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		time.Sleep(15 * time.Millisecond) // A file system's clock is coarse.
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600))
	}
}

// wantWaiting claims files, and checks the names of all that then wait.
func wantWaiting(t *testing.T, folder *Folder, want string) []Arrival {
	t.Helper()
	arrivals, err := folder.Claim(t.Context())
	check(t, err)

	var names []string
	for _, a := range arrivals {
		names = append(names, a.Name)
	}
	if fmt.Sprint(names) != want {
		t.Fatalf("got %v, want %s", names, want)
	}
	return arrivals
}

func TestOrderOutlastsARestart(t *testing.T) {
	dir := t.TempDir()
	folder := watchAll(t, dir)
	write(t, dir, "c", "a", ".hidden", "b.part", "~$b.xlsx", "b")
	old := time.Now().Add(-time.Hour) // A copy can keep its original's times.
	check(t, os.Chtimes(filepath.Join(dir, "b"), old, old))
	check(t, os.Symlink("b.part", filepath.Join(dir, "link")))
	wantWaiting(t, folder, "[c a b]")

	folder.Close()
	folder = watchAll(t, dir)
	write(t, dir, "c")
	first := wantWaiting(t, folder, "[c a b c]")[0]

	archived, err := first.File.Archive(t.Context(), []byte("{}"), false)
	check(t, err)
	wantWaiting(t, folder, "[a b c]")

	check(t, os.Rename(archived, filepath.Join(dir, filepath.Base(archived))))
	wantWaiting(t, folder, "[a b c c]")
}

func TestClaimsBelongToOneWatcher(t *testing.T) {
	dir := t.TempDir()
	watching := func(pattern string) config.Watching { return config.Watching{Watch: filepath.Join(dir, pattern)} }
	prices := openFolder(t, "default", watching("p*"))
	stock := openFolder(t, "default", watching("s*"))
	write(t, dir, "p1", "s1")
	claimed := wantWaiting(t, prices, "[p1]")[0]
	wantWaiting(t, stock, "[s1]")

	if _, err := NewFolder("default", watching("p*"), nil, Reserved{}); err == nil {
		t.Error("two daemons watch one pattern")
	}

	prices.Close()
	stock.Close()
	renamed := openFolder(t, "prices", watching("p?"))
	adopted := wantWaiting(t, renamed, "[p1]")[0]
	if adopted.ID != claimed.ID {
		t.Error("the file has lost its identity")
	}
}

func TestAFileWaitsUntilItHasStoppedChanging(t *testing.T) {
	dir := t.TempDir()
	folder := watchAll(t, dir)
	folder.stableFor = time.Hour
	letTwoHoursPass := func() {
		c := folder.seen["a"]
		c.stableSince = time.Now().Add(-2 * time.Hour)
		folder.seen["a"] = c
	}

	write(t, dir, "a")
	wantWaiting(t, folder, "[]")

	letTwoHoursPass()
	write(t, dir, "a")
	wantWaiting(t, folder, "[]")

	letTwoHoursPass()
	wantWaiting(t, folder, "[a]")
}

func TestAFileWaitsForItsOwnMarker(t *testing.T) {
	dir := t.TempDir()
	folder := openFolder(t, "job", config.Watching{Watch: filepath.Join(dir, "*"), Marker: ".ready"})
	write(t, dir, "stale.ready", "stale", "a", "b", "b.ready")
	wantWaiting(t, folder, "[b]")

	write(t, dir, "a.ready")
	folder.stableFor = time.Hour
	wantWaiting(t, folder, "[b a]")
}

func TestAFileWaitsUntilItIsClosed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a file is open for writing")
	}
	dir := t.TempDir()
	folder := watchAll(t, dir)
	file, err := os.Create(filepath.Join(dir, "slow"))
	check(t, err)
	write(t, dir, "quick")
	if waiting, err := folder.Claim(t.Context()); len(waiting) > 0 || err == nil {
		t.Errorf("a later file overtook an open one: %v, %v", waiting, err)
	}

	check(t, file.Close())
	slow := wantWaiting(t, folder, "[slow quick]")[0].File.(claimedFile)
	_, intact, err := slow.Source()
	check(t, err)
	if !intact() {
		t.Error("a file that nobody has written to is not intact")
	}

	check(t, os.WriteFile(slow.path(), []byte("more"), 0o600))
	if intact() {
		t.Error("a write after the claim went unnoticed")
	}
}

func TestReservedFilesStayUnderAnyName(t *testing.T) {
	dir := t.TempDir()
	elsewhere := t.TempDir()
	write(t, elsewhere, "outside")
	write(t, dir, "named", "target")
	check(t, os.Link(filepath.Join(elsewhere, "outside"), filepath.Join(dir, "hard-link")))
	check(t, os.Symlink(filepath.Join(dir, "target"), filepath.Join(elsewhere, "link")))
	check(t, os.Symlink(dir, filepath.Join(elsewhere, "folder")))

	var reserved []string
	for _, name := range []string{"outside", "link", "folder/named", "folder/later", "feed"} {
		reserved = append(reserved, filepath.Join(elsewhere, name))
	}
	folder := openFolder(t, "job", config.Watching{Watch: filepath.Join(dir, "*")}, reserved...)
	wantWaiting(t, folder, "[]")

	write(t, dir, "later", "feed")
	wantWaiting(t, folder, "[feed]")
}
