package spill

import (
	"slices"
	"testing"
)

func TestFewerRunsAreMergedAtOnceIfTheirRecordsAreLarge(t *testing.T) {
	const small, large = 100, 1 << 20
	for _, c := range []struct {
		name    string
		largest []int
		want    int
	}{
		{name: "small records", largest: slices.Repeat([]int{small}, 100), want: 64},
		{name: "one giant", largest: append(slices.Repeat([]int{small}, 100), 100*large), want: 64},
		{name: "many large ones", largest: slices.Repeat([]int{large}, 100), want: 10},
		{name: "many giants", largest: slices.Repeat([]int{100 * large}, 100), want: minFanIn},
	} {
		s := NewSorter(Options{Budget: NewBudget(32 << 20), Workers: 2, FanIn: 64})
		for _, size := range c.largest {
			s.runs = append(s.runs, run{largest: size})
		}
		if got := s.fanIn(); got != c.want {
			t.Errorf("%s: the fan-in is %d, want %d", c.name, got, c.want)
		}
	}
}
