package browse

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

// Result is the start of a statement's rows. Truncated says that it had more.
type Result struct {
	Columns    []string    `json:"columns"`
	Rows       [][]*string `json:"rows"`
	Truncated  bool        `json:"truncated"`
	DurationMS int64       `json:"duration_ms"`
}

const grantAdvice = `%w, so the SQL console will not use it. Give the console a role of its own:
%s
and start the daemon with --query-db %s`

// errEnough stops a statement whose Result is full.
var errEnough = errors.New("enough rows")

// RunStatement runs one statement that a user wrote. The database keeps it from writing.
func RunStatement(ctx context.Context, db sink.DB, sql string, maxRows int, timeout time.Duration) (Result, error) {
	if strings.TrimSpace(sql) == "" || strings.ContainsRune(sql, 0) {
		return Result{}, fault.Usage("there is no statement, or it has a NUL character")
	}
	start := time.Now()
	errTimeout := fault.Usage("the query was stopped after %s (see --query-timeout)", timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	defer cancel()

	result := Result{Columns: []string{}, Rows: [][]*string{}}
	size := 0
	err := db.Confined(ctx, sql, func(b *batcher.Batch) error {
		result.Columns = b.Schema.Names
		for _, row := range b.Rows {
			if len(result.Rows) == maxRows || size > maxPageBytes {
				result.Truncated = true
				return errEnough
			}
			cells := make([]*string, len(result.Columns))
			for i := range cells {
				cells[i] = catalog.Shown(batcher.Column{}, row.Value(i))
			}
			result.Rows = append(result.Rows, cells)
			size += len(row)
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return Result{}, statementError(err)
	}
	result.DurationMS = time.Since(start).Milliseconds()
	return result, nil
}

// statementError blames a failure on the statement, unless the database or its role is the cause.
func statementError(err error) error {
	if role, ok := errors.AsType[*sink.PrivilegedError](err); ok {
		return fault.Refused(grantAdvice, err, role.Grant, role.URL)
	}
	switch {
	case errors.Is(err, sink.ErrNoDatabase):
		return fault.Usage("there is no database yet (load a file first)")
	case errors.Is(err, sink.ErrUnavailable):
		return err
	default:
		return fault.Usage("%s", err.Error())
	}
}
