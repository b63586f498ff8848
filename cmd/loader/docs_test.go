package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/loader/loader/internal/testenv/testdb"
)

var consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```\n")

// TestDocs runs each page's console blocks, in order, beside a copy of the examples.
func TestDocs(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, path := range append(pages, "../../README.md") {
		page := readFile(t, path)
		kinds := []string{testdb.SQLite}
		if filepath.Base(path) == "nightly-feed.md" {
			kinds = append(kinds, testdb.Postgres)
		}
		for i := 0; i < len(kinds) && consoleBlock.MatchString(page); i++ {
			t.Run(filepath.Base(path)+"/"+kinds[i], func(t *testing.T) {
				folder, db := t.TempDir(), testdb.New(t, kinds[i])
				if err := os.CopyFS(filepath.Join(folder, "examples"), os.DirFS("../../examples")); err != nil {
					t.Fatal(err)
				}
				got := consoleBlock.ReplaceAllStringFunc(page, func(block string) string {
					return "```console\n" + replay(t, folder, db.URL, "", consoleBlock.FindStringSubmatch(block)[1]) + "```\n"
				})
				if *update && i == 0 && clock.ReplaceAllString(got, "$1") != clock.ReplaceAllString(page, "$1") {
					page = got
					writeFile(t, path, page)
				}
				sameTranscript(t, got, page)
			})
		}
	}
}

func TestTheCommandReferenceIsTheHelp(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Commands\n\nThis page is each command's `--help`. `go test ./cmd/loader -update` rewrites it.\n")
	for _, command := range newRootCommand(new(app)).Commands() {
		page.WriteString("\n## " + command.Name() + "\n\n```text\n")
		if code := run(t.Context(), []string{command.Name(), "--help"}, nil, &page, &page); code != exitDone {
			t.Fatalf("%s --help: exit code %d", command.Name(), code)
		}
		page.WriteString("```\n")
	}
	const path = "../../docs/commands.md"
	if *update {
		writeFile(t, path, page.String())
	}
	sameTranscript(t, page.String(), readFile(t, path))
}
