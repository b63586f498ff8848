package postgres

import (
	"fmt"
	"strings"
)

// Each setting lasts only for its transaction. A connection pooler would refuse most of them when the connection
// starts, and would pass those of a session on to its other clients.

// formats makes values come back in a form that reads the same everywhere.
const formats = "SET LOCAL datestyle = ISO; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex"

// keepAlive has the server notice within half a minute that this machine has died.
// By default it would keep the locks for hours.
const keepAlive = "SET LOCAL tcp_keepalives_idle = 15; SET LOCAL tcp_keepalives_interval = 5; " +
	"SET LOCAL tcp_keepalives_count = 3"

// transactionTimeoutSince is the first version of the server that has transaction_timeout.
const transactionTimeoutSince = 17

// settings returns the statements that set up each transaction, for a server of this version.
//
// A transaction is idle for as long as a file takes to read, and one COPY lasts as long as a table takes to fill. So
// they lift the limits on time, as pg_dump does. They leave lock_timeout, which protects the database's other users.
func (db *database) settings(serverVersion string) string {
	statements := []string{formats, keepAlive, "SET LOCAL jit = off", "SET LOCAL idle_in_transaction_session_timeout = 0"}
	if !db.asksFor("statement_timeout") {
		statements = append(statements, "SET LOCAL statement_timeout = 0")
	}
	if majorVersion(serverVersion) >= transactionTimeoutSince && !db.asksFor("transaction_timeout") {
		statements = append(statements, "SET LOCAL transaction_timeout = 0")
	}
	if db.searchPath != "" {
		// Unlike SET, this reads the list just as a connection's parameter would be read.
		statements = append(statements, "SELECT set_config('search_path', "+db.dialect.Literal(db.searchPath)+", true)")
	}
	return strings.Join(statements, "; ")
}

// asksFor reports whether the URL or PGOPTIONS gives a setting, which is then meant for the loader itself.
func (db *database) asksFor(setting string) bool {
	_, given := db.config.RuntimeParams[setting]
	return given || strings.Contains(db.config.RuntimeParams["options"], setting)
}

// majorVersion reads the start of a version such as "17.2 (Debian)" or "18beta1". It returns 0 if there is no number.
func majorVersion(version string) int {
	var major int
	_, _ = fmt.Sscanf(version, "%d", &major)
	return major
}
