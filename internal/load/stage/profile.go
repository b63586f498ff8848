package stage

import (
	"github.com/loader/loader/batcher"
)

// profile takes note of a batch's values and keys.
func (s *stager) profile(b *batcher.Batch) (*batcher.Batch, error) {
	l := s.layout.Load()
	s.profileKeys(&l.key, b.Rows)
	s.steady.add(&l.key, b.Rows)

	// Rows with an empty key are left out, so that a line of totals does not decide a type.
	counts := func(row batcher.Row) bool {
		return len(l.key.Parts) == 0 || row.Line() < l.key.since || l.key.IsIn(row)
	}
	file := b.Schema.File
	if file == batcher.AnyFile {
		for file, rows := range s.byFile(b.Rows) {
			s.profiler.Add(file, rows, l.profiled, counts)
		}
		return b, nil
	}

	fields := l.profiled
	if !b.Schema.Open && !s.job.Pipeline.MayNest { // Only nested JSON could change a column that is text already.
		isInferred := func(field int) bool { return l.fields[field].Binding.Converter.Column.Type == "" }
		fields = s.profiler.Undecided(file, fields, isInferred)
	}
	s.profiler.Add(file, b.Rows, fields, counts)
	return b, nil
}

func (s *stager) byFile(rows []batcher.Row) map[int][]batcher.Row {
	byFile := map[int][]batcher.Row{}
	for _, row := range rows {
		file := s.job.Pipeline.FileOf(nil, row.Line())
		byFile[file] = append(byFile[file], row)
	}
	return byFile
}

// profileKeys looks for an irregular key. A new table needs no lookups, and a key of one unpadded column cannot be one.
func (s *stager) profileKeys(key *Key, rows []batcher.Row) {
	target := s.job.Target
	mayBePadded := target.Owner.Facts().KeysMayBePadded
	if !mayBePadded && len(key.Parts) < 2 || !target.Exists || s.sawIrregularKey.Load() {
		return
	}
	for _, row := range rows {
		if key.isIrregular(row, mayBePadded) {
			s.sawIrregularKey.Store(true)
			return
		}
	}
}
