package sorting

import (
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

func TestRandomLinesMatchAStableSort(t *testing.T) {
	for seed := range uint64(80) {
		r := rand.New(rand.NewPCG(seed, 13))
		lines, bits, values := make([]string, r.IntN(3000)), 1+r.IntN(64), map[string]*big.Rat{}
		plain := []int{0, r.IntN(3000), 1 << 30, 1 << 30}[seed%4] // the lines before this one are sorted as bare numbers
		if seed%8 == 3 {
			lines = make([]string, 40_000)
		}
		for i := range lines {
			lines[i] = randomNumber(r, bits, i < plain)
			values[lines[i]], _ = new(big.Rat).SetString(lines[i])
		}
		values[""], _ = new(big.Rat).SetString("-1e99")
		runtime, _ := resource.NewRuntime(config.Tuning{Workers: 1 + r.IntN(3), Memory: []config.Size{64 << 10, 2 << 20, 0}[r.IntN(3)], FanIn: 2 + r.IntN(3), BatchSize: r.IntN(300)}, config.Remote{})
		sign := 1 - 2*r.IntN(2)
		job := Job{
			Runtime: runtime, Spec: pipeline.Spec{Input: config.Input{Files: []string{"-"}}, Stdin: strings.NewReader(join(lines))},
			By: []string{map[int]string{1: "line", -1: "line:desc"}[sign]}, Numeric: r.IntN(4) > 0, Unique: r.IntN(3) == 0,
		}
		var got strings.Builder
		_, err := Run(t.Context(), job, &got)
		runtime.Close()

		compare := strings.Compare
		if job.Numeric {
			compare = func(a, b string) int { return values[a].Cmp(values[b]) }
		}
		if slices.SortStableFunc(lines, func(a, b string) int { return sign * compare(a, b) }); job.Unique {
			lines = slices.CompactFunc(lines, func(a, b string) bool { return compare(a, b) == 0 })
		}
		if err != nil || got.String() != join(lines) {
			t.Fatalf("seed %d: %v\n got %.200q\nwant %.200q", seed, err, got.String(), join(lines))
		}
	}
}

func join(lines []string) string { return strings.Join(append(slices.Clone(lines), ""), "\n") }
