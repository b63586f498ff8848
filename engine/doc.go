// Package engine runs a lazy graph of stages over batches of rows, on a fixed pool of workers and in bounded memory.
// It knows no file format or database.
//
// # Graphs
//
// A [Pool] is the workers, and any number of jobs can share one. A [Graph] holds one job's stages, with their memory
// and temporary files. Its [Options] limit those, and never change which rows come out.
//
// # Streams
//
// A [Stream] is a sequence of batches that has yet to be computed. [Read] starts one from a single source, and
// [Gather] from several. Each of these methods adds a stage:
//
//   - [Stream.Map] and [Stream.Filter] work on many batches at once.
//   - [Stream.InOrder] takes one batch after another.
//   - [Stream.Call] does the same off the pool, for a function that waits on the outside world.
//
// Neighbouring stages run back to back on one worker, while the batch is still in its cache. A stage owns the batch
// that it is given. The records that it sets aside with [batcher.Batch.Reject] end up in [Graph.Rejects].
//
// # Sorting and joining
//
// [Stream.Sort] and [Stream.PartitionBy] end a stream in a [Sorted], which holds every row, in memory or on disk.
// [Graph.Collect] makes one that stages fill as a second output. A Sorted starts new streams: [Sorted.Rows] reads it
// back, and [Sorted.Reduce], [Sorted.Join] and [Sorted.Merge] show each [Group] of rows with one key to a [Combiner].
// [Records] and [Numbers] are leaner sorts for data that needs no rows.
//
// # Actions
//
// Nothing runs until an [Action] does. [Stream.Visit], [Stream.Drain] and [Sorted.Fill] make one, [Action.Run] runs
// it, and [Explain] lists its stages without running them. A Sorted is computed once, so later actions on the graph
// can depend on what earlier ones saw.
//
// An error, a panic or a cancelled context stops the whole action. [Graph.Totals] tells what each stage has done.
package engine
