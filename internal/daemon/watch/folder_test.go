package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/loader/loader/config"
)

type fixture struct {
	*testing.T
	*Folder
}

// watch returns a folder in which a file has settled as soon as it has been seen.
func watch(t *testing.T, dir, marker string) fixture {
	t.Helper()
	folder, err := NewFolder("job", config.Watching{Watch: filepath.Join(dir, "*"), Marker: marker, Settle: 1})
	if err != nil {
		t.Fatal(err)
	}
	return fixture{t, folder}
}

func (f fixture) write(names ...string) {
	for _, name := range names {
		time.Sleep(15 * time.Millisecond) // a file system's clock is coarse
		if err := os.WriteFile(filepath.Join(f.dir, name), []byte(name), 0o600); err != nil {
			f.Fatal(err)
		}
	}
}

func (f fixture) want(names string) []Arrival {
	f.Helper()
	arrivals, err := f.Claim(f.Context())
	var got []string
	for _, a := range arrivals {
		got = append(got, a.Name)
	}
	if err != nil || fmt.Sprint(got) != names {
		f.Fatalf("got %v (%v), want %s", got, err, names)
	}
	return arrivals
}

func TestOrderOutlastsARestart(t *testing.T) {
	f := watch(t, t.TempDir(), "")
	f.write("c", "a", ".hidden", "b.part", "~$b.xlsx", "b")
	old := time.Now().Add(-time.Hour) // as a copy that keeps times leaves it
	if err := os.Chtimes(filepath.Join(f.dir, "b"), old, old); err != nil || os.Symlink("b.part", filepath.Join(f.dir, "link")) != nil {
		t.Fatal(err)
	}
	f.want("[c a b]")
	f.Close()
	f = watch(t, f.dir, "")
	f.write("c")
	filed, err := f.want("[c a b c]")[0].File(t.Context(), []byte("{}"), false)
	if err != nil {
		t.Fatal(err)
	}
	f.want("[a b c]")
	if err := os.Rename(filed, filepath.Join(f.dir, filepath.Base(filed))); err != nil {
		t.Fatal(err)
	}
	f.want("[a b c c]")
}

func TestClaimsBelongToOneWatcher(t *testing.T) {
	dir := t.TempDir()
	open := func(job, pattern string) (fixture, error) {
		folder, err := NewFolder(job, config.Watching{Watch: filepath.Join(dir, pattern), Settle: 1})
		return fixture{t, folder}, err
	}
	prices, _ := open("default", "p*")
	stock, _ := open("default", "s*")
	prices.write("p1", "s1")
	claimed := prices.want("[p1]")[0]
	stock.want("[s1]")
	if _, err := open("default", "p*"); err == nil {
		t.Error("two daemons watch one pattern")
	}
	prices.Close()
	stock.Close()
	if renamed, _ := open("prices", "p?"); renamed.want("[p1]")[0].ID != claimed.ID {
		t.Error("the file has lost its identity")
	}
}

func TestAFileWaitsUntilItHasSettled(t *testing.T) {
	f := watch(t, t.TempDir(), "")
	f.settle = time.Hour
	f.write("a")
	f.want("[]")
	f.seen["a"] = sighting{f.seen["a"].state, "a", time.Now().Add(-2 * time.Hour)}
	f.write("a")
	f.want("[]")
	f.seen["a"] = sighting{f.seen["a"].state, "a", time.Now().Add(-2 * time.Hour)}
	f.want("[a]")
}

func TestAFileWaitsForItsOwnMarker(t *testing.T) {
	f := watch(t, t.TempDir(), ".ready")
	f.write("stale.ready", "stale", "a", "b", "b.ready")
	f.want("[b]")
	f.write("a.ready")
	f.settle = time.Hour
	f.want("[b a]")
}

func TestAFileWaitsUntilItIsClosed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells")
	}
	f := watch(t, t.TempDir(), "")
	file, err := os.Create(filepath.Join(f.dir, "slow"))
	if err != nil {
		t.Fatal(err)
	}
	f.write("quick")
	if waiting, err := f.Claim(t.Context()); len(waiting) > 0 || err == nil {
		t.Errorf("a later file overtook an open one: %v, %v", waiting, err)
	}
	_ = file.Close()
	slow := f.want("[slow quick]")[0]
	_, intact, err := slow.Source()
	if err != nil || !intact() || os.WriteFile(slow.Claimed.(claimedFile).path(), []byte("more"), 0o600) != nil || intact() {
		t.Errorf("a write after the claim went unnoticed (%v)", err)
	}
}
