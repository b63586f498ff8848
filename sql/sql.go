// Package sql holds the loader's SQL: migrations and queries for each dialect,
// and the queries that all dialects share.
package sql

import (
	"embed"
	"io/fs"
	"strings"
	"sync"
)

//go:embed common postgres sqlite
var files embed.FS

// Migrations returns a dialect's migrations in order, each as its statements.
// A released migration never changes, and its position from 1 is its version.
func Migrations(dialect string) (migrations [][]string) {
	for _, text := range read(dialect + "/migrations/*.sql") {
		migrations = append(migrations, strings.Split(strings.TrimSuffix(text, ";\n"), ";\n"))
	}
	return migrations
}

// Query returns the statement that follows "-- name: NAME" in the dialect's
// files or the common ones. It panics if there is none.
func Query(dialect, name string) string {
	for _, folder := range []string{dialect, "common"} {
		if statement, ok := queries()[folder+"/"+name]; ok {
			return statement
		}
	}
	panic("sql: no query " + name + " for " + dialect)
}

var queries = sync.OnceValue(func() map[string]string {
	named := map[string]string{}
	for _, folder := range []string{"common", "postgres", "sqlite"} {
		for _, text := range read(folder + "/*.sql") {
			for _, section := range strings.Split(text, "-- name: ")[1:] {
				name, statement, _ := strings.Cut(section, "\n")
				named[folder+"/"+name] = strings.TrimRight(statement, ";\n")
			}
		}
	}
	return named
})

// read ignores errors, since embedded files cannot fail to be read.
func read(pattern string) (texts []string) {
	paths, _ := fs.Glob(files, pattern)
	for _, path := range paths {
		text, _ := files.ReadFile(path)
		texts = append(texts, string(text))
	}
	return texts
}
