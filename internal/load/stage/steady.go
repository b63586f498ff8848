package stage

import (
	"bytes"
	"slices"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/load/resolve"
)

// SteadyPart is a part of the key that has one value in every line, while another part varies. The files may then be
// only one supplier's share of the table.
type SteadyPart struct {
	// Part is its place in the key, and Value has been converted.
	Part  int
	Value batcher.Value
}

// steadyParts looks for a SteadyPart. The methods of a nil one do nothing.
type steadyParts struct {
	mu sync.Mutex
	// first has the key's values in some row, and varies marks the parts in which another row differs from that.
	first  batcher.Row
	varies []bool
}

// newSteadyParts returns nil unless the run would delete the rows of every share.
func newSteadyParts(target *resolve.Target) *steadyParts {
	if !target.DeletesMissing() || !target.HasRows || len(target.Scope) > 0 {
		return nil
	}
	return new(steadyParts)
}

func (s *steadyParts) add(key *Key, rows []batcher.Row) {
	if s == nil || len(key.Parts) < 2 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, row := range rows {
		if s.first != nil && !slices.Contains(s.varies, false) {
			return
		}
		if !key.IsIn(row) {
			continue
		}
		if s.first == nil {
			s.first = bytes.Clone(row)
			s.varies = make([]bool, len(key.Parts))
		}
		for i := range key.Parts {
			field := key.Parts[i].Field
			s.varies[i] = s.varies[i] || !key.Trim(row.Value(field)).Same(key.Trim(s.first.Value(field)))
		}
	}
}

// finish comes after the last row.
func (s *steadyParts) finish(key *Key) *SteadyPart {
	if s == nil || !slices.Contains(s.varies, true) {
		return nil
	}
	for i, varies := range s.varies {
		given := key.Trim(s.first.Value(key.Parts[i].Field))
		if varies || given.Missing() {
			continue
		}
		if v, err := Convert(&key.Parts[i].Converter, given, new([]byte)); err == nil {
			return &SteadyPart{Part: i, Value: v}
		}
	}
	return nil
}
