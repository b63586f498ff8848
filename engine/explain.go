package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// node is a stage's place in the graph.
type node struct {
	name   string
	inputs []*node
	// fillers add rows to a Sorted as their second output. Only Explain shows them.
	fillers []*node
}

// newNode adds a stage. If another has its name, it gets a number, since tasks are summed up by name.
func (g *Graph) newNode(name string, inputs ...*node) *node {
	g.mu.Lock()
	defer g.mu.Unlock()
	n := &node{name: name, inputs: inputs}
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
		last = &node{name: name, inputs: []*node{last}}
	}
	list := listing{numbers: map[*node]int{}}
	list.add(last)
	return list.lines
}

// FilledBy notes that the stream's last stage adds rows to s, which comes from Collect. Only Explain shows it.
func (s *Sorted) FilledBy(filler Stream) {
	s.graph.mu.Lock()
	defer s.graph.mu.Unlock()
	s.node.fillers = append(s.node.fillers, filler.node)
}

// FilledBy is Sorted.FilledBy for records.
func (r Records) FilledBy(filler Stream) { r.sorted.FilledBy(filler) }

// Explain lists the stages that the actions run, one a line, and runs nothing.
// Each stage is listed once, after its inputs and with their numbers:
//
//	1            read
//	2 <- 1       sort
func Explain(actions ...Action) []string {
	list := listing{numbers: map[*node]int{}}
	for _, action := range actions {
		action.graph.mu.Lock()
		list.add(action.last)
		action.graph.mu.Unlock()
	}
	return list.lines
}

// listing is the output of Explain as it grows.
type listing struct {
	lines   []string
	numbers map[*node]int // each stage's line, or 0 while its inputs are being listed
}

// add lists a stage after its inputs, unless it is listed already, and returns its number.
// It returns 0 for an edge that closes a cycle, which After and FilledBy can make.
func (l *listing) add(n *node) int {
	if number, seen := l.numbers[n]; seen {
		return number
	}
	l.numbers[n] = 0

	var inputs []string
	for _, input := range slices.Concat(n.inputs, n.fillers) {
		if number := l.add(input); number > 0 {
			inputs = append(inputs, strconv.Itoa(number))
		}
	}
	from := ""
	if len(inputs) > 0 {
		from = "<- " + strings.Join(inputs, ", ")
	}

	number := len(l.lines) + 1
	l.numbers[n] = number
	l.lines = append(l.lines, fmt.Sprintf("%2d %-10s %s", number, from, n.name))
	return number
}
