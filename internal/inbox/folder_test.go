package inbox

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
	arrivals, err := f.Claim()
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
	f = watch(t, f.dir, "")
	f.write("c")
	if _, err := f.want("[c a b c]")[0].File([]byte("{}"), true); err != nil {
		t.Fatal(err)
	}
	f.want("[a b c]")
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
	f.want("[quick]")
	_ = file.Close()
	slow := f.want("[quick slow]")[1]
	_, intact, err := slow.Source()
	if err != nil || !intact() || os.WriteFile(slow.path(), []byte("more"), 0o600) != nil || intact() {
		t.Errorf("a write after the claim went unnoticed (%v)", err)
	}
}
