package catalog

import (
	"maps"
	"slices"
	"strings"
)

// Scope has the columns that bound a run's rows, each with the canonical text of its value. Nil is the whole table.
type Scope map[string]string

// Overlaps reports whether a row could be in both scopes.
func (s Scope) Overlaps(other Scope) bool {
	for column, value := range s {
		if otherValue, isBound := other[column]; isBound && otherValue != value {
			return false
		}
	}
	return true
}

// String returns the scope as flags would give it.
func (s Scope) String() string {
	var parts []string
	for _, column := range slices.Sorted(maps.Keys(s)) {
		parts = append(parts, column+"="+s[column])
	}
	return strings.Join(parts, ", ")
}

// SpellingsOf returns those that a scope's files have shown. One supplier's order of day and month says nothing about
// another's.
func (m *TableMetadata) SpellingsOf(scope Scope) Spellings {
	if scope == nil {
		return m.Spellings()
	}
	return m.Scopes[scope.String()]
}

// SetSpellingsOf replaces them.
func (m *TableMetadata) SetSpellingsOf(scope Scope, spellings Spellings) {
	if scope == nil {
		m.setSpellings(spellings)
		return
	}
	if m.Scopes == nil {
		m.Scopes = map[string]Spellings{}
	}
	m.Scopes[scope.String()] = spellings
}
