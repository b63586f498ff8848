package testdb

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	_ "github.com/mattn/go-sqlite3" // the driver
)

// Run runs a query or some statements, and spells each row alike for both
// databases: texts in quotes, numbers with no needless zeros, booleans as 1 or 0, and NULL.
func Run(url, statements string) ([]string, error) {
	if strings.HasPrefix(url, "postgres") {
		return runPostgres(url, statements)
	}
	db, err := sql.Open("sqlite3", url+"?_foreign_keys=1&_busy_timeout=20000")
	if err != nil {
		return nil, err
	}
	defer func() { _ = db.Close() }()
	if !strings.HasPrefix(statements, "SELECT") && !strings.HasPrefix(statements, "PRAGMA") {
		_, err := db.Exec(statements)
		return nil, err
	}
	rows, err := db.Query(statements)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	return readSQLite(rows)
}

func readSQLite(rows *sql.Rows) (lines []string, err error) {
	names, err := rows.Columns()
	cells, targets := make([]string, len(names)), make([]any, len(names))
	for i := range cells {
		targets[i] = (*cell)(&cells[i])
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		lines = append(lines, strings.Join(cells, " "))
	}
	if err != nil {
		return nil, err
	}
	return lines, rows.Err()
}

type cell string

func (c *cell) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		*c = "NULL"
	case string:
		*c = cell(strconv.Quote(v))
	case float64:
		*c = cell(strconv.FormatFloat(v, 'f', -1, 64))
	case bool:
		*c = map[bool]cell{true: "1", false: "0"}[v]
	case time.Time: // the driver parses DATE and TIMESTAMP columns; spell them as PostgreSQL does
		*c = cell(strconv.Quote(strings.TrimSuffix(v.Format("2006-01-02 15:04:05.999999"), " 00:00:00")))
	default:
		*c = cell(fmt.Sprint(v))
	}
	return nil
}

func runPostgres(url, statements string) (lines []string, err error) {
	ctx := context.Background()
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close(ctx) }()
	results, err := conn.Exec(ctx, statements).ReadAll()
	for _, result := range results {
		for _, row := range result.Rows {
			cells := make([]string, len(row))
			for i, text := range row {
				cells[i] = spell(result.FieldDescriptions[i].DataTypeOID, text)
			}
			lines = append(lines, strings.Join(cells, " "))
		}
	}
	return lines, err
}

func spell(oid uint32, value []byte) string {
	switch text := string(value); {
	case value == nil:
		return "NULL"
	case oid == pgtype.BoolOID:
		return map[string]string{"t": "1", "f": "0"}[text]
	case oid == pgtype.NumericOID && strings.Contains(text, "."):
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	case oid == pgtype.NumericOID, oid == pgtype.Int2OID, oid == pgtype.Int4OID, oid == pgtype.Int8OID, oid == pgtype.Float4OID, oid == pgtype.Float8OID:
		return text
	default:
		return strconv.Quote(text)
	}
}
