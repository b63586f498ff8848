package main

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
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

// refusal is the status and the code of an error from S3.
type refusal struct {
	status int
	code   string
}

// refuseRequests passes requests on to a bucket's server, but for those to which decide gives a refusal.
func refuseRequests(t *testing.T, b testbucket.Bucket, decide func(*http.Request) refusal) string {
	target, _ := url.Parse(b.Endpoint)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := decide(r)
		if answer.status == 0 {
			proxy.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(answer.status)
		_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>No.</Message></Error>", answer.code)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnObjectThatCannotBeReadHoldsNothingUp(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		t.Parallel()
		db = db.Apart(t)
		b := testbucket.New(t)
		unreadable := map[string]refusal{
			"1-denied.csv":   {status: http.StatusForbidden, code: "AccessDenied"},
			"2-archived.csv": {status: http.StatusForbidden, code: "InvalidObjectState"},
			"3-key.csv":      {status: http.StatusBadRequest, code: "KMS.DisabledException"},
			"4-gone.csv":     {status: http.StatusNotFound, code: "NoSuchKey"},
		}
		endpoint := refuseRequests(t, b, func(r *http.Request) refusal {
			if r.Method == http.MethodDelete && path.Base(r.URL.Path) == "5-locked.csv" {
				return refusal{status: http.StatusForbidden, code: "AccessDenied"}
			}
			return unreadable[path.Base(r.URL.Path)]
		})
		for _, name := range append(slices.Sorted(maps.Keys(unreadable)), "5-locked.csv", "6-good.csv") {
			b.Put("in/"+name, "n\n"+name[:1]+"\n")
		}

		// Retention must not forget the objects that are still there.
		p := startDaemon(t, t.TempDir(), db.URL, fmt.Sprintf(
			"serve --watch 's3://%s/in/*.csv' --table t --settle 1s --retention 1s --s3-endpoint %s", b.Name, endpoint))
		p.awaitLog("moved a file\" job=default to=s3://" + b.Name + "/in/done/")
		p.awaitLog("5-locked.csv stays where it is")
		eventually(t, "the good object's record was pruned", func() bool {
			return number(db, "SELECT count(*) FROM _loader_objects") == 5
		})
		p.stop(syscall.SIGTERM)
		p.start()
		b.Put("in/7-good.csv", "n\n7\n")
		p.awaitLog("7-good.csv")
		eventually(t, "the last object was moved", func() bool { return len(b.Keys("in/7")) == 0 })

		wantRows(t, db, "SELECT n FROM t ORDER BY 1", "5, 6, 7")
		failures := db.Rows(t, "SELECT error FROM _loader_runs WHERE status = 'failed' ORDER BY run")
		reasons := []string{"AccessDenied", "InvalidObjectState", "KMS.DisabledException", "there is no such object"}
		if !slices.EqualFunc(failures, reasons, strings.Contains) || len(b.Keys("in/failed/")) != len(reasons) {
			t.Errorf("the failed runs are %q, and their reports %q", failures, b.Keys("in/failed/"))
		}
	})
}

func TestAnObjectOutlastsPassingFaults(t *testing.T) {
	t.Parallel()
	b := testbucket.New(t)
	db := testdb.New(t, testdb.SQLite)
	b.Put("in/a.csv", "n\n1\n")

	// The login fails at the first download, and with it every listing. Then only the downloads fail.
	var state atomic.Pointer[refusal]
	denied := &refusal{status: http.StatusForbidden, code: "AccessDenied"}
	endpoint := refuseRequests(t, b, func(r *http.Request) refusal {
		isDownload := path.Base(r.URL.Path) == "a.csv"
		if isDownload {
			state.CompareAndSwap(nil, denied)
		}
		if now := state.Load(); isDownload || now == denied {
			return *now
		}
		return refusal{}
	})
	p := startDaemon(t, t.TempDir(), db.URL, fmt.Sprintf(
		"serve --watch 's3://%s/in/*.csv' --table t --settle 1s --s3-endpoint %s", b.Name, endpoint))
	for _, next := range []*refusal{{status: http.StatusBadRequest, code: "KMS.ThrottlingException"}, {}} {
		tries := strings.Count(p.log(), "cannot load a file yet")
		eventually(t, "it was put off", func() bool { return strings.Count(p.log(), "cannot load a file yet") > tries })
		state.Store(next)
	}
	p.awaitLog("moved a file")
	wantRows(t, db, "SELECT status, n FROM _loader_runs, t", `"committed" 1`)
}

func TestAContainersLoginWorksWithAnyServer(t *testing.T) {
	t.Parallel()
	b := testbucket.New(t)
	b.Put("t.csv", "n\n42\n")
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		const login = `{"AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": "2999-01-01T00:00:00Z"}`
		_, _ = fmt.Fprintf(w, login, testbucket.Key, testbucket.Secret)
	}))
	defer agent.Close()

	const noKeys = "unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY; " +
		"export AWS_EC2_METADATA_DISABLED=true AWS_SHARED_CREDENTIALS_FILE=none; "
	read := " loader print s3://" + b.Name + "/t.csv --s3-endpoint " + b.Endpoint
	wantRun(t, t.TempDir(), "", noKeys+read, exitFailed, "Access Denied")
	wantRun(t, t.TempDir(), "", noKeys+"AWS_CONTAINER_CREDENTIALS_FULL_URI="+agent.URL+read, exitDone, "42")
}

func TestAWatchedPrefixLeavesAJoinedObjectAlone(t *testing.T) {
	t.Parallel()
	b := testbucket.New(t)
	db := testdb.New(t, testdb.SQLite)
	b.Put("in/brands.csv", "sku,brand\nA,x\n")
	b.Put("in/feed.csv", "sku\nA\n")
	startDaemon(t, t.TempDir(), db.URL, fmt.Sprintf(
		"serve --watch 's3://%s/in/*.csv' --join s3://%[1]s/in/brands.csv --on sku --table t --settle 1s --s3-endpoint %s",
		b.Name, b.Endpoint)).awaitLog("moved a file")
	wantRows(t, db, "SELECT brand FROM t", `"x"`)
	wantRows(t, db, "SELECT count(*) FROM _loader_objects", "1")
}
