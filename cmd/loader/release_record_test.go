package main

import (
	"bytes"
	"compress/gzip"
	"flag"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/loader/loader/internal/testenv/testdb"
)

var (
	releaseName   = flag.String("release-name", "", "for TestRecordRelease: fill the folder testdata/release-`NAME`")
	releaseBinary = flag.String("release-binary", "", "for TestRecordRelease: the absolute `path` of its binary")
)

// TestRecordRelease makes the fixtures of TestDatabasesOfReleases with a release's binary. It runs history.txt on an
// empty database of each kind and saves the result, and then records what the release prints for cases.txt.
func TestRecordRelease(t *testing.T) {
	if *releaseName == "" && *releaseBinary == "" {
		t.Skip("this records fixtures, and runs only with -release-name and -release-binary")
	}
	if *releaseName == "" || !filepath.IsAbs(*releaseBinary) {
		t.Fatal("give both -release-name and -release-binary, the second as an absolute path")
	}
	release := releaseFixture{folder: releaseFolderPrefix + *releaseName, binary: *releaseBinary}

	history := readFile(t, release.path("history.txt"))
	history = outputOnBothKinds(t, func(db testdb.DB) string {
		return release.recordHistory(t, db, history)
	})
	writeFile(t, release.path("history.txt"), history)

	var sections []string
	for _, c := range release.cases(t) {
		output := outputOnBothKinds(t, func(db testdb.DB) string {
			release.restore(t, db)
			return release.run(t, db, c.transcript)
		})
		sections = append(sections, "== "+c.name+"\n"+output)
	}
	writeFile(t, release.path("cases.txt"), strings.Join(sections, "\n"))
}

// outputOnBothKinds returns the transcript that run gives for an empty database, which must not depend on its kind.
func outputOnBothKinds(t *testing.T, run func(testdb.DB) string) string {
	t.Helper()
	onSQLite := run(testdb.New(t, testdb.SQLite))
	onPostgres := run(testdb.New(t, testdb.Postgres))
	sameTranscript(t, onPostgres, onSQLite)
	return onSQLite
}

// recordHistory runs the history on an empty database, saves that database, and returns the history's output.
func (r releaseFixture) recordHistory(t *testing.T, db testdb.DB, history string) string {
	t.Helper()
	if err := os.RemoveAll(r.path(db.Kind)); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(r.path(db.Kind), 0o755); err != nil {
		t.Fatal(err)
	}

	output := r.run(t, db, history)
	if db.Kind == testdb.SQLite {
		writeFile(t, r.path(releaseSQLiteFile), gzipSQLiteFile(t, db.URL))
	} else {
		writeFile(t, r.path(releasePostgresFile), dumpPostgresSchema(t, db.URL))
	}
	return output
}

// gzipSQLiteFile compresses the file itself, since a dump would lose the pages that the loader wrote without SQLite.
func gzipSQLiteFile(t *testing.T, path string) string {
	t.Helper()
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 {
		t.Fatal("part of the database is still in its write-ahead log")
	}

	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	if _, err := writer.Write([]byte(readFile(t, path))); err != nil {
		t.Fatal(err)
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return zipped.String()
}

// unportableDumpLine matches the lines of a dump that only psql reads, that only some versions of the server accept,
// or that make the schema. It also matches comments and blank lines.
var unportableDumpLine = regexp.MustCompile(
	`(?m)^(\\(un)?restrict .*|SET .*;|SELECT pg_catalog\.set_config\(.*|CREATE SCHEMA .*|--.*|)\n`)

// dumpPostgresSchema returns plain SQL that fills a schema as the test's own is filled.
func dumpPostgresSchema(t *testing.T, databaseURL string) string {
	t.Helper()
	address, err := url.Parse(databaseURL)
	if err != nil {
		t.Fatal(err)
	}

	// The driver takes these settings in a URL, but pg_dump does not.
	query := address.Query()
	schema := query.Get("search_path")
	query.Del("search_path")
	query.Del("timezone")
	address.RawQuery = query.Encode()

	pgDump := exec.CommandContext(t.Context(), "pg_dump", "--dbname", address.String(), "--schema", schema,
		"--no-owner", "--no-privileges", "--encoding=UTF8", "--rows-per-insert=1000")
	pgDump.Env = append(os.Environ(), "PGTZ=UTC")
	pgDump.Stderr = os.Stderr
	output, err := pgDump.Output()
	if err != nil {
		t.Fatalf("pg_dump: %v", err)
	}

	dump := unportableDumpLine.ReplaceAllString(string(output), "")
	dump = strings.ReplaceAll(dump, schema, releaseSchema)
	return "-- TestRecordRelease made this with pg_dump. Never edit it: every later release must open it.\n" + dump
}
