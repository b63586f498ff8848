// Package postgres is the sink for PostgreSQL 14 and later. It exports only its [Driver].
//
// A transaction (tx.go) has one connection, and holds an advisory lock for each table that it is to change. Those locks
// keep out other loaders, but not the database's other users. Every setting is local to the transaction, so that a
// connection pooler passes nothing on.
//
// Rows travel in bulk. A new table is filled by binary COPY (create.go, copy.go), on several connections if it is large
// (staging.go). A scan is a COPY too, split by page among connections that share a snapshot (scan.go). Lookups and
// changes go as one array for each column (arrays.go), and a statement that is refused is halved until the change to
// blame is alone (bisect.go).
//
// The database is also a [sink.Sharer]: daemons share files through a River queue in a schema of its own (queue.go).
package postgres
