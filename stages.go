package loader

import (
	"slices"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/pipeline/stage/gofunc"
	"github.com/loader/loader/internal/pipeline/stage/join"
)

// Filter keeps the rows for which the expression is true.
func (p Pipeline) Filter(expression string) Pipeline { return p.then(config.Stage{Filter: expression}) }

// Map computes a column, which may be new.
func (p Pipeline) Map(column, expression string) Pipeline {
	return p.then(config.Stage{Map: []config.Assignment{{Name: column, Value: expression}}})
}

// MapFunc calls fn for each row, from several goroutines at once and in no fixed order. An error rejects the row,
// with the error's text as the reason.
//
// Fn can add a column on any row, so later stages start only once it has seen them all. Until then the rows are
// held, and spill to disk as a sort's do.
func (p Pipeline) MapFunc(fn func(Row) error) Pipeline {
	call := func(row *gofunc.Row) error { return fn(Row{row: row}) }
	return p.with(methodStage{settings: validStandIn, goStage: gofunc.Stage(call)})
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

// Join adds the columns of other's matching rows, and drops the rows that have none.
// Each of on is NAME or OURS=THEIRS.
func (p Pipeline) Join(other Pipeline, on ...string) Pipeline {
	return p.join(other, on, config.InnerJoin)
}

// LeftJoin is Join, but keeps the rows that have no match.
func (p Pipeline) LeftJoin(other Pipeline, on ...string) Pipeline {
	return p.join(other, on, config.LeftJoin)
}

// Lookup sets a column from the matching row of one of the database's tables. Only a load can have one.
func (p Pipeline) Lookup(lookup config.Lookup) Pipeline { return p.then(config.Stage{Lookup: &lookup}) }

// Explode makes a row for each element of a column's JSON arrays, with the element in that column.
func (p Pipeline) Explode(column string) Pipeline { return p.then(config.Stage{Explode: column}) }

// Select keeps only these columns, after all the stages. An action fails if one of them is missing.
func (p Pipeline) Select(columns ...string) Pipeline {
	p.input.Select = columns
	return p
}

func (p Pipeline) join(other Pipeline, on []string, kind config.JoinType) Pipeline {
	settings := config.Stage{Join: &config.Join{Input: other.asConfig(), On: on, Type: kind}}
	side := other.spec()
	if len(side.GoStages) == 0 && len(side.Sources) == 0 {
		return p.then(settings)
	}
	return p.with(methodStage{settings: settings, goStage: join.Stage{Side: side, On: on, Type: kind}})
}

// methodStage is a stage that a method has added.
type methodStage struct {
	// settings describe the stage as far as a config can, and are what is validated.
	settings config.Stage
	// goStage is the stage to run, if the settings are not enough.
	goStage pipeline.Stage
}

// validStandIn is the settings of a stage that has none. It is never run, but it takes the stage's place in
// validation, so that errors give the later stages their right numbers.
var validStandIn = config.Stage{Filter: "true"}

// AddTo implements pipeline.Stage.
func (s methodStage) AddTo(p *pipeline.Pipeline) error {
	if s.goStage != nil {
		return s.goStage.AddTo(p)
	}
	configured, err := p.StageOf(s.settings)
	if err != nil {
		return err
	}
	return configured.AddTo(p)
}

func (p Pipeline) then(settings config.Stage) Pipeline {
	return p.with(methodStage{settings: settings})
}

func (p Pipeline) with(s methodStage) Pipeline {
	p.stages = append(slices.Clip(p.stages), s) // Clipping keeps two pipelines from sharing the new element.
	return p
}

// asConfig returns the input with the settings of all its stages, for validation.
func (p Pipeline) asConfig() config.Input {
	input := p.input
	input.Stages = slices.Clip(input.Stages)
	for _, s := range p.stages {
		input.Stages = append(input.Stages, s.settings)
	}
	return input
}

// spec returns what to run. Go stages follow those of the config, so every stage from the first that needs Go is one.
func (p Pipeline) spec() pipeline.Spec {
	spec := pipeline.Spec{Input: p.input, Sources: p.sources}
	spec.Stages = slices.Clip(spec.Stages)
	for _, s := range p.stages {
		if s.goStage == nil && len(spec.GoStages) == 0 {
			spec.Stages = append(spec.Stages, s.settings)
		} else {
			spec.GoStages = append(spec.GoStages, s)
		}
	}
	return spec
}
