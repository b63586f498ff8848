package testdb

import (
	"strings"

	gosqlite "github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
)

// RunWithFTS5 runs statements as an application whose SQLite has FTS5 and the maths functions, which the plain driver
// lacks. It returns the rows of all of them, with spaces between their values.
func RunWithFTS5(path, statements string) ([]string, error) {
	conn, err := gosqlite.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	if err := fts5.Register(conn); err != nil {
		return nil, err
	}
	if err := conn.Exec("PRAGMA trusted_schema = ON"); err != nil {
		return nil, err
	}

	var rows []string
	for {
		stmt, rest, err := conn.Prepare(statements)
		if err != nil || stmt == nil {
			return rows, err
		}
		for stmt.Step() {
			values := make([]string, stmt.ColumnCount())
			for i := range values {
				values[i] = stmt.ColumnText(i)
			}
			rows = append(rows, strings.Join(values, " "))
		}
		// Close repeats the error of the last step.
		if err := stmt.Close(); err != nil {
			return nil, err
		}
		statements = rest
	}
}
