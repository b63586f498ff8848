package digest

import (
	"math"
	"math/rand/v2"
	"testing"
)

func randomDigests(n int) []Digest {
	r := rand.New(rand.NewPCG(1, 2))
	digests := make([]Digest, n)
	for i := range digests {
		digests[i] = Digest{Key: r.Uint64(), Row: r.Uint64()}
	}
	return digests
}

func tableOf(digests []Digest, slots int) *Table {
	x := newIndex(make([]uint64, slots), math.MaxUint32)
	for _, d := range digests {
		x.add(d)
	}
	return &Table{index: x}
}

func TestAFullIndexKeepsTheLinesOfItsOtherRows(t *testing.T) {
	digests := randomDigests(1000)
	table := tableOf(digests, 500)
	for i, d := range digests {
		want := Keep
		if i < 450 {
			want = Skip
		}
		if got := table.Judge(Line{Digest: d, CanMatch: true}); got != want {
			t.Fatalf("line %d has verdict %d", i, got)
		}
	}
}

func TestRowsOfOneKeyMatchNoLine(t *testing.T) {
	twins := []Digest{{Key: 7, Row: 1}, {Key: 7, Row: 2}}
	table := tableOf(twins, slotsFor(2))
	if got := table.Judge(Line{Digest: twins[0], CanMatch: true}); got != Keep {
		t.Errorf("the verdict is %d", got)
	}
}

// BenchmarkJudge has an index that is far larger than a processor's cache.
func BenchmarkJudge(b *testing.B) {
	const rows, batchRows = 2_000_000, 2000
	digests := randomDigests(rows)
	table := tableOf(digests, slotsFor(rows))
	for start := 0; b.Loop(); start = (start + batchRows) % rows {
		batch := digests[start:][:batchRows]
		table.Prefetch(batch)
		for _, d := range batch {
			table.Judge(Line{Digest: d, CanMatch: true})
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batchRows), "ns/line")
}
