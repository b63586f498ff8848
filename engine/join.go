package engine

import (
	"context"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine/internal/spill"
)

// Join is a full outer join of s, which must come from PartitionBy, with right.
// The combiners get each right row with the group that has its key, which has no rows if there is none.
// They also get each group that no right row matched, with a nil row.
// The order of the output depends on the memory available.
//
// While s fits in memory the right rows stream past it. Otherwise they are partitioned too, and the two sides are
// merged range by range.
func (s *Sorted) Join(name string, right Stream, hash Hasher, newCombiner func() Combiner) Stream {
	return right.Beside(name, s, func(ctx context.Context, right Stream) (Stream, error) {
		if s.sorter.Spilled() {
			partitioned := right.PartitionBy("partition for "+name, hash)
			return s.Merge(name, partitioned, newCombiner), nil
		}
		index, err := s.newIndex(ctx)
		if err != nil {
			return Stream{}, err
		}
		index.index.RemembersFound = true
		return s.hashJoin(name, index, right, hash, newCombiner), nil
	})
}

// hashJoin looks each right row up in the index, and then goes through the groups that none matched.
func (s *Sorted) hashJoin(name string, index *Index, right Stream, hash Hasher, newCombiner func() Combiner) Stream {
	lookUp := func(b *batcher.Batch) (*batcher.Batch, error) {
		combiner := newCombiner()
		defer combiner.Done()
		out := batcher.New(nil)
		err := index.Match(b, hash, func(row batcher.Row, left *Group) error {
			return combiner.Combine(out, left, row)
		})
		return out, err
	}
	matched := right.Map(name, lookUp).After(s)

	plan := func(ctx context.Context) ([]lane, error) {
		lanes, err := matched.plan(ctx)
		if err != nil {
			return nil, err
		}
		// Most groups are usually matched, so the ranges can be long.
		ranges := s.sorter.Ranges(16 * s.graph.options.BatchBytes)
		unmatched := s.graph.rangeLanes(matched.node.name, ranges, newCombiner, index.combineUnmatched)
		if len(unmatched) > 0 {
			unmatched[0].late = true
		}
		return append(lanes, unmatched...), nil
	}
	return Stream{graph: s.graph, node: matched.node, plan: plan}
}

// Beside is for joins that pick their method by the size of one side. When an action needs the stream, it fills other
// while it computes whatever s waits on. Then choose adds the stages that follow s.
// Until then, Explain shows those stages as one, with this name.
func (s Stream) Beside(name string, other *Sorted, choose func(ctx context.Context, s Stream) (Stream, error)) Stream {
	placeholder := &node{name: name, inputs: []*node{s.node, other.node}}
	plan := func(ctx context.Context) ([]lane, error) {
		lanes, err := s.planWhileFilling(ctx, other)
		if err != nil {
			return nil, err
		}
		planned := s
		planned.plan = func(context.Context) ([]lane, error) { return lanes, nil }
		chosen, err := choose(ctx, planned)
		if err != nil {
			return nil, err
		}

		s.graph.mu.Lock()
		*placeholder = *chosen.node
		s.graph.mu.Unlock()
		return chosen.plan(ctx)
	}
	return Stream{graph: s.graph, node: placeholder, plan: plan}
}

// planWhileFilling plans s and fills other at once. If either fails, it stops both.
func (s Stream) planWhileFilling(ctx context.Context, other *Sorted) ([]lane, error) {
	// Unless a branch fails, this context ends with the action, since sources may keep it.
	ctx, fail := context.WithCancelCause(ctx)
	var filling sync.WaitGroup
	filling.Go(func() {
		if err := other.Wait(ctx); err != nil {
			fail(err)
		}
	})

	lanes, err := s.plan(ctx)
	if err != nil {
		fail(err)
	}
	filling.Wait()
	return lanes, context.Cause(ctx)
}

// Index finds the groups of a Sorted by key. It is safe for concurrent use.
type Index struct{ index *spill.Index }

// Index returns an index of s, which must come from PartitionBy and have been filled.
// It returns nil if the rows are on disk, or more than maxGroup share a hash.
func (s *Sorted) Index(ctx context.Context, maxGroup int) (*Index, error) {
	if s.sorter.Spilled() || s.sorter.HasTies(maxGroup) {
		return nil, nil
	}
	return s.newIndex(ctx)
}

func (s *Sorted) newIndex(ctx context.Context) (*Index, error) {
	index, err := s.sorter.NewIndex(s.parallel(ctx))
	if err != nil {
		return nil, err
	}
	return &Index{index: index}, nil
}

// Match visits each row of a batch with the group that has its key, which has no rows if there is none.
func (x *Index) Match(b *batcher.Batch, hash Hasher, visit func(row batcher.Row, group *Group) error) error {
	return withKeys(b, hash(b.Schema).Key, func(keys *spill.Keys) error {
		return x.index.Match(keys, func(i int, group *Group) error { return visit(b.Rows[i], group) })
	})
}

func (x *Index) combineUnmatched(r spill.Range, out *output) error {
	return x.index.Unmatched(r, func(left *Group) error { return out.combine(left, nil) })
}
