package native

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/mattn/go-sqlite3"
	gosqlite "github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"
)

// GoConn is an [Engine] on SQLite as translated to Go, which is slower than a [Conn] and has FTS5. The C driver
// compiles FTS5 only under a build tag, which a module cannot set for those who install or import it.
//
// Closing one drops the locks that this process's Conns hold on the same file.
type GoConn struct{ conn *gosqlite.Conn }

// goMemory is all that the translation can address. Its cache is kept to half of that.
const goMemory = 4 << 30

// OpenGo opens a database that exists.
func OpenGo(path string) (*GoConn, error) {
	ctx := gosqlite.WithMaxMemory(context.Background(), goMemory)
	source := url.URL{Scheme: "file", Opaque: url.PathEscape(path), RawQuery: "mode=rw"}
	conn, err := gosqlite.OpenContext(ctx, source.String())
	if err != nil {
		return nil, fromGo(err)
	}
	conn.SoftHeapLimit(goMemory / 2)

	err = errors.Join(fts5.Register(conn), rtree.Register(conn), addMathsToGo(conn))
	// These are on in the C driver, and an application's triggers may rely on them.
	for _, option := range []gosqlite.DBConfig{
		gosqlite.DBCONFIG_DQS_DML, gosqlite.DBCONFIG_DQS_DDL, gosqlite.DBCONFIG_TRUSTED_SCHEMA,
	} {
		_, optionErr := conn.Config(option, true)
		err = cmp.Or(err, optionErr)
	}
	if err != nil {
		return nil, errors.Join(fromGo(err), conn.Close())
	}
	return &GoConn{conn: conn}, nil
}

// fromGo returns the Error that a Conn would have given.
func fromGo(err error) error {
	var code gosqlite.ExtendedErrorCode
	if !errors.As(err, &code) {
		return err
	}
	message := strings.TrimPrefix(err.Error(), code.Error()+": ")
	return &Error{code: sqlite3.ErrNo(code.Code()), message: strings.TrimPrefix(message, "sqlite3: ")}
}

// recoverMemory is deferred around calls of the translation, which panics when it runs out of memory.
func recoverMemory(err *error) {
	cause := recover()
	if failure, ok := cause.(error); ok && strings.HasSuffix(failure.Error(), "out of memory") {
		*err = &Error{code: sqlite3.ErrNomem, message: "out of memory"}
	} else if cause != nil {
		panic(cause)
	}
}

// Compile implements [Engine].
func (c *GoConn) Compile(statement string) (_ Statement, err error) {
	defer recoverMemory(&err)
	stmt, tail, err := c.conn.Prepare(statement)
	if err != nil {
		return nil, whileCompiling(fromGo(err))
	}
	if stmt == nil {
		return nil, errNoStatement
	}
	if second, _, err := c.conn.Prepare(tail); err != nil || second != nil {
		_ = second.Close()
		_ = stmt.Close()
		return nil, errManyStatements
	}
	return goStmt{stmt: stmt}, nil
}

// Watch implements [Engine].
func (c *GoConn) Watch(ctx context.Context) (stop func()) {
	before := c.conn.SetInterrupt(ctx)
	return func() { c.conn.SetInterrupt(before) }
}

// Confine implements [Engine].
func (c *GoConn) Confine(maxLength int, authorize Authorizer) error {
	c.conn.Limit(gosqlite.LIMIT_LENGTH, maxLength)
	c.conn.Limit(gosqlite.LIMIT_ATTACHED, 0)
	return c.conn.SetAuthorizer(
		func(action gosqlite.AuthorizerActionCode, first, second, schema, _ string) gosqlite.AuthorizerReturnCode {
			return gosqlite.AuthorizerReturnCode(authorize(int(action), first, second, schema))
		})
}

// AddFloatFunction implements [Engine].
func (c *GoConn) AddFloatFunction(name string, f func(float64) string) error {
	return c.conn.CreateFunction(name, 1, gosqlite.DETERMINISTIC, func(call gosqlite.Context, args ...gosqlite.Value) {
		call.ResultText(f(args[0].Float()))
	})
}

// Collation implements [Engine].
func (c *GoConn) Collation(table, column string) (string, error) {
	_, collation, _, _, _, err := c.conn.TableColumnMetadata("main", table, column)
	return collation, fromGo(err)
}

// Changes implements [Engine].
func (c *GoConn) Changes() int { return int(c.conn.Changes()) }

// TotalChanges implements [Engine].
func (c *GoConn) TotalChanges() int64 { return c.conn.TotalChanges() }

// LastRowID implements [Engine].
func (c *GoConn) LastRowID() int64 { return c.conn.LastInsertRowID() }

// AutoCommit implements [Engine].
func (c *GoConn) AutoCommit() bool { return c.conn.GetAutocommit() }

// HasDeferredViolations implements [Engine].
func (c *GoConn) HasDeferredViolations() bool {
	current, _, _ := c.conn.Status(gosqlite.DBSTATUS_DEFERRED_FKS, false) // Only an unknown kind of status fails.
	return current != 0
}

// Close implements [Engine].
func (c *GoConn) Close() error { return fromGo(c.conn.Close()) }
