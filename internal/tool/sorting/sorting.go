// Package sorting sorts the records of files, and writes each as it was.
package sorting

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/pipeline/ordering"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/reader"
)

// Job is a sort to be run.
type Job struct {
	Runtime pipeline.Runtime
	pipeline.Spec
	// By lists COLUMN[:numeric|:date][:desc]. With none, whole lines are compared, or all the columns of a CSV file.
	By              []string
	Numeric, Unique bool
}

type sorter struct {
	Job
	pipe     *pipeline.Pipeline
	placesIn func(*batcher.Schema) ([]columns.Place, error)
	keys     *ordering.Keys
	schema   *batcher.Schema // the first
	lineEnd  string

	records engine.Records
	numbers engine.Numbers
	mixed   atomic.Bool // not every line is among the numbers
	lines   int64       // that have been admitted
}

// A record's payload is its line, which makes the sort stable, and then a marker and
// its text. A line that is a plain integer has neither: its key gives it back.
const lineBytes = 5

// Run sorts. It writes nothing until it has read everything, so out may replace an input. It returns notes.
func Run(ctx context.Context, job Job, out io.Writer) (notes []string, err error) {
	job.Stages, job.Footer = nil, 0
	if job.Format == "" && job.Delimiter == 0 && len(job.Files) > 0 && isPlain(job.Files[0], job.By) {
		job.Format = config.Lines
	}
	graph := job.Runtime.NewGraph()
	defer graph.Close()
	s := &sorter{Job: job, keys: ordering.NewKeys(job.By, job.Numeric), records: graph.CollectRecords("spill records"), numbers: graph.CollectNumbers("spill numbers")}
	s.mixed.Store(!s.takesIntegers())
	// A bad record has no place in the order, and leaving it out would lose it.
	options := pipeline.Options{Strict: true, Parse: s.parse, Options: reader.Options{BatchRows: 1 << 16}}
	if s.pipe, err = pipeline.New(graph, job.Runtime, job.Spec, options); err != nil {
		return nil, err
	}
	sorted, err := s.sort(ctx)
	if err != nil {
		return nil, err
	}
	first := s.pipe.Reader.Files()[0]
	start := first.Preamble + first.Header
	if s.lineEnd = cmp.Or(first.LineEnd, "\n"); first.Header != "" {
		start += s.lineEnd
	}
	if _, err := io.WriteString(out, start); err != nil {
		return nil, err
	}
	return s.notes(), sorted.Each(ctx, "write", func(b *batcher.Batch) error {
		_, err := out.Write(b.Encoded)
		return err
	})
}

// sort reads everything, and returns the stream of encoded lines.
func (s *sorter) sort(ctx context.Context) (engine.Stream, error) {
	err := s.pipe.Rows.InOrder("check", s.check).Map("sort", s.add).Run(ctx)
	if err = cmp.Or(err, s.pipe.Check()); err != nil || !s.mixed.Load() {
		return s.numbers.Stream("merge", s.Unique).Map("encode", s.encodeNumbers), err
	}
	if s.takesIntegers() {
		err = s.pour(ctx)
	}
	if err == nil {
		err = s.records.Wait(ctx)
	}
	return s.records.Encode("merge", s.Unique, s.encode), err
}

// isPlain reports whether neither the columns asked for nor the file's name suggest more than lines.
func isPlain(path string, by []string) bool {
	if _, extension := reader.SplitName(path); slices.Contains([]string{".csv", ".tsv", ".json", ".jsonl", ".ndjson"}, extension) {
		return false
	}
	return len(by) == 0 || len(by) == 1 && ordering.NewKeys(by, false).Columns[0].Name == "line"
}

// check settles the key on the first batch, and makes sure that all the files can share its header.
func (s *sorter) check(b *batcher.Batch) (*batcher.Batch, error) {
	first, file := s.pipe.Reader.Files()[0], s.pipe.Reader.Files()[b.Schema.File]
	switch {
	case file.Format == reader.JSON:
		return nil, fmt.Errorf("%s: a JSON array has no lines to sort (use loader print --sort COLUMN --to json)", file.Name)
	case file.Format != first.Format || file.Header != first.Header || file.Delimiter != first.Delimiter:
		return nil, fmt.Errorf("%s and %s have different formats or headers (use loader print --sort COLUMN)", first.Name, file.Name)
	case len(s.By) == 0 && b.Schema.Open:
		return nil, fault.Usage("name the keys to sort by, with --by")
	case s.schema == nil:
		s.settleKey(b.Schema)
	}
	return s.admit(b)
}

func (s *sorter) settleKey(schema *batcher.Schema) {
	if s.schema = schema; len(s.By) > 0 {
		s.placesIn = pipeline.PerSchema(s.pipe.Use("--by", s.keys.Names()).Places)
		return
	}
	var all []columns.Place
	for i, name := range schema.Names {
		s.keys.Columns, all = append(s.keys.Columns, ordering.Column{Name: name, Numeric: s.Numeric}), append(all, columns.Place{i})
	}
	s.placesIn = func(*batcher.Schema) ([]columns.Place, error) { return all, nil }
}

func (s *sorter) add(b *batcher.Batch) (*batcher.Batch, error) {
	places, err := s.placesIn(b.Schema)
	if err != nil {
		return nil, err
	}
	if len(b.Numbers) > 0 {
		s.flip(b.Numbers)
		return b, s.numbers.Add(b.Numbers)
	}
	keyer := s.keys.For(b, places, s.pipe.Rules, s.pipe.Numbers(b.Schema))
	integers := s.takesIntegers()
	return b, s.records.Add(b, func(keys, payloads []byte, row batcher.Row) (_, _ []byte, err error) {
		line, raw := row.Line(), row.Raw()
		payloads = append(payloads, byte(line>>32), byte(line>>24), byte(line>>16), byte(line>>8), byte(line))
		if integers {
			if n, scale, ok := types.Digits(raw); ok && scale == 0 && (n != 0 || len(raw) == 1) {
				return s.keys.AppendInteger(keys, n), payloads, nil
			}
		}
		if keys, err = keyer.Append(keys, row); err != nil {
			err = s.pipe.ErrorAt(b.Schema, line, err)
		}
		return keys, append(append(payloads, 0), raw...), err
	})
}

func (s *sorter) encode(dst, key, payload []byte) []byte {
	if len(payload) == lineBytes {
		dst = strconv.AppendInt(dst, s.keys.Integer(key), 10)
	} else {
		dst = append(dst, payload[lineBytes+1:]...)
	}
	if len(s.lineEnd) == 1 {
		return append(dst, s.lineEnd[0])
	}
	return append(dst, s.lineEnd...)
}

func (s *sorter) notes() (notes []string) {
	for i, f := range s.pipe.Reader.Files() {
		if n := f.Blank(); n > 0 {
			notes = append(notes, fmt.Sprintf("%s: left out %s", f.Name, english.Plural(int(n), "blank row", "")))
		}
		if i > 0 && f.Skipped > 0 {
			notes = append(notes, fmt.Sprintf("%s: left out %s above the header", f.Name, english.Plural(int(f.Skipped), "line", "")))
		}
	}
	if slices.ContainsFunc(s.pipe.Reader.Files(), func(f *reader.File) bool { return f.Decoded }) {
		notes = append(notes, "the output is UTF-8")
	}
	return notes
}
