package engine

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine/internal/spill"
)

// Group is the rows that share a key. It is a struct with these fields:
//
//	Key  []byte        // after PartitionBy, it starts with the hash in 8 big-endian bytes
//	Rows []batcher.Row // in order
//	More bool          // whether another piece of the group follows
//
// A group need not fit in memory: a large one comes in pieces, with More set on all but the last.
type Group = spill.Group

// Combiner makes output rows from groups. One goroutine at a time uses it, for one range of keys or one batch.
// All the pieces of a group go to the same combiner, in turn.
type Combiner interface {
	// Combine adds rows to out. Its arguments are valid only during the call.
	Combine(out *batcher.Batch, left *Group, right batcher.Row) error
	// Done is called after the combiner's last group.
	Done()
}

// Reduce streams what the combiners make of each group, in key order. Their right row is nil.
func (s *Sorted) Reduce(name string, newCombiner func() Combiner) Stream {
	n := s.graph.newNode(name, s.node)
	plan := func(ctx context.Context) ([]lane, error) {
		if err := s.Wait(ctx); err != nil {
			return nil, err
		}
		ranges := s.sorter.Ranges(s.graph.options.BatchBytes)
		return s.graph.rangeLanes(n.name, ranges, newCombiner, s.combineGroups), nil
	}
	return Stream{graph: s.graph, node: n, plan: plan}
}

func (s *Sorted) combineGroups(r spill.Range, out *output) error {
	groups := s.sorter.Open(r)
	defer groups.Close()
	for groups.Next() {
		if err := out.combine(&groups.Group, nil); err != nil {
			return err
		}
	}
	return groups.Err()
}

// Rows streams the rows in order.
func (s *Sorted) Rows() Stream {
	return s.Reduce("read back", func() Combiner { return copier{} })
}

// copier is the Combiner that passes every row on.
type copier struct{}

func (copier) Combine(out *batcher.Batch, left *Group, _ batcher.Row) error {
	for _, row := range left.Rows {
		out.Copy(row)
	}
	return nil
}

func (copier) Done() {}

// walkFunc shows the groups of one range to out's combiner.
type walkFunc func(r spill.Range, out *output) error

// rangeLanes makes a lane for each range, each with a combiner of its own.
func (g *Graph) rangeLanes(name string, ranges []spill.Range, newCombiner func() Combiner, walk walkFunc) []lane {
	lanes := make([]lane, len(ranges))
	for i, r := range ranges {
		rowsIn := new(int)
		lanes[i] = batchLane(name, func(_ context.Context, emit func(*batcher.Batch) error) error {
			out := &output{
				combiner: newCombiner(),
				batch:    batcher.New(nil),
				maxBytes: g.options.BatchBytes,
				rowsIn:   rowsIn,
				emit:     emit,
			}
			if err := walk(r, out); err != nil {
				return err
			}
			return out.finish()
		})
		lanes[i].rowsIn = rowsIn
	}
	return lanes
}

// output cuts what a combiner makes into batches.
type output struct {
	combiner Combiner
	batch    *batcher.Batch
	maxBytes int
	work     int  // the calls and input rows that have gone into batch
	rowsIn   *int // the lane's count
	emit     func(*batcher.Batch) error
}

// These end a batch that has few rows, so that its task notices cancellation and hands on its rejects.
const (
	maxBatchWork    = 1 << 15
	maxBatchRejects = 1024
)

func (o *output) combine(left *Group, right batcher.Row) error {
	if err := o.combiner.Combine(o.batch, left, right); err != nil {
		return err
	}
	*o.rowsIn += len(left.Rows)
	o.work += 1 + len(left.Rows)
	if o.batch.Size() < o.maxBytes && o.work < maxBatchWork && o.batch.Rejected() < maxBatchRejects {
		return nil
	}

	err := o.emit(o.batch)
	o.batch = batcher.New(nil)
	o.work = 0
	return err
}

// finish ends the combiner and emits the last batch, unless that is empty.
func (o *output) finish() error {
	o.combiner.Done()
	if len(o.batch.Rows) == 0 && o.batch.Rejected() == 0 {
		o.batch.Release()
		return nil
	}
	return o.emit(o.batch)
}
