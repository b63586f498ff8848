package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/loader/loader/sink"
)

// These are SQLSTATE codes, from https://www.postgresql.org/docs/current/errcodes-appendix.html.
const (
	codeInvalidText      = "22P02"
	codeNotNullViolation = "23502"
	codeCheckViolation   = "23514"
	codeReadOnly         = "25006"
	codeSyntaxError      = "42601"
	codeLockNotAvailable = "55P03"
	codeRaised           = "P0001"
)

// A code's first two characters are its class.
const classBadData = "22"

var (
	// refusalClasses are those of bad data, constraints, RAISE, check options and size limits.
	refusalClasses = []string{classBadData, "23", "P0", "44", "54"}
	// outageClasses are those of connections, deadlocks, resources, shutdowns or timeouts, and I/O.
	outageClasses = []string{"08", "40", "53", "57", "58"}
)

// serverError is an error that the server sent.
type serverError struct {
	code, message, detail, hint string
}

func (e *serverError) Error() string {
	text := e.message
	// The detail of these two only repeats the row, at any length.
	if e.detail != "" && e.code != codeNotNullViolation && e.code != codeCheckViolation {
		text += ": " + e.detail
	}
	if e.hint != "" {
		text += " (" + e.hint + ")"
	}
	return text
}

func (e *serverError) class() string { return e.code[:2] }

// Is finds sink.ErrBadValue and sink.ErrUnavailable. A transaction that cannot write is taken to be on a standby.
func (e *serverError) Is(target error) bool {
	switch target {
	case sink.ErrBadValue:
		return e.class() == classBadData
	case sink.ErrUnavailable:
		return slices.Contains(outageClasses, e.class()) || e.code == codeReadOnly || e.code == codeLockNotAvailable
	default:
		return false
	}
}

// explain turns the driver's error, which may be nil, into the sink's.
func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return &serverError{code: e.Code, message: e.Message, detail: e.Detail, hint: e.Hint}
	}
	return sink.Unavailable(fmt.Errorf("lost the connection to PostgreSQL: %w", err))
}

func hasCode(err error, code string) bool {
	e, ok := errors.AsType[*serverError](err)
	return ok && e.code == code
}

// refusal returns the message of an error that a row caused, or "".
func refusal(err error) string {
	if e, ok := errors.AsType[*serverError](err); ok && slices.Contains(refusalClasses, e.class()) {
		return e.Error()
	}
	return ""
}
