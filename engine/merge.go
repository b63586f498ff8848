package engine

import (
	"bytes"
	"context"
	"errors"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine/internal/spill"
)

// Merge is Join for two sides that both come from PartitionBy. It bounds its batches, however common a key is.
func (s *Sorted) Merge(name string, right *Sorted, newCombiner func() Combiner) Stream {
	n := s.graph.newNode(name, right.node, s.node)
	plan := func(ctx context.Context) ([]lane, error) {
		if err := s.Wait(ctx); err != nil {
			return nil, err
		}
		if err := right.Wait(ctx); err != nil {
			return nil, err
		}

		// Only whole partitions are sure to cover the same keys on both sides.
		ranges := make([]spill.Range, spill.Partitions)
		for p := range ranges {
			ranges[p] = spill.Range{From: p, To: p + 1}
		}
		walk := func(r spill.Range, out *output) error { return mergeJoin(s.sorter, right.sorter, r, out) }
		return s.graph.rangeLanes(n.name, ranges, newCombiner, walk), nil
	}
	return Stream{graph: s.graph, node: n, plan: plan}
}

// mergeJoin steps through one range of both sides, in key order.
func mergeJoin(leftSide, rightSide *spill.Sorter, r spill.Range, out *output) error {
	left := leftSide.Open(r)
	defer left.Close()
	right := rightSide.Open(r)
	defer right.Close()

	hasLeft := left.Next()
	hasRight := right.Next()
	for (hasLeft || hasRight) && left.Err() == nil && right.Err() == nil {
		order := bytes.Compare(left.Group.Key, right.Group.Key)
		onlyLeft := !hasRight || hasLeft && order < 0
		onlyRight := !hasLeft || order > 0

		var err error
		switch {
		case onlyLeft:
			err = out.combine(&left.Group, nil)
		case onlyRight:
			err = combineEach(out, &Group{Key: right.Group.Key}, right.Group.Rows)
		case left.Group.More:
			err = combineLarge(out, leftSide, r, &right.Group)
		default:
			err = combineEach(out, &left.Group, right.Group.Rows)
		}
		if err != nil {
			return err
		}

		switch {
		case onlyLeft:
			hasLeft = left.Next()
		case onlyRight || right.Group.More: // A matched left group waits for the right one's other pieces.
			hasRight = right.Next()
		default:
			hasLeft = skipGroup(left)
			hasRight = right.Next()
		}
	}
	return errors.Join(left.Err(), right.Err())
}

// skipGroup moves past the remaining pieces of the cursor's group, and reports whether another group follows.
func skipGroup(groups *spill.Cursor) bool {
	for groups.Group.More {
		if !groups.Next() {
			return false
		}
	}
	return groups.Next()
}

func combineEach(out *output, left *Group, rights []batcher.Row) error {
	for _, right := range rights {
		if err := out.combine(left, right); err != nil {
			return err
		}
	}
	return nil
}

// combineLarge matches a left group that is too large to hold, by reading it again for each right row.
func combineLarge(out *output, leftSide *spill.Sorter, r spill.Range, right *Group) error {
	for _, row := range right.Rows {
		if err := combinePieces(out, leftSide.Open(r), right.Key, row); err != nil {
			return err
		}
	}
	return nil
}

// combinePieces combines a right row with each piece of the left group that has its key, and closes the cursor.
func combinePieces(out *output, left *spill.Cursor, key []byte, right batcher.Row) error {
	defer left.Close()
	for left.Next() {
		order := bytes.Compare(left.Group.Key, key)
		if order < 0 {
			continue
		}
		if order > 0 {
			break
		}
		if err := out.combine(&left.Group, right); err != nil {
			return err
		}
	}
	return left.Err()
}
