package expr

import (
	"math/rand/v2"
	"testing"

	"github.com/loader/loader/batcher"
)

func TestSmallQuotientsAreTheLongOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func() batcher.Value {
		digits := 1 + random.Int64N(powersOfTen[1+random.IntN(maxScale)]-1)
		if random.IntN(4) == 0 {
			digits = -digits
		}
		return small(digits, random.IntN(1+random.IntN(maxScale)))
	}
	const pairs = 50_000
	quick := 0
	for range pairs {
		a := number()
		b := number()
		got, isExact, ok := divideSmall(a, b)
		if !ok {
			continue
		}
		quick++
		f := new(Frame)
		want := divideLong(f, a, b)
		if isExact == f.inexact || !f.storable(got).Same(f.storable(want)) {
			t.Fatalf("%s / %s gave %s, exact %t; want %s", f.storable(a), f.storable(b), f.storable(got), isExact,
				f.storable(want))
		}
	}
	if quick < pairs/2 {
		t.Errorf("only %d of %d quotients took the short way", quick, pairs)
	}
}
