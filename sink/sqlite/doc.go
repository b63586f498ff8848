// Package sqlite is the sink for SQLite files. It exports only its [Driver].
//
// A transaction (tx.go) holds the database's one write lock, and readers go on under WAL. A database that does not
// exist yet is built as a draft beside its path, and linked into place by the commit (draft.go).
//
// Changes are prepared statements, run one by one (write.go) through package native, which moves whole rows between Go
// and C. Two paths bypass SQL, where that is several times faster: a new table in a draft is written as pages
// (pages.go), and a large table is scanned by reading its pages (scan.go). Both use package btree, and
// [sink.Options.PlainSQL] turns both off.
//
// SQLite stores any value in any column. So a column's type and limits come from how it is declared (describe.go,
// affinity.go), and the loader enforces them itself.
package sqlite
