package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/loader/loader/internal/testenv/testbucket"
	"github.com/loader/loader/internal/testenv/testdb"
)

func TestAnObjectIsReadLikeAFile(t *testing.T) {
	t.Parallel()
	b := testbucket.New(t)
	db := testdb.New(t, testdb.SQLite)
	folder := t.TempDir()
	b.Put("in/Price List 100%.csv", "\ufeffsku;price\r\nB;1,5\r\nA;2\r\n")
	object := "'s3://" + b.Name + "/in/Price List 100%.csv'"
	endpoint := " --s3-endpoint " + b.Endpoint

	wantRun(t, folder, db.URL, "loader "+object+endpoint, exitDone, "new table price_list_100")
	wantRows(t, db, "SELECT price FROM price_list_100 WHERE sku = 'B'", "1.5")
	join := fmt.Sprintf(`printf 'sku\nA\n' | AWS_ENDPOINT_URL=%s loader print - --join %s --on sku`, b.Endpoint, object)
	wantRun(t, folder, "", join, exitDone, "A,2")
	wantRun(t, folder, "", "loader inspect "+object+endpoint, exitDone, "2 rows")

	missing := "s3://" + b.Name + "/none.csv"
	wantRun(t, folder, "", "loader count "+missing+endpoint, exitFailed, "none.csv: there is no such object")
	wantRun(t, folder, "", "AWS_SECRET_ACCESS_KEY=wrong loader count "+object+endpoint, exitFailed, "signature")
}

// cutDownloads returns the URL of a proxy for a bucket's server. It breaks off the download of a CSV file while cuts
// is above 0, and counts cuts down.
func cutDownloads(t *testing.T, b testbucket.Bucket, cuts *atomic.Int64) string {
	target, _ := url.Parse(b.Endpoint)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isDownload := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, ".csv")
		if !isDownload || cuts.Add(-1) < 0 {
			proxy.ServeHTTP(w, r)
			return
		}
		whole := httptest.NewRecorder()
		proxy.ServeHTTP(whole, r)
		for name, values := range whole.Header() {
			w.Header()[name] = values
		}
		_, _ = w.Write(whole.Body.Bytes()[:len("sku\nA\n")])
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestADownloadThatIsCutShortFailsTheRun(t *testing.T) {
	t.Parallel()
	b := testbucket.New(t)
	db := testdb.New(t, testdb.SQLite)
	b.Put("t.csv", "sku\nA\nB\n")
	var cuts atomic.Int64
	load := "loader s3://" + b.Name + "/t.csv --mode sync --s3-endpoint " + cutDownloads(t, b, &cuts)
	wantRun(t, t.TempDir(), db.URL, load, exitDone)
	cuts.Store(1)
	wantRun(t, t.TempDir(), db.URL, load, exitFailed, "cut short after 6 of 8 bytes")
	wantRows(t, db, "SELECT count(*) FROM t", "2")
}

// filed counts the CSV files under a prefix, and not their reports.
func filed(b testbucket.Bucket, prefix string) int {
	return len(slices.DeleteFunc(b.Keys(prefix), func(key string) bool { return !strings.HasSuffix(key, ".csv") }))
}

func TestAWatchedPrefix(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		t.Parallel()
		b := testbucket.New(t)
		db = db.Apart(t)
		b.Put("in/a.csv", "sku\nA\nB\n")
		b.Put("in/bad.csv", "")
		b.Put("in/other.txt", "sku\nC\n")
		b.Put("in/deeper/c.csv", "sku\nC\n")
		var cuts atomic.Int64
		cuts.Store(1)

		const serve = "serve --watch 's3://%s/in/*.csv' --table t --mode append --settle 1s --s3-endpoint %s"
		p := startDaemon(t, t.TempDir(), db.URL, fmt.Sprintf(serve, b.Name, cutDownloads(t, b, &cuts)))
		p.awaitLog("cut short")
		eventually(t, "both files were filed", func() bool {
			return filed(b, "in/done/") == 1 && filed(b, "in/failed/") == 1 && filed(b, "in/a") == 0
		})

		b.Put("in/a.csv", "sku\nA\nB\n")
		eventually(t, "the file was loaded again", func() bool {
			return len(b.Keys("in/done/")) == 4 && filed(b, "in/a") == 0
		})
		wantRows(t, db, "SELECT count(*), count(DISTINCT sku) FROM t", "4 2")
		if _, tables := p.get("/api/v1/tables"); strings.Contains(tables, "river") {
			t.Errorf("the console lists the queue: %s", tables)
		}
	})
}

func TestAnObjectWaitsForItsJoinAndOutlastsItsJobsName(t *testing.T) {
	t.Parallel()
	const config = `
s3-endpoint: %s
jobs:
  %s:
    watch: s3://%s/in/*.csv
    table: t
    settle: 1s
    stages: [join: {file: 's3://%[3]s/side.csv', on: sku}]
`
	b := testbucket.New(t)
	db := testdb.New(t, testdb.SQLite)
	folder := t.TempDir()
	b.Put("in/a.csv", "sku\nA\n")
	start := func(job string) *process {
		writeFile(t, filepath.Join(folder, "jobs.yaml"), fmt.Sprintf(config, b.Endpoint, job, b.Name))
		return startDaemon(t, folder, db.URL, "serve -c jobs.yaml")
	}
	p := start("one")
	p.awaitLog("cannot load a file yet")
	p.stop(syscall.SIGTERM)
	b.Put("side.csv", "sku,n\nA,1\n")
	start("two").awaitLog("moved a file")
	wantRows(t, db, "SELECT n FROM t", "1")
}
