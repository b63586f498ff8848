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
	partitioned := right.PartitionBy(name, hash)
	return Stream{s.graph, func(ctx context.Context) ([]lane, error) {
		if err := s.Wait(ctx); err != nil {
			return nil, err
		}
		if !s.sorter.Spilled() {
			return s.lookupJoin(ctx, name, right, hash.keyer(), newCombiner)
		}
		if err := partitioned.Wait(ctx); err != nil {
			return nil, err
		}
		ranges := make([]spill.Range, spill.Partitions)
		for p := range ranges {
			ranges[p] = spill.Range{From: p, To: p + 1}
		}
		return s.graph.rangeLanes(name, ranges, newCombiner, func(r spill.Range, out *output) error {
			return mergeJoin(s.sorter, partitioned.sorter, r, out)
		}), nil
	}}
}

func (s *Sorted) lookupJoin(ctx context.Context, name string, right Stream, keyer Keyer, newCombiner func() Combiner) ([]lane, error) {
	index, err := s.sorter.NewIndex(s.parallel(ctx))
	if err != nil {
		return nil, err
	}
	lanes, err := right.Map(name, func(b *batcher.Batch) (*batcher.Batch, error) {
		out, combiner := batcher.New(nil), newCombiner()
		defer combiner.Done()
		return out, withKeys(b, keyer, func(keys *spill.Keys) error {
			return index.Match(keys, func(i int, left *Group) error { return combiner.Combine(out, left, b.Rows[i]) })
		})
	}).plan(ctx)
	// Most groups are usually matched, so the ranges can be long.
	ranges := s.sorter.Ranges(16 * s.graph.options.BatchBytes)
	rest := s.graph.rangeLanes(name, ranges, newCombiner, func(r spill.Range, out *output) error {
		return index.Unmatched(r, func(left *Group) error { return out.combine(left, nil) })
	})
	if len(rest) > 0 {
		rest[0].late = true
	}
	return append(lanes, rest...), err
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
