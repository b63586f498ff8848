package sketch

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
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

func TestACountDependsOnlyOnTheValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, k := range []Kind{{HLL, 10}, {Linear, 13}, {Algo: Exact}} {
		for _, n := range []int{0, 1, 127, 128, 129, 300, 5000} {
			parts := []Sketch{k.New(), k.New(), k.New()}
			for _, i := range random.Perm(3 * n) {
				parts[random.IntN(1+random.IntN(3))].Add([]byte("user" + strconv.Itoa(i%n)))
			}
			shards, whole, sum := map[int]Sketch{}, k.New(), int64(0)
			for _, part := range parts {
				part.Split(func(shard int, encoded []byte) {
					if shards[shard] == nil {
						shards[shard] = k.New()
					}
					if shards[shard].Merge(encoded) != nil || whole.Merge(encoded) != nil {
						t.Fatal("cannot merge")
					}
				})
			}
			for _, shard := range shards {
				sum += count(shard)
			}
			want := count(filled(k, 0, n))
			if count(whole) != want || sum != want || (k.Algo == Exact || n <= 128) && want != int64(n) {
				t.Errorf("%v of %d: %d at once, %d merged, %d by shard", k, n, want, count(whole), sum)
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
			mean, worst = mean+miss/windows, max(worst, miss)
		}
		if mean > 0.01 || worst > 0.03 {
			t.Errorf("%s: mean error %.4f, worst %.4f", algo, mean, worst)
		}
	}
}

// These are as a release stored them, and must merge with new ones for good.
var stored = []struct {
	kind    Kind
	values  int
	count   int64
	encoded string
}{
	{Kind{HLL, 14}, 2, 2, "014ec3d191274a8753eff89d018b2aae9c"},
	{Kind{HLL, 4}, 20, 21, "02020400000000001000010001020000020205040202020102"},
	{Kind{Linear, 8}, 20, 21, "030000000400000004604000000000200420010101020220004004400000802080"},
	{Kind{Algo: Exact}, 2, 2, "04057573657230057573657231"},
}

func TestStoredSketchesStillMerge(t *testing.T) {
	for _, c := range stored {
		s := filled(c.kind, 0, c.values)
		encoded, _ := hex.DecodeString(c.encoded)
		if got := hex.EncodeToString(s.Append(nil)); got != c.encoded || s.Merge(encoded) != nil || count(s) != c.count {
			t.Errorf("%v: %d, %q", c.kind, count(s), got)
		}
		for _, damaged := range []string{"", "09", strings.TrimSuffix(c.encoded, c.encoded[len(c.encoded)-2:])} {
			if encoded, _ := hex.DecodeString(damaged); s.Merge(encoded) == nil {
				t.Errorf("%v took %q", c.kind, damaged)
			}
		}
	}
}
