package engine

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine/internal/spill"
)

// Group is the Rows that share a Key, in order. After PartitionBy, Key
// starts with the hash in 8 big-endian bytes. A group need not fit in memory: a
// large one comes in pieces, with More set on all but the last.
type Group = spill.Group

// Combiner makes output rows from groups. Each task has its own, and all the
// pieces of a group go to the same one, in turn.
type Combiner interface {
	// Combine adds rows to out. Its arguments are valid only during the call.
	Combine(out *batcher.Batch, left *Group, right batcher.Row) error
	// Done is called after the task's last group.
	Done()
}

// Reduce streams what the combiners make of each group, in key order. Their right row is nil.
func (s *Sorted) Reduce(name string, newCombiner func() Combiner) Stream {
	n := s.graph.newNode(name, s.node)
	return Stream{s.graph, n, func(ctx context.Context) ([]lane, error) {
		if err := s.Wait(ctx); err != nil {
			return nil, err
		}
		ranges := s.sorter.Ranges(s.graph.options.BatchBytes)
		return s.graph.rangeLanes(n.name, ranges, newCombiner, func(r spill.Range, out *output) error {
			groups := s.sorter.Open(r)
			defer groups.Close()
			for groups.Next() {
				if err := out.combine(&groups.Group, nil); err != nil {
					return err
				}
			}
			return groups.Err()
		}), nil
	}}
}

// output cuts what a combiner makes into batches.
type output struct {
	combiner Combiner
	batch    *batcher.Batch
	limit    int
	calls    int
	taken    *int // see lane
	emit     func(*batcher.Batch) error
}

// maxCalls ends a task that makes few rows, so that it notices cancellation and hands on its rejects.
const maxCalls = 1 << 15

func (o *output) combine(left *Group, right batcher.Row) error {
	if err := o.combiner.Combine(o.batch, left, right); err != nil {
		return err
	}
	*o.taken += len(left.Rows)
	if o.calls += 1 + len(left.Rows); o.batch.Size() < o.limit && o.calls < maxCalls && o.batch.Rejected() < 1024 {
		return nil
	}
	err := o.emit(o.batch)
	o.batch, o.calls = batcher.New(nil), 0
	return err
}

// rangeLanes makes a lane for each range, in which walk feeds a combiner.
func (g *Graph) rangeLanes(name string, ranges []spill.Range, newCombiner func() Combiner, walk func(spill.Range, *output) error) []lane {
	lanes := make([]lane, len(ranges))
	for i, r := range ranges {
		taken := new(int)
		lanes[i] = batchLane(name, func(_ context.Context, emit func(*batcher.Batch) error) error {
			out := &output{combiner: newCombiner(), batch: batcher.New(nil), limit: g.options.BatchBytes, taken: taken, emit: emit}
			if err := walk(r, out); err != nil {
				return err
			}
			out.combiner.Done()
			if len(out.batch.Rows)+out.batch.Rejected() == 0 {
				out.batch.Release()
				return nil
			}
			return emit(out.batch)
		})
		lanes[i].taken = taken
	}
	return lanes
}
