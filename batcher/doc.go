// Package batcher defines what flows between stages: batches of rows, each row with its line number, its source text
// and its values.
//
// A [Batch] is the unit of work. It comes from a pool with [New], has one owner at a time, and goes back with
// [Batch.Release]. Its [Schema] names the values of its rows. A bad record is set aside in it with [Batch.Reject].
//
// A [Row] is one record, packed into bytes so that moving or spilling it is a single copy. [Batch.Add] builds one from
// values. A parser uses [Batch.Begin], [Batch.Span] and [Batch.End], so that the values point into the row's source
// text and are not copied again.
//
// A [Value] is one field. It points into its row, so it is valid only as long as the row's batch. Its [Kind] says how
// it is held, which is not the same as the [Type] of a table's [Column]: a CSV cell has the kind [Cell] whatever it
// spells, until a later stage converts it.
package batcher
