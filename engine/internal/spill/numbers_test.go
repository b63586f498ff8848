package spill

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func inTurn(n int, task func(int) error) error {
	for i := range n {
		if err := task(i); err != nil {
			return err
		}
	}
	return nil
}

// sortThrough passes the input through Numbers, and reads it back in slices of about sliceSize.
func sortThrough(t *testing.T, options Options, input []int64, sliceSize int, unique bool) ([]int64, error) {
	sorter := NewSorter(options)
	defer sorter.Close()
	numbers := NewNumbers(sorter)
	if err := numbers.Add(input); err != nil {
		return nil, err
	}
	if err := numbers.Finish(t.Context(), inTurn); err != nil {
		return nil, err
	}

	var sorted, scratch []int64
	err := numbers.Slices(sliceSize, func(s *Slice) error {
		sorted = append(sorted, s.Sorted(&scratch, unique)...)
		return nil
	})
	return sorted, err
}

func TestNumbersComeBackInOrder(t *testing.T) {
	shapes := []func(r *rand.Rand, i int) int64{
		func(r *rand.Rand, _ int) int64 { return int64(r.Uint64()) },
		func(r *rand.Rand, _ int) int64 { return int64(r.Uint64()) >> r.IntN(64) },
		func(r *rand.Rand, _ int) int64 { return int64(int32(r.Uint32())) },
		func(r *rand.Rand, _ int) int64 { return []int64{math.MinInt64, -1, 0, math.MaxInt64}[r.IntN(4)] },
		func(r *rand.Rand, _ int) int64 { return r.Int64N(1000) },
		func(_ *rand.Rand, i int) int64 { return int64(-i / 3) },
	}
	for seed := range 36 {
		r := rand.New(rand.NewPCG(uint64(seed), 5))
		limit := []int{32 << 10, 256 << 10, 1 << 30}[seed/len(shapes)%3]
		options := Options{Budget: NewBudget(limit), Dir: t.TempDir(), Workers: 2, FanIn: 2 + r.IntN(3)}
		unique := seed >= 18
		want := make([]int64, r.IntN(60_000))
		for i := range want {
			want[i] = shapes[seed%len(shapes)](r, i)
		}

		got, err := sortThrough(t, options, want, 1+r.IntN(5000), unique)

		slices.Sort(want)
		if unique {
			want = slices.Compact(want)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: %v: got %d numbers, want %d, or another order", seed, err, len(got), len(want))
		}
	}
}
