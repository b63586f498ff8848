package postgres

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// adviseOnPooler adds the remedy to PgBouncer's refusals, which all have one code.
func adviseOnPooler(err error) error {
	message := strings.ToLower(err.Error())
	switch {
	case strings.Contains(message, "unsupported startup parameter"):
		return fmt.Errorf("%w (a connection pooler refuses it: take it out of the URL or PGOPTIONS, "+
			"and set it with ALTER ROLE)", err)
	case strings.Contains(message, "statement pooling mode"):
		return fmt.Errorf("%w (set the pooler's pool_mode to session or transaction)", err)
	default:
		return err
	}
}

// finishReading ends a connection's transaction, and reports whether the connection is worth keeping. One through a
// pooler is not, since it may keep others from one of the pool's few sessions.
func (c *connection) finishReading(ctx context.Context) bool {
	if c.pg.IsBusy() {
		return false
	}
	results, err := c.pg.Exec(ctx, "ROLLBACK; SELECT pg_backend_pid()").ReadAll()
	if err != nil {
		return false
	}
	// A pooler makes up the process id that it gives a client.
	return string(results[1].Rows[0][0]) == strconv.Itoa(int(c.pg.PID()))
}
