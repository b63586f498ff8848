package engine

import (
	"bytes"
	"context"
	"errors"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine/internal/spill"
)

// Join is a full outer join of s, which must come from PartitionBy, with right.
// The combiners get each right row with the group that has its key, which has
// no rows if there is none, and each group that no right row matched with nil.
// The order of the output depends on the memory available.
//
// While s fits in memory the right rows stream past it. Otherwise they are
// partitioned too, and the two sides are merged range by range.
func (s *Sorted) Join(name string, right Stream, hash Hasher, newCombiner func() Combiner) Stream {
	return right.Beside(name, s, func(ctx context.Context, right Stream) (Stream, error) {
		if s.sorter.Spilled() {
			return s.Merge(name, right.PartitionBy("partition for "+name, hash), newCombiner), nil
		}
		index, err := s.sorter.NewIndex(s.parallel(ctx))
		return s.lookupJoin(name, &Index{index}, right, hash, newCombiner), err
	})
}

// Merge is Join for two sides that both come from PartitionBy. It bounds its batches, however common a key is.
func (s *Sorted) Merge(name string, right *Sorted, newCombiner func() Combiner) Stream {
	n := s.graph.newNode(name, right.node, s.node)
	return Stream{s.graph, n, func(ctx context.Context) ([]lane, error) {
		if err := s.Wait(ctx); err != nil {
			return nil, err
		}
		if err := right.Wait(ctx); err != nil {
			return nil, err
		}
		ranges := make([]spill.Range, spill.Partitions)
		for p := range ranges {
			ranges[p] = spill.Range{From: p, To: p + 1}
		}
		return s.graph.rangeLanes(n.name, ranges, newCombiner, func(r spill.Range, out *output) error {
			return mergeJoin(s.sorter, right.sorter, r, out)
		}), nil
	}}
}

// Index finds the groups of a Sorted by key. It is safe for concurrent use.
type Index struct{ index *spill.Index }

// Index returns an index of rows that come from PartitionBy and have been waited
// for. It returns nil if they are on disk, or more than maxGroup share a hash.
func (s *Sorted) Index(ctx context.Context, maxGroup int) (*Index, error) {
	if s.sorter.Spilled() || s.sorter.HasTies(maxGroup) {
		return nil, nil
	}
	index, err := s.sorter.NewIndex(s.parallel(ctx))
	return &Index{index}, err
}

// Match visits each row of a batch with the group that has its key, which has no rows if there is none.
func (x *Index) Match(b *batcher.Batch, hash Hasher, visit func(row batcher.Row, group *Group) error) error {
	return withKeys(b, hash(b.Schema).Key, func(keys *spill.Keys) error {
		return x.index.Match(keys, func(i int, group *Group) error { return visit(b.Rows[i], group) })
	})
}

func (s *Sorted) lookupJoin(name string, index *Index, right Stream, hash Hasher, newCombiner func() Combiner) Stream {
	matched := right.Map(name, func(b *batcher.Batch) (*batcher.Batch, error) {
		out, combiner := batcher.New(nil), newCombiner()
		defer combiner.Done()
		return out, index.Match(b, hash, func(row batcher.Row, left *Group) error { return combiner.Combine(out, left, row) })
	}).After(s)
	return Stream{s.graph, matched.node, func(ctx context.Context) ([]lane, error) {
		lanes, err := matched.plan(ctx)
		// Most groups are usually matched, so the ranges can be long.
		ranges := s.sorter.Ranges(16 * s.graph.options.BatchBytes)
		rest := s.graph.rangeLanes(matched.node.name, ranges, newCombiner, func(r spill.Range, out *output) error {
			return index.index.Unmatched(r, func(left *Group) error { return out.combine(left, nil) })
		})
		if len(rest) > 0 {
			rest[0].late = true
		}
		return append(lanes, rest...), err
	}}
}

func mergeJoin(leftSide, rightSide *spill.Sorter, r spill.Range, out *output) (err error) {
	left, right := leftSide.Open(r), rightSide.Open(r)
	defer left.Close()
	defer right.Close()
	hasLeft, hasRight := left.Next(), right.Next()
	for (hasLeft || hasRight) && err == nil && left.Err() == nil && right.Err() == nil {
		order := bytes.Compare(left.Group.Key, right.Group.Key)
		switch {
		case !hasRight || hasLeft && order < 0:
			err = out.combine(&left.Group, nil)
			hasLeft = left.Next()
		case !hasLeft || order > 0:
			err = combineEach(out, &Group{Key: right.Group.Key}, right.Group.Rows)
			hasRight = right.Next()
		default:
			if left.Group.More {
				err = combineLarge(out, leftSide, r, &right.Group)
			} else {
				err = combineEach(out, &left.Group, right.Group.Rows)
			}
			if !right.Group.More {
				for left.Group.More && left.Next() {
					continue
				}
				hasLeft = left.Next()
			}
			hasRight = right.Next()
		}
	}
	return errors.Join(err, left.Err(), right.Err())
}

func combineEach(out *output, left *Group, rights []batcher.Row) error {
	for _, right := range rights {
		if err := out.combine(left, right); err != nil {
			return err
		}
	}
	return nil
}

// combineLarge reads a left group that is too large to hold once for each right row.
func combineLarge(out *output, leftSide *spill.Sorter, r spill.Range, right *Group) (err error) {
	for _, row := range right.Rows {
		left := leftSide.Open(r)
		for err == nil && left.Next() {
			if order := bytes.Compare(left.Group.Key, right.Key); order > 0 {
				break
			} else if order == 0 {
				err = out.combine(&left.Group, row)
			}
		}
		left.Close()
		if err = errors.Join(err, left.Err()); err != nil {
			return err
		}
	}
	return nil
}
