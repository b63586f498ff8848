// Package loader runs files through stages, and loads, prints or counts the rows.
//
// A Pipeline is a description: each method returns a new one, and nothing is read
// until Load, Print or Count is called. Expressions, names and results are those of
// the loader command, which docs/pipelines.md describes.
package loader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/resource"
	"github.com/loader/loader/internal/tool/printing"
)

// Pipeline is some files and their stages.
type Pipeline struct {
	input  config.Input
	tuning config.Tuning
}

// Read starts from CSV or JSON files.
func Read(files ...string) Pipeline { return From(config.Input{Files: files}) }

// Lines starts from plain text. Each line is a row with one column, called line.
func Lines(files ...string) Pipeline { return From(config.Input{Files: files, Format: config.Lines}) }

// From starts from any input that a job can describe.
func From(input config.Input) Pipeline { return Pipeline{input: input} }

// Tune sets the memory, workers and so on. It changes no result.
func (p Pipeline) Tune(tuning config.Tuning) Pipeline {
	p.tuning = tuning
	return p
}

func (p Pipeline) then(stage config.Stage) Pipeline {
	p.input.Stages = append(slices.Clip(p.input.Stages), stage)
	return p
}

// Func lets expressions call a Go function, from several goroutines at once. It gets each argument
// as text, with "" for NULL, and its result is read as a cell of a CSV file is. An error rejects the row.
func (p Pipeline) Func(name string, fn func(args ...string) (string, error)) Pipeline {
	funcs := map[string]func(...string) (string, error){}
	maps.Copy(funcs, p.input.Funcs)
	funcs[name], p.input.Funcs = fn, funcs
	return p
}

// Filter keeps the rows for which the expression is true.
func (p Pipeline) Filter(expression string) Pipeline { return p.then(config.Stage{Filter: expression}) }

// Map computes a column, which may be new.
func (p Pipeline) Map(column, expression string) Pipeline {
	return p.then(config.Stage{Map: []config.Assignment{{Name: column, Value: expression}}})
}

// Rename renames a column.
func (p Pipeline) Rename(from, to string) Pipeline {
	return p.then(config.Stage{Rename: []config.Assignment{{Name: from, Value: to}}})
}

// Drop leaves columns out.
func (p Pipeline) Drop(columns ...string) Pipeline { return p.then(config.Stage{Drop: columns}) }

// PartitionBy brings the rows that agree in the columns together, in one of count partitions.
func (p Pipeline) PartitionBy(count int, columns ...string) Pipeline {
	return p.then(config.Stage{PartitionBy: &config.Partition{Columns: columns, Count: count}})
}

// Sort sorts by columns, each written NAME[:numeric|:date][:desc]. Equal rows keep their order.
func (p Pipeline) Sort(by ...string) Pipeline { return p.then(config.Stage{Sort: by}) }

// Join adds the columns of other's matching rows, and drops the rows that have none. Each of on is NAME or OURS=THEIRS.
func (p Pipeline) Join(other Pipeline, on ...string) Pipeline {
	return p.then(config.Stage{Join: &config.Join{Input: other.input, On: on}})
}

// LeftJoin is Join, but keeps the rows that have no match.
func (p Pipeline) LeftJoin(other Pipeline, on ...string) Pipeline {
	return p.then(config.Stage{Join: &config.Join{Input: other.input, On: on, Type: config.LeftJoin}})
}

// Result says what a load did. Read plus Multiplied is the sum of the other counts but Deleted.
type Result struct {
	Run int64
	// Skipped is set if the content had been appended before, so that nothing was done.
	Skipped bool
	// Multiplied is how many rows joins added.
	Multiplied int64

	Read, Inserted, Updated, Unchanged, Duplicates, Filtered, Rejected, Deleted int64
	// Notes point out what was skipped or guessed.
	Notes []string
}

// ErrRefused is found in the error of a load that a guard stopped.
var ErrRefused = errors.New("refused")

// RejectedError is returned by an action that is done, but rejected some rows. Its other results hold.
type RejectedError struct {
	Rows  int64
	first pipeline.Reject
}

func (e *RejectedError) Error() string {
	return fmt.Sprintf("rejected %d of the rows, starting with %s:%d: %s", e.Rows, e.first.File, e.first.Line, e.first.Reason)
}

// act checks the settings, and runs an action that returns its rejects.
func (p Pipeline) act(target config.Target, action func(printing.Job) (int64, []pipeline.Reject, error)) error {
	if err := (&config.Settings{Input: p.input, Tuning: p.tuning, Target: target}).Validate(); err != nil {
		return err
	}
	runtime, err := resource.NewRuntime(p.tuning, config.Remote{})
	if err != nil {
		return err
	}
	defer runtime.Close()
	rejected, sample, err := action(printing.Job{Runtime: runtime, Spec: pipeline.Spec{Input: p.input}, Samples: 1})
	if err == nil && len(sample) > 0 {
		return &RejectedError{rejected, sample[0]}
	}
	return err
}

// Count returns the number of rows.
func (p Pipeline) Count(ctx context.Context) (rows int64, err error) {
	err = p.act(config.Target{}, func(job printing.Job) (int64, []pipeline.Reject, error) {
		report, err := printing.Count(ctx, job)
		rows = report.Rows
		return report.Rejected, report.Rejects, err
	})
	return rows, err
}

// Print writes the rows as CSV, or as plain lines if they still are that.
func (p Pipeline) Print(ctx context.Context, out io.Writer) error {
	return p.act(config.Target{}, func(job printing.Job) (int64, []pipeline.Reject, error) {
		report, err := printing.Print(ctx, job, out, "")
		return report.Rejected, report.Rejects, err
	})
}

// Load applies the rows to a table, as one run. The database is a SQLite file's path or a postgres:// URL.
func (p Pipeline) Load(ctx context.Context, database string, target config.Target) (result Result, err error) {
	err = p.act(target, func(job printing.Job) (int64, []pipeline.Reject, error) {
		db, err := resource.OpenDB(database, job.Runtime.Budget, nil)
		if err != nil {
			return 0, nil, err
		}
		defer db.Close()
		r, err := load.Run(ctx, load.Job{DB: db, Runtime: job.Runtime, Spec: job.Spec, Target: target, Samples: job.Samples})
		result = Result{r.Number, r.Status == catalog.Skipped, r.Multiplied, r.Read, r.Inserted, r.Updated, r.Unchanged, r.Duplicates, r.Filtered, r.Rejected, r.Deleted, r.Notes}
		if r.Status == catalog.Refused {
			err = fmt.Errorf("%w: %w", ErrRefused, err)
		}
		return r.Rejected, r.Rejects, err
	})
	return result, err
}
