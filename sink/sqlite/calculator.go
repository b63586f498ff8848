package sqlite

import (
	"fmt"
	"strings"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink/sqlite/internal/native"
)

// calculator works out an index's expressions in an empty database in memory. It is safe for concurrent use.
type calculator struct {
	mu sync.Mutex
	// statements is nil until it is first used.
	statements *statementCache
}

// calculate returns a row of the terms' values for each key, which has a value for each term.
func (c *calculator) calculate(terms []term, keys []batcher.Row) (*batcher.Batch, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.statements == nil {
		conn, err := native.Open(":memory:")
		if err != nil {
			return nil, err
		}
		c.statements = newStatementCache(conn)
	}

	expressions := make([]string, len(terms))
	for i, t := range terms {
		expressions[i] = t.sql(fmt.Sprint("?", i+1))
	}
	return c.statements.queryEach("SELECT "+strings.Join(expressions, ", "), keys, len(terms))
}

func (c *calculator) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.statements != nil {
		c.statements.clear()
		_ = c.statements.conn.Close()
		c.statements = nil
	}
}
