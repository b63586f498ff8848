package sketch

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func filled(k Kind, from, to int) Sketch {
	s := k.New()
	for i := from; i < to; i++ {
		s.Add([]byte("user" + strconv.Itoa(i)))
	}
	return s
}

func count(s Sketch) int64 {
	n, _ := s.Count()
	return n
}

// countMerged splits the parts, and counts their values twice: merged into one sketch, and merged shard by shard.
func countMerged(t *testing.T, k Kind, parts []Sketch) (merged, byShard int64) {
	t.Helper()
	whole := k.New()
	shards := map[int]Sketch{}
	for _, part := range parts {
		part.Split(func(shard int, encoded []byte) {
			if shards[shard] == nil {
				shards[shard] = k.New()
			}
			if err := shards[shard].Merge(encoded); err != nil {
				t.Fatal(err)
			}
			if err := whole.Merge(encoded); err != nil {
				t.Fatal(err)
			}
		})
	}
	for _, shard := range shards {
		byShard += count(shard)
	}
	return count(whole), byShard
}

func TestACountDependsOnlyOnTheValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, k := range []Kind{{Algo: HLL, Precision: 10}, {Algo: Linear, Precision: 13}, {Algo: Exact}} {
		for _, n := range []int{0, 1, 127, 128, 129, 300, 5000} {
			parts := []Sketch{k.New(), k.New(), k.New()}
			for _, i := range random.Perm(3 * n) {
				parts[random.IntN(1+random.IntN(3))].Add([]byte("user" + strconv.Itoa(i%n)))
			}

			merged, byShard := countMerged(t, k, parts)
			want := count(filled(k, 0, n))
			mustBeExact := k.Algo == Exact || n <= 128
			if merged != want || byShard != want || mustBeExact && want != int64(n) {
				t.Errorf("%v of %d: %d at once, %d merged, %d by shard", k, n, want, merged, byShard)
			}
		}
	}
}

func TestTheErrorIsSmall(t *testing.T) {
	const users, windows = 38_000, 30
	for _, algo := range []Algo{HLL, Linear} {
		k, _ := NewKind(algo, 0)
		var mean, worst float64
		for w := range windows {
			miss := math.Abs(float64(count(filled(k, w*users, (w+1)*users)))/users - 1)
			mean += miss / windows
			worst = max(worst, miss)
		}
		if mean > 0.01 || worst > 0.03 {
			t.Errorf("%s: mean error %.4f, worst %.4f", algo, mean, worst)
		}
	}
}

// These are as a release stored them, and must always merge with new ones.
var stored = []struct {
	kind    Kind
	values  int
	count   int64
	encoded string
}{
	{Kind{Algo: HLL, Precision: 14}, 2, 2, "014ec3d191274a8753eff89d018b2aae9c"},
	{Kind{Algo: HLL, Precision: 4}, 20, 21, "02020400000000001000010001020000020205040202020102"},
	{Kind{Algo: Linear, Precision: 8}, 20, 21, "030000000400000004604000000000200420010101020220004004400000802080"},
	{Kind{Algo: Exact}, 2, 2, "04057573657230057573657231"},
}

func TestStoredSketchesStillMerge(t *testing.T) {
	for _, c := range stored {
		s := filled(c.kind, 0, c.values)
		if got := hex.EncodeToString(s.Append(nil)); got != c.encoded {
			t.Errorf("%v: encoded as %q, want %q", c.kind, got, c.encoded)
		}

		encoded, _ := hex.DecodeString(c.encoded)
		if err := s.Merge(encoded); err != nil {
			t.Errorf("%v: %v", c.kind, err)
		}
		if got := count(s); got != c.count {
			t.Errorf("%v: counted %d, want %d", c.kind, got, c.count)
		}

		const unknownFormat = 9
		for _, damaged := range [][]byte{{}, {unknownFormat}, encoded[:len(encoded)-1]} {
			if s.Merge(damaged) == nil {
				t.Errorf("%v took %x", c.kind, damaged)
			}
		}
	}
}
