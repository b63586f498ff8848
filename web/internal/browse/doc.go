// Package browse reads tables and views for people to look at: pages, groups, exports and a row's history.
//
// [List] names the tables, and [Open] gives one as a [Table], whose methods all read the same snapshot.
// [RunStatement] runs a user's own SQL. What differs between databases is asked of the sink's Dialect.
package browse
