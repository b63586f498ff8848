package spill

import "math"

// merger reads several runs as one, through a tree of losers: taking a record
// replays one match for each level.
type merger struct {
	budget  *Budget
	buffers arena
	readers []runReader
	ranks   []uint64 // of each reader's head, kept apart so that matches stay in cache
	losers  []int32  // losers[0] is the winner
}

// openMerger reads partitions [from, to) of the runs. Its buffers come out of the budget.
func openMerger(budget *Budget, runs []run, from, to, bufferSize int) (*merger, error) {
	m := &merger{budget: budget}
	var spare []byte
	for _, r := range runs {
		size := int(min(int64(bufferSize), r.bounds[to]-r.bounds[from]))
		if size == 0 {
			continue
		}

		total := size
		if r.file.compressed {
			total += r.file.blockSize
		}
		if len(spare) < total {
			spare = budget.take(total)
			m.buffers = append(m.buffers, spare)
		}
		m.readers = append(m.readers, runReader{
			file:  r.file,
			next:  r.bounds[from],
			end:   r.bounds[to],
			buf:   spare[:size],
			plain: spare[size:total:total],
		})
		spare = spare[total:]
	}
	if len(m.readers) == 0 {
		m.readers = make([]runReader, 1) // an empty reader, so that the tree has a winner
	}

	m.ranks = make([]uint64, len(m.readers))
	m.losers = make([]int32, len(m.readers))
	for i := range m.readers {
		if err := m.read(int32(i)); err != nil {
			m.close()
			return nil, err
		}
	}
	m.losers[0] = m.play(1)
	return m, nil
}

func (m *merger) close() { m.budget.release(m.buffers) }

// head returns the least record, valid until advance, or nil at the end.
func (m *merger) head() record { return m.readers[m.losers[0]].head }

func (m *merger) advance() error {
	winner := m.losers[0]
	err := m.read(winner)
	for node := (int(winner) + len(m.losers)) / 2; node > 0; node /= 2 {
		rival := m.losers[node]
		ours, theirs := m.ranks[winner], m.ranks[rival]
		lost := theirs < ours
		if theirs == ours {
			lost = m.before(rival, winner)
		}
		if lost {
			winner, rival = rival, winner
		}
		m.losers[node] = rival
	}
	m.losers[0] = winner
	return err
}

func (m *merger) read(i int32) error {
	reader := &m.readers[i]
	if err := reader.advance(); err != nil {
		reader.head = nil
		return err
	}
	m.ranks[i] = math.MaxUint64
	if reader.head != nil {
		m.ranks[i] = rank(reader.head.key())
	}
	return nil
}

// play fills the subtree at node and returns its winner.
func (m *merger) play(node int) int32 {
	if node >= len(m.losers) {
		return int32(node - len(m.losers))
	}
	winner := m.play(2 * node)
	loser := m.play(2*node + 1)
	if m.before(loser, winner) {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner
}

// before reports whether reader i's record sorts before reader j's. A reader at its end sorts last.
func (m *merger) before(i, j int32) bool {
	a, b := m.readers[i].head, m.readers[j].head
	return a != nil && (b == nil || compareRecords(a, b) < 0)
}
