package postgres

import (
	"context"
	"sync"
)

// presence shows other daemons that this one is alive, by a session of its name in pg_stat_activity.
//
// The name is set in a transaction that stays open. Outside one, a pooler could give the session to another client,
// or leave the name on it after the daemon has died. The transaction holds no snapshot and no lock.
type presence struct {
	db   *database
	name string

	mu   sync.Mutex
	conn *connection // It is nil while there is none.
}

// renew starts a new transaction, so that none grows old, and connects first if need be.
func (p *presence) renew(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	begin := "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY; SET LOCAL application_name = " + p.db.dialect.Literal(p.name)
	if p.conn != nil {
		if err := p.conn.begin(ctx, "COMMIT; "+begin); err == nil {
			return nil
		}
		p.conn.close()
	}

	var err error
	p.conn, err = p.db.connect(ctx, begin)
	return err
}

func (p *presence) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.conn != nil {
		p.conn.close()
		p.conn = nil
	}
}
