// Package inspect describes a file as a first load would read it.
package inspect

import (
	"cmp"
	"context"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/reader"
)

// Job is an inspection of one file.
type Job struct {
	Runtime pipeline.Runtime
	pipeline.Spec
	// Key is the key that the user has in mind, if any.
	Key []string
	// Reserved are the names that no column can have in the database that the file is meant for.
	Reserved []string
	// DecimalColumn is the column that decimals would get in that database.
	DecimalColumn batcher.Column
	Samples       int // of rejects
}

// Report is what an inspection found.
type Report struct {
	File     string            `json:"file"`
	Format   string            `json:"format"`
	Dialect  *Dialect          `json:"dialect,omitempty"`
	Rows     int64             `json:"rows"`
	Rejected int64             `json:"rejected"`
	Rejects  []pipeline.Reject `json:"sample_rejects,omitempty"`
	Columns  []Column          `json:"columns"`
	// Keys are the candidates, the likeliest first.
	Keys []Key `json:"keys"`
	// Key is the one to load the file with, or nil if every row should be appended.
	Key   []string `json:"key"`
	Notes []string `json:"notes,omitempty"`
}

// Dialect is how a CSV file is written. A character that it does not use is "".
type Dialect struct {
	Delimiter string `json:"delimiter"`
	Quote     string `json:"quote"`
	Escape    string `json:"escape"`
	Skip      int64  `json:"skip"`
	Header    bool   `json:"header"`
	Decimal   string `json:"decimal"`
}

// Column describes a column.
type Column struct {
	Name   string       `json:"name"`
	Header string       `json:"header"`
	Type   batcher.Type `json:"type"`
	Nulls  int64        `json:"nulls"`
	// Distinct is an estimate, within about 1%.
	Distinct int64   `json:"distinct"`
	Min      *string `json:"min"`
	Max      *string `json:"max"`

	field     int
	converter types.Converter
	profile   *types.Profile
}

type inspection struct {
	Job
	report   *Report
	rules    *columns.Rules
	graph    *engine.Graph
	pipe     *pipeline.Pipeline
	file     *reader.File
	binder   *columns.Binder
	profiler *columns.Profiler
	// rows holds the file, since ranges need the types and keys need the distinct counts.
	rows *engine.Sorted
}

// Run reads the whole file.
func Run(ctx context.Context, job Job) (*Report, error) {
	x := &inspection{Job: job, graph: job.Runtime.NewGraph()}
	defer x.graph.Close()
	if err := x.read(ctx); err != nil {
		return nil, err
	}
	x.settleTypes()
	for _, step := range []func(context.Context) error{x.measure, x.findKeys, x.sampleRejects} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return x.report, nil
}

func (x *inspection) read(ctx context.Context) (err error) {
	if x.pipe, err = pipeline.New(x.graph, x.Runtime, x.Spec, pipeline.Options{Options: reader.Options{Paths: x.Key}}); err != nil {
		return err
	}
	r := x.pipe.Reader
	x.rules = x.pipe.Rules
	x.file, x.profiler = r.Files()[0], columns.NewProfiler(x.rules, 1)
	x.binder = columns.NewBinder(columns.Options{Files: r.Files(), Headers: map[string]string{}, Drop: x.Drop, Reserved: x.Reserved})
	x.rows = x.pipe.Rows.
		InOrder("name columns", x.binder.Bind).
		Map("arrange", x.binder.Arrange).
		Map("profile", x.profile).
		PartitionBy("hold", spreadByLine)
	if err := x.rows.Wait(ctx); err != nil {
		return err
	}
	x.report = &Report{File: x.file.Name, Format: x.file.Format, Rows: x.rows.Len(), Columns: []Column{}, Keys: []Key{}, Notes: x.pipe.Notes()}
	return cmp.Or(x.pipe.Check(), x.binder.CheckNamed(x.rules, nil))
}

func (x *inspection) profile(b *batcher.Batch) (*batcher.Batch, error) {
	var fields []int
	for _, row := range b.Rows {
		for len(fields) < row.Width() {
			fields = append(fields, len(fields))
		}
	}
	x.profiler.Add(0, b.Rows, fields, func(batcher.Row) bool { return true })
	return b, nil
}

func spreadByLine(*batcher.Schema) engine.HashFunc {
	return func(dst []byte, row batcher.Row) ([]byte, uint64) {
		return dst, uint64(row.Line()) * 0x9E3779B97F4A7C15
	}
}

func (x *inspection) settleTypes() {
	fields := x.binder.Fields()
	marks := x.profiler.Marks(0, x.file, 0, func(field int) batcher.Type { return x.rules.TypeOf(fields, field) })
	for i, f := range fields {
		c := Column{Name: f.Name, Header: f.Header, Type: x.rules.TypeOf(fields, i), field: i, profile: x.profiler.Profile(0, i)}
		if f.Unnamed() && c.profile.Values() == 0 {
			continue
		}
		c.converter = types.Converter{Spelling: marks.Spelling(c.profile), Declared: c.Type != ""}
		c.converter.Dates = cmp.Or(x.rules.Dates, c.profile.DateFormat(types.DateFormat{}))
		if c.Type == "" {
			verdict := c.profile.Infer(c.converter.Spelling, x.DecimalColumn)
			if c.Type = verdict.Type; verdict.Note != "" {
				x.report.Notes = append(x.report.Notes, columns.VerdictNote(x.file, c.Name, verdict))
			}
		}
		c.converter.Column = batcher.Column{Name: c.Name, Type: c.Type, StoresAsGiven: true}
		x.report.Columns = append(x.report.Columns, c)
	}
	if f := x.file; f.Format == reader.CSV {
		char := func(c byte) string { return strings.Trim(string(rune(c)), "\x00") }
		x.report.Dialect = &Dialect{char(f.Delimiter), char(f.Quote), char(f.Escape), f.Skipped, !x.NoHeader, char(marks.Settled())}
	}
}

func (x *inspection) sampleRejects(ctx context.Context) (err error) {
	x.report.Rejected = x.graph.Rejects().Len()
	x.report.Rejects, err = x.pipe.SampleRejects(ctx, x.Samples)
	return err
}
