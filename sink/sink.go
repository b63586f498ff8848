// Package sink says what a database must offer. A sink holds only what differs
// between databases: what counts as changed, and what is recorded, is decided above it.
package sink

import (
	"context"
	"errors"

	"github.com/loader/loader/batcher"
)

// Dialect names a kind of database.
type Dialect string

// The dialects.
const (
	SQLite   Dialect = "sqlite"
	Postgres Dialect = "postgres"
)

// Traits are the limits of a database that shape a load.
type Traits struct {
	Dialect Dialect
	// Loose is set where values are stored as given, whatever the column's type:
	// decimals as floats, times and JSON as text, and text with NUL in it.
	Loose bool
	// MaxKey is the most bytes that a key can have, if it is not 0.
	MaxKey int
	// Reserved are names that no column may have.
	Reserved []string
}

// NewColumn describes the column that Create or Alter would make for a type.
func (t Traits) NewColumn(name string, kind batcher.Type) batcher.Column {
	c := batcher.Column{Name: name, Type: kind, Database: "PostgreSQL", RefusesNUL: true}
	if t.Loose {
		c = batcher.Column{Name: name, Type: kind, Database: "SQLite", StoresAsGiven: true}
	}
	if t.Loose && kind == batcher.TypeDecimal {
		c.Bits = 64
	}
	return c
}

// Options bounds what a sink may use.
type Options struct {
	Memory     int    // bytes of cache in this process
	BatchBytes int    // the size of the batches that it makes
	TempDir    string // for its own temporary files
	// Waiting, if set, is called when Begin has to wait for another run.
	Waiting func()
}

// Feed hands batches to emit, which owns them, until it runs out or emit fails.
type Feed = func(ctx context.Context, emit func(*batcher.Batch) error) error

// Querier runs SQL.
type Querier interface {
	Traits() Traits
	// Query runs one statement, whose parameters are $1, $2... in order of first
	// use. If it returns columns, visit sees at least one batch, with their names
	// in its schema. Batches are valid only during the call. Visit may be nil.
	Query(ctx context.Context, statement string, args []batcher.Value, visit func(*batcher.Batch) error) error
}

// DB is a database. It connects when first used. Its own Query cannot write.
type DB interface {
	Querier
	// Begin waits until no other run holds the table, and brings the loader's
	// own tables up to date. With no table, it starts a transaction for those alone.
	Begin(ctx context.Context, table string) (Tx, error)
	// Read lends use a view of the database that no commit changes. The table, if one is named, must be among Relations.
	Read(ctx context.Context, table string, use func(Snapshot) error) error
	// Confined is Query for a statement that cannot be trusted. It reaches no file, and changes no setting.
	Confined(ctx context.Context, statement string, visit func(*batcher.Batch) error) error
	Close()
}

// MaxConfinedRow is the most bytes in a row that Confined returns.
const MaxConfinedRow = 32 << 20

var (
	// ErrNoTable is returned by DB.Read.
	ErrNoTable = errors.New("there is no table or view")
	// ErrPrivileged is returned by DB.Confined where the database would not confine the statement.
	ErrPrivileged = errors.New("is a superuser, or can reach the server's files or other sessions")
	// ErrBadValue is found in the error for a parameter that the database cannot read as its type.
	ErrBadValue = errors.New("the value does not fit its type")
	// ErrUnavailable marks a fault of the database or the way to it, which is none of the data's, and may pass.
	ErrUnavailable = errors.New("the database is unavailable")
)

// Unavailable marks err with ErrUnavailable, and leaves its message alone.
func Unavailable(err error) error { return unavailable{err} }

type unavailable struct{ error }

func (u unavailable) Unwrap() []error { return []error{u.error, ErrUnavailable} }

// Snapshot reads one table, and the loader's records.
type Snapshot interface {
	Querier
	// Name returns the table's name as the loader's records know it.
	Name() string
	// Quoted returns the table's name as SQL needs it.
	Quoted() string
	// Describe returns the table, or nil if there is none. A view, which only DB.Read accepts, has no Locator.
	Describe(ctx context.Context) (*Table, error)
}

// ErrNoDatabase is returned by DB.Query where a database file does not exist.
var ErrNoDatabase = errors.New("no such database")

// Tx is one run's transaction on one table. Its methods are called one at a time.
type Tx interface {
	Snapshot
	// Create makes a table whose Locator is an integer primary key, with a
	// unique index for its one key, if it has one. It may use up to parts connections.
	Create(ctx context.Context, t *Table, parts int) (Bulk, error)
	// Alter adds the column, or changes the type of the one that has its name.
	Alter(ctx context.Context, t *Table, to batcher.Column) error
	// DropView drops a view.
	DropView(ctx context.Context, name string) error

	// Exceeds reports whether the table has more than n rows: exactly for 0, and otherwise roughly.
	Exceeds(ctx context.Context, n int64) (bool, error)
	// Scan reads the wanted columns of every row, in up to parts feeds that can
	// run at once. Once the transaction has written to the table, parts must be OwnWrites.
	Scan(ctx context.Context, t *Table, want []int, parts int) ([]Feed, error)
	// Find reads the wanted columns of the rows whose by columns hold the values
	// of one of the keys. A row's line is that key's position. With lock, nobody
	// else can change the rows until the transaction ends.
	Find(ctx context.Context, t *Table, by, want []int, keys []batcher.Row, lock bool) (*batcher.Batch, error)
	// Respell returns each text as a column of TypeOther would give it back, or the reason why it cannot hold it.
	Respell(ctx context.Context, c batcher.Column, texts []string) ([]Respelt, error)

	// Write applies changes, in order where that matters, and says what became of each.
	Write(ctx context.Context, t *Table, changes []batcher.Row, options WriteOptions) ([]Outcome, error)
	// Cascade says what deleting the located rows would do to others.
	Cascade(ctx context.Context, t *Table, locators []batcher.Row) (Reach, error)
	// Append adds rows to one of the loader's own tables.
	Append(ctx context.Context, table string, rows *batcher.Batch) error

	// Check fails if a deferred constraint would fail the commit.
	Check(ctx context.Context) error
	// Commit makes the transaction durable.
	Commit(ctx context.Context) error
	// Close rolls back unless Commit succeeded.
	Close()
}

// OwnWrites asks Scan for one feed, on the transaction's own connection.
const OwnWrites = 0

// ErrCommitUnknown marks a commit whose answer was lost.
var ErrCommitUnknown = errors.New("the connection was lost during the commit")

// Reach is how far some deletes would go.
type Reach struct {
	// Parents are the positions of the rows that would take other rows of their own table with them.
	Parents []int
	// Table names one whose rows would change in any other way, or is "".
	Table string
}

// Respelt is a value as the database spells it, unless it has a Refusal.
type Respelt struct {
	Value   batcher.Value
	Refusal string
}

// WriteOptions varies a Write.
type WriteOptions struct {
	ReadBack bool // return each inserted or updated row, after defaults and triggers
	Trial    bool // take the changes back afterwards
}

// Outcome is what became of one change.
type Outcome struct {
	Refusal string      // why the database would not take it, or ""
	Stored  batcher.Row // with ReadBack; valid until the next Write
}

// Bulk fills a new table with rows in ascending order of their primary key.
type Bulk interface {
	// Encode fills the batch's Encoded. It is safe for concurrent use.
	Encode(b *batcher.Batch)
	// Write takes the encoded batches in order.
	Write(ctx context.Context, b *batcher.Batch) error
	// WantsKeys reports whether Finish needs the keys.
	WantsKeys() bool
	// Finish builds the indexes. Keys visits rows of key values in ascending
	// order, missing values first, each with its primary key as its line.
	Finish(ctx context.Context, keys func(visit func(*batcher.Batch) error) error) error
}
