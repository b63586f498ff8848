package sorting

import (
	"cmp"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/resource"
)

func randomNumber(r *rand.Rand, bits int, plain bool) string {
	n := int64(r.Uint64()) >> (64 - bits)
	kind := r.IntN(30)
	if plain && kind > 0 {
		return fmt.Sprint(n >> (kind / 29 * r.IntN(64)) % 1e18)
	}
	switch kind {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("%05d", n)
	case 2:
		return fmt.Sprint(n, ".", r.IntN(12))
	case 3:
		return fmt.Sprint(r.IntN(5)*2-5, strings.Repeat("9", 16+r.IntN(5)), []string{"", ".5"}[r.IntN(2)])
	case 4:
		return []string{"-0", "0", "0.0", "-0.5", "1e+2"}[r.IntN(5)]
	default:
		return fmt.Sprint(n)
	}
}

// randomLines returns lines that are all plain integers, or none, or those up to some point.
func randomLines(r *rand.Rand, seed uint64) []string {
	lines := make([]string, r.IntN(3000))
	if seed%8 == 3 {
		lines = make([]string, 40_000)
	}
	bits := 1 + r.IntN(64)
	plain := []int{0, r.IntN(3000), len(lines), len(lines)}[seed%4]
	for i := range lines {
		lines[i] = randomNumber(r, bits, i < plain)
	}
	return lines
}

func randomTuning(r *rand.Rand) config.Tuning {
	return config.Tuning{
		Workers:   1 + r.IntN(3),
		Memory:    []config.Size{64 << 10, 2 << 20, 0}[r.IntN(3)],
		FanIn:     2 + r.IntN(3),
		BatchSize: r.IntN(300),
	}
}

// stableSort is what the job should make of the lines.
func stableSort(lines []string, job Job) []string {
	compare := strings.Compare
	if job.Numeric {
		values := map[string]*big.Rat{}
		for _, line := range lines {
			values[line], _ = new(big.Rat).SetString(cmp.Or(line, "-1e99"))
		}
		compare = func(a, b string) int { return values[a].Cmp(values[b]) }
	}
	sign := 1
	if job.By[0] == "line:desc" {
		sign = -1
	}

	slices.SortStableFunc(lines, func(a, b string) int { return sign * compare(a, b) })
	if job.Unique {
		return slices.CompactFunc(lines, func(a, b string) bool { return compare(a, b) == 0 })
	}
	return lines
}

func TestRandomLinesMatchAStableSort(t *testing.T) {
	for seed := range uint64(80) {
		r := rand.New(rand.NewPCG(seed, 13))
		lines := randomLines(r, seed)
		runtime, err := resource.NewRuntime(randomTuning(r), config.Remote{})
		if err != nil {
			t.Fatal(err)
		}
		job := Job{
			Runtime: runtime,
			Spec:    pipeline.Spec{Input: config.Input{Files: []string{"-"}}, Stdin: strings.NewReader(join(lines))},
			By:      []string{[]string{"line", "line:desc"}[r.IntN(2)]},
			Numeric: r.IntN(4) > 0,
			Unique:  r.IntN(3) == 0,
		}
		var got strings.Builder
		_, err = Run(t.Context(), job, &got)
		runtime.Close()

		if want := join(stableSort(lines, job)); err != nil || got.String() != want {
			t.Fatalf("seed %d: %v\n got %.200q\nwant %.200q", seed, err, got.String(), want)
		}
	}
}

func join(lines []string) string { return strings.Join(append(slices.Clone(lines), ""), "\n") }
