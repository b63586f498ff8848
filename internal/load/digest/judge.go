package digest

// state is what the lines so far have made of a stored row.
type state uint8

const (
	// unseen has had no line. The state before it, which is 0, is that of a free slot.
	unseen state = iota + 1
	// skipped has had one line, which matched it and was left out.
	skipped
	// changed has had lines, of which none matched.
	changed
	// marked has had lines that were staged, and then one that matched.
	marked
	// changedAfterSkipped and changedAfterMarked have had more lines since.
	changedAfterSkipped
	changedAfterMarked
	// ambiguous stands for several rows, whose keys the index cannot tell apart.
	ambiguous
)

func (s state) hasMatched() bool {
	return s == skipped || s == marked || s == changedAfterSkipped || s == changedAfterMarked
}

// isNeeded reports whether the row has to be read again.
func (s state) isNeeded(wantsMissing bool) bool {
	switch s {
	case skipped, marked:
		return false
	case unseen:
		return wantsMissing
	default:
		return true
	}
}

// Line is a line of a file that has a key.
type Line struct {
	Digest
	// CanMatch is set if Row is known, which it is not if a value does not convert.
	CanMatch bool
	// IsWhole is set if it has a value for each field that any line has had, and so leaves nothing of earlier lines.
	IsWhole bool
}

// Verdict says what to stage for a line. A marker stands for a good line that says what the table holds.
type Verdict int

// The verdicts.
const (
	// Keep stages the line.
	Keep Verdict = iota
	// Skip stages nothing.
	Skip
	// Mark stages a marker in place of the line, since it has to win over earlier lines of its key.
	Mark
	// MarkAndKeep stages a marker for the earlier line of this key that was skipped, and then the line.
	MarkAndKeep
)

// Prefetch speeds up the next calls of Judge, which are for these digests.
func (t *Table) Prefetch(digests []Digest) { t.index.prefetch(digests) }

// Judge must be given each line that has a key, in order. A stored row matches only one line, which is how Reread can
// check all the matches with one sum.
func (t *Table) Judge(line Line) Verdict {
	e := t.index.find(line.Key)
	matches := line.CanMatch && t.index.matches(*e, line.Digest)

	switch was := e.state(); {
	case was == unseen && matches:
		e.setState(skipped)
		t.claimed += line.Row
		t.skipped++
		return Skip
	case was == changed && matches && line.IsWhole:
		e.setState(marked)
		t.claimed += line.Row
		return Mark
	case was == skipped:
		e.setState(changedAfterSkipped)
		t.claimed += line.Key // The marker gets this line's key, so that must be the row's.
		t.skipped--
		return MarkAndKeep
	case was == unseen:
		e.setState(changed)
	case was == marked:
		e.setState(changedAfterMarked)
	}
	return Keep
}

// NoteStaged takes the keys of lines that are staged unjudged, because the table has not been read.
func (t *Table) NoteStaged(digests []Digest) error {
	keys := make([]byte, 0, keySize*len(digests))
	for _, d := range digests {
		keys = le.AppendUint64(keys, d.Key)
	}
	return t.early.Add(keys)
}

// CatchUp comes between the last NoteStaged and the first Judge.
func (t *Table) CatchUp() error {
	defer t.early.Close()
	return t.early.Each(func(keys []byte) error {
		for ; len(keys) > 0; keys = keys[keySize:] {
			t.Judge(Line{Digest: Digest{Key: le.Uint64(keys)}})
		}
		return nil
	})
}

// Skipped counts the lines that were left out with no marker. Each is an unchanged row.
func (t *Table) Skipped() int64 { return t.skipped }

// HasMatches reports whether any line was left out.
func (t *Table) HasMatches() bool { return t.skipped > 0 || t.claimed != 0 }

// claimOf returns what Judge has added to claimed for a stored row in some state, if it was right.
func claimOf(d Digest, s state) uint64 {
	switch {
	case s == changedAfterSkipped:
		return d.Row + d.Key
	case s.hasMatched():
		return d.Row
	default:
		return 0
	}
}
