// Package columns matches the fields of files to the columns of a table, and profiles their values.
//
// A [Binder] gives each header a column name and moves the rows of all files into one layout. A [Profiler] then
// sums up each field's values, under the user's [Rules]. Before binding, stages find a column with [Locate].
package columns
