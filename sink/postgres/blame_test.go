package postgres

import (
	"errors"
	"testing"

	"github.com/loader/loader/sink"
)

// Each error is the server's own, so the test also shows that it still has the code and routine that the tables expect.
func TestErrorsAreBlamedOnTheRowTheRunOrTheMoment(t *testing.T) {
	cases := []struct {
		statement string
		want      blame
	}{
		{statement: "SELECT 'x'::int", want: rowsFault},
		{statement: "SELECT convert_to('€', 'LATIN1')", want: rowsFault},
		{statement: "SELECT (SELECT generate_series(1, 2))", want: rowsFault},
		{statement: "SELECT repeat('[', 1000000)::jsonb", want: rowsFault},
		{statement: "INSERT INTO t VALUES (NULL)", want: rowsFault},
		{statement: "INSERT INTO t SELECT string_agg(md5(n::text), '') FROM generate_series(1, 200) n", want: rowsFault},
		{statement: "SET LOCAL ROLE pg_write_all_data; INSERT INTO t VALUES ('against the policy')", want: rowsFault},
		{statement: "DO 'BEGIN ASSERT false; END'", want: rowsFault},
		{statement: "DO 'BEGIN RAISE insufficient_privilege; END'", want: rowsFault},
		{statement: "DO $$BEGIN RAISE SQLSTATE 'U0001'; END$$", want: rowsFault},

		{statement: "SET LOCAL ROLE pg_read_all_data; INSERT INTO t VALUES ('with no grant')", want: runsFault},
		{statement: "CREATE SEQUENCE s MAXVALUE 2; SELECT nextval('s') FROM generate_series(1, 3)", want: runsFault},
		{statement: "DO 'BEGIN PERFORM FROM missing; END'", want: runsFault},
		{statement: "CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN END'; SELECT f()", want: runsFault},

		{statement: "SET TRANSACTION READ ONLY; INSERT INTO t VALUES ('a')", want: passing},
		{statement: "SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(60)", want: passing},
		{statement: "DO 'BEGIN RAISE deadlock_detected; END'", want: passing},
		{statement: "DO 'BEGIN RAISE lock_not_available; END'", want: passing},
	}
	owner, db := newDatabase(t)
	owner.Exec(t, "CREATE TABLE t (k text PRIMARY KEY); ALTER TABLE t ENABLE ROW LEVEL SECURITY")
	conn := begin(t, db).(*transaction).conn
	must(t, conn.exec(t.Context(), "SAVEPOINT start"))

	for _, test := range cases {
		err := conn.exec(t.Context(), test.statement)
		isRefusal := refusal(err) != nil
		mayPass := errors.Is(err, sink.ErrUnavailable)
		if err == nil || isRefusal != (test.want == rowsFault) || mayPass != (test.want == passing) {
			t.Errorf("%s: got %#v, want blame %d", test.statement, err, test.want)
		}
		must(t, conn.exec(t.Context(), "ROLLBACK TO start"))
	}
}

func TestErrorsThatATestCannotCause(t *testing.T) {
	for e, want := range map[serverError]blame{
		{code: "54000", routine: "GetNewTransactionId"}: passing,
		{code: "25P03"}: passing,
		{code: "53100"}: passing,
		{code: "38000"}: rowsFault,
		{code: "38002"}: runsFault,
		{code: "XX001"}: runsFault,
		{code: "ZZ999"}: runsFault,
	} {
		if got := e.blame(); got != want {
			t.Errorf("%s: got blame %d, want %d", e.code, got, want)
		}
	}
}
