// Package pipeline builds a job's stages on the engine: from its files to a
// stream of rows that an action can load, print or count.
//
// [New] reads a [Spec] and lets each [Stage] add itself to the [Pipeline]. The kinds of stage are in the packages
// under stage/, which import this one. They reach it through [Runtime].StageOf, or as the Spec's GoStages.
//
// Most stages turn one batch into another, with [Pipeline.Map]. They find their columns through a [Use], set bad
// rows aside with [Pipeline.Reject], and add the rows that they drop to the pipeline's [Counts]. A stage that mixes
// the rows of different batches, as a sort or a join does, puts them in one [Layout] and extends Pipeline.Rows itself.
//
// Every stage keeps these invariants:
//   - A stream is in rising Row.Order. A stage that moves or multiplies rows ends with [Renumber].
//   - Batches keep their own schemas from stage to stage, with names as the files wrote them.
//   - A column keeps its entry in Schema.Types until a stage computes or changes its values.
//   - The result does not depend on where batches end.
package pipeline
