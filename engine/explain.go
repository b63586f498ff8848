package engine

import (
	"fmt"
	"strings"
)

// node is a stage's place in the graph.
type node struct {
	name   string
	inputs []*node
}

func (n *node) then(name string, others ...*node) *node {
	return &node{name, append([]*node{n}, others...)}
}

// Explain lists the stream's stages and then those named, each after its inputs and with their numbers. It runs nothing.
func (s Stream) Explain(then ...string) []string {
	last := s.node
	for _, name := range then {
		last = last.then(name)
	}
	var lines []string
	var visit func(n *node) string
	visit = func(n *node) string {
		inputs := make([]string, len(n.inputs))
		for i, input := range n.inputs {
			inputs[i] = visit(input)
		}
		from := ""
		if len(inputs) > 0 {
			from = "<- " + strings.Join(inputs, ", ")
		}
		lines = append(lines, fmt.Sprintf("%2d %-10s %s", len(lines)+1, from, n.name))
		return fmt.Sprint(len(lines))
	}
	visit(last)
	return lines
}
