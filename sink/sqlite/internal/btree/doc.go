// Package btree reads and writes the pages of a SQLite file where going through
// SQL would take several times as long. It follows https://www.sqlite.org/fileformat2.html.
//
// It writes only to a new file that nobody else has open, from entries that are
// already in order. SQLite creates the file and the empty trees. File appends
// their pages, overwrites their roots and updates the file's header.
package btree
