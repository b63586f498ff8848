package native

import (
	"errors"
	"strings"

	"github.com/mattn/go-sqlite3"

	"github.com/loader/loader/sink"
)

// Blame says whose fault it is that writing a row failed.
type Blame int

const (
	// Run means that no row could be written, or that the run cannot go on. It fails.
	Run Blame = iota
	// Row means that other values could have been written. The row is rejected.
	Row
	// Outage means that the data is not at fault, and that the same run may succeed later.
	Outage
)

// blames has each primary result code that is an error. See https://www.sqlite.org/rescode.html.
var blames = map[sqlite3.ErrNo]Blame{
	sqlite3.ErrConstraint: Row, // NOT NULL, UNIQUE, CHECK, a foreign key, a STRICT type or a trigger's RAISE
	sqlite3.ErrMismatch:   Row, // a rowid that is no integer
	sqlite3.ErrTooBig:     Row, // a value or a row of over 1 GB
	sqlite3.ErrError:      Row, // a function that cannot take the value, unless it is one of schemaFaults

	sqlite3.ErrBusy:     Outage, // another connection's lock
	sqlite3.ErrProtocol: Outage, // a race for the WAL's locks
	sqlite3.ErrNomem:    Outage,
	sqlite3.ErrFull:     Outage, // the disk, max_page_count or AUTOINCREMENT
	sqlite3.ErrIoErr:    Outage,
	sqlite3.ErrNoLFS:    Outage, // a file too large for its file system
	sqlite3.ErrReadonly: Outage,
	sqlite3.ErrPerm:     Outage,
	sqlite3.ErrCantOpen: Outage,
	sqlite3.ErrCorrupt:  Outage, // the file, or a full-text index that is out of step with its table
	sqlite3.ErrNotADB:   Outage,

	sqlite3.ErrInterrupt: Run, // cancellation
	sqlite3.ErrAbort:     Run, // a rollback under the statement
	sqlite3.ErrLocked:    Run, // another statement of this connection
	sqlite3.ErrSchema:    Run,
	sqlite3.ErrAuth:      Run,
	sqlite3.ErrInternal:  Run,
	sqlite3.ErrNotFound:  Run,
	sqlite3.ErrMisuse:    Run,
	sqlite3.ErrRange:     Run,
}

// schemaFaults start the messages of general errors that can show only once a statement runs, and that no row causes.
var schemaFaults = []string{
	"no such ", "unknown function", "unsafe use of", "unable to use function", "foreign key mismatch",
	"too many levels of trigger recursion", "vtable constructor", "invalid fts5 file format", "error in tokenizer",
	"cannot DELETE from contentless", "cannot UPDATE", "recursively defined fts5", "SQL logic error",
}

// Error is an error from SQLite.
type Error struct {
	code    sqlite3.ErrNo
	message string
	// isCompiling is set if the statement never ran, and so had no row.
	isCompiling bool
}

var (
	errNoStatement    = errors.New("there is no statement")
	errManyStatements = errors.New("there is more than one statement")
)

// whileCompiling marks the error of a statement that never ran.
func whileCompiling(err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		e.isCompiling = true
	}
	return err
}

func (e *Error) Error() string { return e.message }

// Is finds sink.ErrUnavailable in an outage.
func (e *Error) Is(target error) bool { return target == sink.ErrUnavailable && e.blame() == Outage }

func (e *Error) blame() Blame {
	blame := blames[e.code]
	if blame == Row && e.isCompiling {
		return Run
	}
	for _, start := range schemaFaults {
		if e.code == sqlite3.ErrError && strings.HasPrefix(e.message, start) {
			return Run
		}
	}
	return blame
}

// BlameOf says whose fault an error is.
func BlameOf(err error) Blame {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.blame()
	}
	return Run
}

// HasCode reports whether an error, of this package or of the driver, has a primary result code.
func HasCode(err error, code sqlite3.ErrNo) bool {
	if e, ok := errors.AsType[sqlite3.Error](err); ok {
		return e.Code == code
	}
	e, ok := errors.AsType[*Error](err)
	return ok && e.code == code
}
