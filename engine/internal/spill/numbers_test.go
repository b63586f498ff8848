package spill

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func inTurn(n int, task func(int) error) (err error) {
	for i := 0; i < n && err == nil; i++ {
		err = task(i)
	}
	return err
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
		sorter := NewSorter(Options{Budget: NewBudget(limit), Dir: t.TempDir(), Workers: 2, FanIn: 2 + r.IntN(3)})
		numbers, want, unique := NewNumbers(sorter), make([]int64, r.IntN(60_000)), seed >= 18
		for i := range want {
			want[i] = shapes[seed%len(shapes)](r, i)
		}
		var got, scratch []int64
		err := inTurn(3, func(step int) error {
			switch step {
			case 0:
				return numbers.Add(want)
			case 1:
				return numbers.Finish(t.Context(), inTurn)
			}
			return numbers.Slices(1+r.IntN(5000), func(s *Slice) error {
				got = append(got, s.Sorted(&scratch, unique)...)
				return nil
			})
		})
		sorter.Close()
		if slices.Sort(want); unique {
			want = slices.Compact(want)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: %v: got %d numbers, want %d, or another order", seed, err, len(got), len(want))
		}
	}
}
