package main

import (
	"fmt"
	"slices"
	"strconv"
)

// series gathers figures by name over the rounds.
type series struct {
	names   []string
	figures map[string][]float64
}

func (s *series) add(name string, figure float64) {
	if s.figures == nil {
		s.figures = map[string][]float64{}
	}
	if len(s.figures[name]) == 0 {
		s.names = append(s.names, name)
	}
	s.figures[name] = append(s.figures[name], figure)
}

func (s *series) addCost(name string, c cost) {
	s.add(name+", seconds", c.seconds)
	s.add(name+", peak MB", c.megabytes)
}

// repeat runs the rounds, and prints each figure's median and range.
func (b *bench) repeat(round func(s *series)) {
	var s series
	for range *rounds {
		round(&s)
	}
	if b.err != nil {
		return
	}

	short := func(f float64) string { return strconv.FormatFloat(f, 'g', 4, 64) }
	for _, name := range s.names {
		figures := s.figures[name]
		median := quantile(figures, 0.5)
		fmt.Printf("  %-60s %8s  (%s to %s)\n", name, short(median), short(slices.Min(figures)), short(slices.Max(figures)))
	}
}

func quantile(figures []float64, q float64) float64 {
	if len(figures) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(figures))[int(q*float64(len(figures)))]
}
