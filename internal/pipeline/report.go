package pipeline

import (
	"context"
	"errors"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader"
)

// Reject is a bad row.
type Reject struct {
	File   string `json:"file"`
	Line   int64  `json:"line"`
	Reason string `json:"reason"`
	Raw    string `json:"raw"`
}

// Summary says what reading and the stages made of the files.
type Summary struct {
	Files []FileSummary
	// Encoding is the one that the job named, if any.
	Encoding string
	// Filtered counts the rows that filters and inner joins dropped, and Multiplied those that joins added.
	Read, Rejected, Filtered, Multiplied int64
	ReadBytes                            int64
	// Undecided is set if a row was dropped only because its record omits a field.
	Undecided bool
	Notes     []string
}

// FileSummary is one file's part of a Summary.
type FileSummary struct {
	*reader.File
	Read, Rejected int64
}

// Summary can be called once the rows have been computed, or have failed.
func (p *Pipeline) Summary() Summary {
	s := Summary{
		Encoding:   p.encoding,
		Filtered:   p.Filtered.Load(),
		Multiplied: p.Multiplied.Load(),
		Undecided:  p.Undecided.Load(),
		Notes:      p.Notes(),
	}
	s.ReadBytes, _ = p.Reader.Progress()
	for i, file := range p.Reader.Files() {
		counts := FileSummary{File: file, Read: p.Tallies[i].Read.Load(), Rejected: p.Tallies[i].Rejected.Load()}
		s.Files = append(s.Files, counts)
		s.Read += counts.Read
		s.Rejected += counts.Rejected
	}
	return s
}

var errEnough = errors.New("enough rejects")

// EachRejects is an action, and must be the graph's last. It visits the first limit
// rejects, in line order and a batch at a time, with the number of those before.
func (p *Pipeline) EachRejects(ctx context.Context, limit int64, visit func(before int64, rejects []Reject) error) error {
	if min(limit, p.graph.Rejects().Len()) == 0 {
		return nil
	}
	var seen int64
	err := p.graph.Rejects().Rows().Each(ctx, "list rejects", func(b *batcher.Batch) error {
		rejects := make([]Reject, min(int64(len(b.Rows)), limit-seen))
		for i := range rejects {
			row := b.Rows[i]
			file, line := p.Reader.Files()[p.FileOf(nil, row.Line())].Locate(row.Line())
			rejects[i] = Reject{File: file, Line: line, Reason: row.Value(0).String(), Raw: string(row.Raw())}
		}
		err := visit(seen, rejects)
		if seen += int64(len(rejects)); err == nil && seen == limit {
			return errEnough
		}
		return err
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// SampleRejects is EachRejects for a few.
func (p *Pipeline) SampleRejects(ctx context.Context, limit int) (sample []Reject, err error) {
	err = p.EachRejects(ctx, int64(limit), func(_ int64, rejects []Reject) error {
		sample = append(sample, rejects...)
		return nil
	})
	return sample, err
}
