package change

import (
	"cmp"
	"slices"
)

// precedence says that one change must be applied before another. Each is known by its position.
type precedence struct{ first, then int }

// never stands for a first change that does not happen, so that what has to follow it cannot either.
const never = -1

// topological orders n changes so that each precedence holds, and keeps their own order where it is free to.
// It leaves out those that wait for never, or for each other.
func topological(n int, rules []precedence) []int {
	waitsFor := make([]int, n)
	for _, rule := range rules {
		waitsFor[rule.then]++
	}
	byFirst := func(rule precedence, first int) int { return cmp.Compare(rule.first, first) }
	slices.SortStableFunc(rules, func(a, b precedence) int { return byFirst(a, b.first) })

	order := make([]int, 0, n)
	for i := range n {
		if waitsFor[i] == 0 {
			order = append(order, i)
		}
	}
	for done := 0; done < len(order); done++ {
		at, _ := slices.BinarySearchFunc(rules, order[done], byFirst)
		for ; at < len(rules) && rules[at].first == order[done]; at++ {
			then := rules[at].then
			waitsFor[then]--
			if waitsFor[then] == 0 {
				order = append(order, then)
			}
		}
	}
	return order
}
