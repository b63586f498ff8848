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

// Answer is the start of a statement's result. Truncated says that it had more rows.
type Answer struct {
	Columns    []string    `json:"columns"`
	Rows       [][]*string `json:"rows"`
	Truncated  bool        `json:"truncated"`
	DurationMS int64       `json:"duration_ms"`
}

const grantAdvice = `%w, so the SQL console will not use it. Give the console a role of its own:
%s
and start the daemon with --query-db %s`

var errEnough = errors.New("enough rows")

// Ask runs one statement of a user's, which the database keeps from writing.
func Ask(ctx context.Context, db sink.DB, statement string, maxRows int, timeout time.Duration) (Answer, error) {
	answer, size, start := Answer{Columns: []string{}, Rows: [][]*string{}}, 0, time.Now()
	if strings.TrimSpace(statement) == "" || strings.ContainsRune(statement, 0) {
		return answer, fault.Usage("there is no statement, or it has a NUL character")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fault.Usage("the query was stopped after %s (see --query-timeout)", timeout))
	defer cancel()
	err := db.Confined(ctx, statement, func(b *batcher.Batch) error {
		answer.Columns = b.Schema.Names
		for _, row := range b.Rows {
			if answer.Truncated = len(answer.Rows) == maxRows || size > pageBytes; answer.Truncated {
				return errEnough
			}
			cells := make([]*string, len(answer.Columns))
			for i := range cells {
				cells[i] = catalog.Shown(batcher.Column{}, row.Value(i))
			}
			answer.Rows, size = append(answer.Rows, cells), size+len(row)
		}
		return nil
	})
	answer.DurationMS = time.Since(start).Milliseconds()
	if role, ok := errors.AsType[*sink.PrivilegedError](err); ok {
		return answer, fault.Refused(grantAdvice, err, role.Grant, role.URL)
	}
	switch {
	case err == nil || errors.Is(err, errEnough):
		return answer, nil
	case errors.Is(err, sink.ErrNoDatabase):
		return answer, fault.Usage("there is no database yet (load a file first)")
	case errors.Is(err, sink.ErrUnavailable):
		return answer, err
	default:
		return answer, fault.Usage("%s", err.Error())
	}
}
