package spill

import (
	"slices"
	"sync"
)

// spoolShare is the part of the budget, as a divisor, that a Spool may hold before it writes to disk.
const spoolShare = 8

// Spool holds blocks of bytes that need no order.
type Spool struct {
	options Options

	mu   sync.Mutex
	held [][]byte
	// charged is the size of the blocks in held.
	charged int
	// file has the other blocks, whose sizes are in written.
	file    *runFile
	written []int
}

// NewSpool returns an empty spool, which must be closed.
func NewSpool(budget *Budget, dir string) *Spool {
	return &Spool{options: Options{Budget: budget, Dir: dir}}
}

// Add copies a block in. It is safe for concurrent use.
func (s *Spool) Add(block []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	budget := s.options.Budget
	if s.charged+len(block) <= budget.limit/spoolShare {
		s.held = append(s.held, slices.Clone(block))
		s.charged += len(block)
		budget.charge(len(block))
		return nil
	}

	if s.file == nil {
		file, err := createRunFile(&s.options)
		if err != nil {
			return err
		}
		s.file = file
	}
	s.written = append(s.written, len(block))
	budget.Spilled.Add(int64(len(block)))
	_, err := s.file.file.Write(block)
	return s.file.explain(err)
}

// Each visits the blocks, in no particular order. A block is valid only during the call.
func (s *Spool) Each(visit func(block []byte) error) error {
	for _, block := range s.held {
		if err := visit(block); err != nil {
			return err
		}
	}

	var block []byte
	var offset int64
	for _, size := range s.written {
		block = slices.Grow(block[:0], size)[:size]
		if _, err := s.file.file.ReadAt(block, offset); err != nil {
			return s.file.explain(err)
		}
		offset += int64(size)
		if err := visit(block); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the spool's memory and disk. It can be called again.
func (s *Spool) Close() {
	s.options.Budget.charge(-s.charged)
	s.held = nil
	s.charged = 0
	s.written = nil
	if s.file != nil {
		s.file.close()
		s.file = nil
	}
}
