package sink_test

import (
	"context"
	"errors"
	"testing"

	"github.com/loader/loader/sink"
)

func TestRunsOnOneTableTakeTurns(t *testing.T) {
	conform(t, func(s *suite) {
		first, table, _ := s.beginOnT()
		s.create(table, 2)

		ctx, cancel := context.WithCancel(s.ctx)
		go func() {
			<-s.waiting
			cancel()
		}()
		_, err := s.db.Begin(ctx, sink.TxOptions{Lock: []string{"other", "T"}})
		s.expect(errors.Is(err, context.Canceled), "a wait that was cancelled gave %v", err)

		committed := make(chan error, 1)
		go func() {
			<-s.waiting
			committed <- first.Commit(s.ctx)
		}()
		_, _, d := s.beginOnT()
		s.must(<-committed)
		s.expect(d != nil, "the second run does not see what the first did")
	})
}

func TestRunsOnOtherTablesWaitOnlyForOneWriter(t *testing.T) {
	conform(t, func(s *suite) {
		s.begin("a")
		ctx, cancel := context.WithCancel(s.ctx)
		defer cancel()
		go func() {
			select {
			case <-s.waiting:
				cancel()
			case <-ctx.Done():
			}
		}()

		tx, err := s.db.Begin(ctx, sink.TxOptions{Lock: []string{"b"}})
		if s.db.Dialect().Traits().OneWriter {
			s.expect(errors.Is(err, context.Canceled), "a second writer got %v", err)
			return
		}
		s.must(err)
		tx.Close()
	})
}

// If runs took their locks in the order given, each would get its first when the holder lets go, and never its second.
func TestLockingInOppositeOrdersDoesNotDeadlock(t *testing.T) {
	conform(t, func(s *suite) {
		s.exec("CREATE TABLE a (n INTEGER); CREATE TABLE b (n INTEGER); INSERT INTO a VALUES (0)")
		increment := func(lock []string) error {
			tx, err := s.db.Begin(s.ctx, sink.TxOptions{Lock: lock})
			if err != nil {
				return err
			}
			defer tx.Close()
			if err := tx.Query(s.ctx, "UPDATE a SET n = n + 1", nil, nil); err != nil {
				return err
			}
			return tx.Commit(s.ctx)
		}

		holder := s.begin("a", "b", "a")
		done := make(chan error, 2)
		// Sorting the names as they are typed would keep these orders.
		for _, lock := range [][]string{{"A", "b"}, {"B", "a"}} {
			go func() { done <- increment(lock) }()
			<-s.waiting
		}
		holder.Close()

		s.must(<-done)
		s.must(<-done)
		s.equal(s.committed("SELECT n FROM a"), "2")
		s.expect(len(s.waiting) == 0, "a run said more than once that it was waiting")
	})
}
