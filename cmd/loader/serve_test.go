package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/resource"
	"github.com/loader/loader/internal/testenv/testdb"
	"github.com/loader/loader/sink"
)

func wantRows(t *testing.T, db testdb.DB, query, want string) {
	t.Helper()
	if got := strings.Join(db.Rows(t, query), ", "); got != want {
		t.Errorf("%s:\ngot  %s\nwant %s", query, got, want)
	}
}

func TestServesDuringTheFirstLoad(t *testing.T) {
	folder := t.TempDir()
	db := testdb.New(t, testdb.SQLite)
	pipe := filepath.Join(folder, "t.csv")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	p := startDaemon(t, folder, db.URL, "t.csv --serve")
	p.awaitPage("/api/v1/status", `"state":"running"`)
	p.awaitPage("/api/v1/tables", `{"tables":[]}`)
	writeFile(t, pipe, "sku,v\na,1\nb\n")
	p.awaitPage("/api/v1/tables/t/count", `{"count":1}`)
	check := "loader serve --check --listen " + strings.TrimPrefix(p.url, "http://")
	if err := shell(folder, db.URL, check).Run(); err != nil {
		t.Errorf("%s: %v", check, err)
	}
	if code := p.stop(syscall.SIGTERM); code != exitRejected || shell(folder, db.URL, check).Run() == nil {
		t.Errorf("exit code %d, or the check passed with no daemon", code)
	}
}

func TestWatchedFolder(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		folder := t.TempDir()
		in := makeFolder(t, folder, "in")
		writeFile(t, filepath.Join(in, "z came while it was down.csv"), "v\n1\n")
		p := startDaemon(t, folder, db.URL, "serve --watch 'in/*.csv' --table t --settle 50ms")
		// The files have one name, and some content comes again.
		for i, text := range []string{"v\n2\n", "v\n1\n", "v\n\"open\n", "v\n2\n"} {
			writeFile(t, filepath.Join(in, "feed.csv"), text)
			eventually(t, "the file was moved", func() bool { return len(matches(in, "[df]*", "*.csv")) == i+2 })
		}
		wantRows(t, db, "SELECT v FROM t ORDER BY _id", "1, 2, 1, 2")
		failed := matches(in, "failed", "*_feed.csv.report.json")
		done := matches(in, "done", "*_feed.csv.report.json")
		if len(failed) != 1 || len(done) != 3 {
			t.Fatalf("the reports are %v and %v", failed, done)
		}
		if report := readFile(t, failed[0]); !strings.Contains(report, "quote") {
			t.Errorf("the failed file's report is %s", report)
		}
		if report := readFile(t, done[0]); !strings.Contains(report, `"run": 2`) {
			t.Errorf("the first loaded feed's report is %s", report)
		}

		// This is how a crash just after the commit leaves a file.
		p.stop(syscall.SIGKILL)
		loaded := strings.TrimSuffix(done[0], ".report.json")
		id, _, _ := strings.Cut(filepath.Base(loaded), "_")
		if err := os.Rename(loaded, filepath.Join(makeFolder(t, in, ".loading", "default", id), "feed.csv")); err != nil {
			t.Fatal(err)
		}
		p.start()
		p.awaitLog("moved a file")
		wantRows(t, db, "SELECT count(*) FROM t", "4")
		p.awaitPage("/metrics", `loader_job_last_success_timestamp_seconds{loader_job="default"} 1.`)
	})
}

// holdTable keeps runs on table t waiting, until it is closed.
func holdTable(t *testing.T, db testdb.DB) sink.Tx {
	t.Helper()
	opened, err := resource.OpenDB(db.URL, "", pipeline.Budget{Tuning: config.Tuning{MaxBatches: 1}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	tx, err := opened.Begin(t.Context(), sink.TxOptions{Lock: []string{"t"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tx.Close)
	return tx
}

func TestSIGTERMFinishesOrRollsBack(t *testing.T) {
	for grace, want := range map[string]string{"1m": "1 0", "50ms": "0 1"} {
		testdb.Each(t, func(t *testing.T, db testdb.DB) {
			folder := t.TempDir()
			db.Exec(t, "CREATE TABLE t (v int)")
			held := holdTable(t, db)
			writeFile(t, filepath.Join(folder, "a.csv"), "v\n1\n")
			p := startDaemon(t, folder, db.URL, "serve --watch '*.csv' --table t --settle 10ms --grace "+grace)
			p.awaitPage("/api/v1/status", `"state":"running"`)
			_ = p.cmd.Process.Signal(syscall.SIGTERM)
			if grace == "1m" {
				p.awaitPage("/readyz", "stopping")
				held.Close()
			}
			if err := p.cmd.Wait(); err != nil {
				t.Error(err)
			}
			held.Close()
			done := matches(folder, "done", "*.csv")
			waiting := matches(folder, ".loading", "*", "*", "a.csv")
			if got := fmt.Sprint(len(done), len(waiting)); got != want {
				t.Errorf("with a grace of %s, the files done and waiting are %s", grace, got)
			}
			wantRows(t, db, "SELECT count(*) FROM t", want[:1])
		})
	}
}

func TestAnOutageFailsNoFile(t *testing.T) {
	folder := t.TempDir()
	port, err := testdb.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(folder, "a.csv"), "v\n1\n")
	unreachable := "postgres://user:secret@127.0.0.1:" + port + "/none"
	p := startDaemon(t, folder, unreachable, "serve --watch '*.csv' --table t --settle 10ms")
	p.awaitLog("retry_in=500ms")
	p.awaitPage("/api/v1/status", `"waiting":1,"error":`)
	ready, _ := p.get("/readyz")
	healthy, _ := p.get("/healthz")
	if ready != http.StatusServiceUnavailable || healthy != http.StatusOK {
		t.Errorf("ready %d, healthy %d", ready, healthy)
	}
	if failed := matches(folder, "failed", "*"); failed != nil {
		t.Errorf("these failed: %v", failed)
	}
	if strings.Contains(p.log(), "secret") {
		t.Error("the log has the password")
	}
}

func TestAnyOtherInterfaceGetsAToken(t *testing.T) {
	needsToken := map[string]bool{"127.0.0.1": false, "::1": false, "0.0.0.0": true, "::": true, "192.0.2.1": true}
	for address, want := range needsToken {
		ip := net.ParseIP(address)
		if made := tokenFor(ip, ""); (len(made) >= 26) != want {
			t.Errorf("%s gets the token %q", address, made)
		}
		if kept := tokenFor(ip, "given"); kept != "given" {
			t.Errorf("%s replaces the given token with %q", address, kept)
		}
	}
}
