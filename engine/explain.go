package engine

import (
	"fmt"
	"slices"
	"strings"
)

// node is a stage's place in the graph.
type node struct {
	name   string
	inputs []*node
}

// newNode adds a stage. If another has its name, it gets a number, since tasks are summed up by name.
func (g *Graph) newNode(name string, inputs ...*node) *node {
	g.mu.Lock()
	defer g.mu.Unlock()
	n := &node{name, inputs}
	for i := 2; g.nodes[n.name] != nil; i++ {
		n.name = fmt.Sprintf("%s (%d)", name, i)
	}
	g.nodes[n.name] = n
	return n
}

// inputsOf names the nearest stages before this one that have run.
func (g *Graph) inputsOf(stage string, totals []Total) (names []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var visit func(n *node)
	visit = func(n *node) {
		for _, input := range n.inputs {
			if !slices.ContainsFunc(totals, func(t Total) bool { return t.Stage == input.name }) {
				visit(input)
			} else if !slices.Contains(names, input.name) {
				names = append(names, input.name)
			}
		}
	}
	visit(g.nodes[stage])
	return names
}

// Explain lists the stream's stages and then those named, each after its inputs and with their numbers. It runs nothing.
func (s Stream) Explain(then ...string) []string { return s.node.explain(then) }

// Explain is Stream.Explain for the stages that fill s.
func (s *Sorted) Explain(then ...string) []string { return s.node.explain(then) }

func (n *node) explain(then []string) []string {
	last := n
	for _, name := range then {
		last = &node{name, []*node{last}}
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
