package sqlite

import (
	"bytes"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink/sqlite/internal/native"
)

// maxStatements bounds a cache, since each set of changed columns has its own statement.
const maxStatements = 256

// statementCache holds prepared statements. One that it returns is valid until the next is compiled.
// It must be cleared before its connection is closed.
type statementCache struct {
	conn  native.Engine
	byKey map[string]native.Statement
}

func newStatementCache(conn native.Engine) *statementCache {
	return &statementCache{conn: conn, byKey: map[string]native.Statement{}}
}

// get returns the statement that has this text.
func (c *statementCache) get(text string) (native.Statement, error) {
	if stmt, ok := c.byKey[text]; ok {
		return stmt, nil
	}
	return c.compile(text, text)
}

// compile adds a statement under a key that is not in the cache.
func (c *statementCache) compile(key, text string) (native.Statement, error) {
	if len(c.byKey) == maxStatements {
		c.clear()
	}
	stmt, err := c.conn.Compile(text)
	if err != nil {
		return nil, err
	}
	c.byKey[key] = stmt
	return stmt, nil
}

// queryEach runs a query once for each key, with that key's first values as its parameters.
// A result's line is the position of its key.
func (c *statementCache) queryEach(query string, keys []batcher.Row, parameters int) (*batcher.Batch, error) {
	stmt, err := c.get(query)
	if err != nil {
		return nil, err
	}
	found := batcher.New(nil)
	positions := firstPositions(parameters)
	for i, key := range keys {
		if err := stmt.Bind(key, positions); err != nil {
			return nil, err
		}
		if err := fetchAll(stmt, found, int64(i)); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// queryRow returns the values of a query's first row, or nil if it has none.
func (c *statementCache) queryRow(query string, args []batcher.Value) ([]batcher.Value, error) {
	key := batcher.New(nil)
	defer key.Release()
	key.Add(0, nil, args...)
	found, err := c.queryEach(query, key.Rows, len(args))
	if err != nil {
		return nil, err
	}
	defer found.Release()
	if len(found.Rows) == 0 {
		return nil, nil
	}
	row := batcher.Row(bytes.Clone(found.Rows[0]))
	return row.AppendValues(nil, row.Width()), nil
}

func (c *statementCache) clear() {
	for _, stmt := range c.byKey {
		stmt.Close()
	}
	clear(c.byKey)
}

// bind starts a statement afresh with these parameters.
func bind(stmt native.Statement, args []batcher.Value) error {
	b := batcher.New(nil)
	defer b.Release()
	b.Add(0, nil, args...)
	return stmt.Bind(b.Rows[0], firstPositions(len(args)))
}

// firstPositions lists the positions of a row's first n values.
func firstPositions(n int) []int32 {
	positions := make([]int32, n)
	for i := range positions {
		positions[i] = int32(i)
	}
	return positions
}

// fetchAll adds the rest of a statement's rows to out, all with this line.
func fetchAll(stmt native.Statement, out *batcher.Batch, line int64) error {
	const room = 4096
	for {
		more, err := stmt.Fetch(out, line, room)
		if err != nil || !more {
			return err
		}
	}
}
