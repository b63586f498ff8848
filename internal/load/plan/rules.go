package plan

import (
	"fmt"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/load/resolve"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// Constant is a converted value for a column.
type Constant struct {
	Column int
	Value  batcher.Value
}

// addRules completes the table's columns once the files have given theirs, and binds the job's rules to them.
func (p *Plan) addRules(job Job) error {
	target := job.Target
	if err := p.addTouched(target); err != nil {
		return err
	}
	if err := p.addRetirementColumns(target); err != nil {
		return err
	}
	p.addSystemColumns()
	if err := p.findKey(job); err != nil {
		return err
	}
	if err := p.bindRetirement(target); err != nil {
		return err
	}
	if err := p.bindScope(job); err != nil {
		return err
	}
	// Files with no records show no columns, and have nothing to check.
	if len(p.Mappings) == 0 {
		return nil
	}
	var err error
	p.Checks, err = target.Checks.Bind(p.Definition.Columns)
	return err
}

// Loads reports whether the files give values to a column.
func (p *Plan) Loads(column int) bool {
	return slices.ContainsFunc(p.Mappings, func(m Mapping) bool { return m.Column == column })
}

func (p *Plan) bindScope(job Job) error {
	if job.Staged.Input.Read == job.Staged.Input.Rejected+job.Staged.Input.Filtered {
		return nil // No row got far enough to show a column.
	}
	p.Scope = job.Target.Scope.Matches(p.Definition)
	for i, m := range p.Scope {
		if !p.Loads(m.Column) {
			return fault.Usage("--scope sets column %s, so --drop cannot leave it out", job.Target.Scope[i].Name)
		}
	}
	return nil
}

func (p *Plan) addTouched(target *resolve.Target) error {
	for _, name := range target.Settings.Touch {
		position, err := p.columnToSet(target, name, batcher.TypeTimestampTZ)
		if err != nil {
			return fault.Usage("--touch: %w", err)
		}
		if p.Loads(position) {
			return fault.Usage("--touch sets column %s, which the files have too (leave theirs out with --drop %[1]s)", name)
		}
		converter := p.converterFor(position)
		now, err := converter.ConvertTime(target.Now)
		if err != nil {
			return fault.Usage("--touch %s: %w", name, err)
		}
		p.Touched = append(p.Touched, Constant{Column: position, Value: now})
	}
	return nil
}

// columnToSet finds a column that a setting gives values to. The loader's own table gets one of a type if it lacks it.
func (p *Plan) columnToSet(target *resolve.Target, name string, t batcher.Type) (int, error) {
	position, err := columns.Require(p.Definition.Columns, name)
	if err != nil {
		normal := columns.Normalise(name)
		isTaken := slices.Contains(slices.Concat(p.Metadata.System.Names(), target.Dialect.Traits().Reserved), normal)
		if !target.Owner.Facts().HasIDs || normal == "" || isTaken {
			return -1, err
		}
		if target.Exists {
			p.noteIfDone("added column %s", normal)
		}
		return p.addColumn(target.Dialect.NewColumn(normal, t)), nil
	}

	column := p.Definition.Columns[position]
	if column.Generated || slices.Contains(p.Metadata.System.Names(), column.Name) {
		return -1, fmt.Errorf("column %s is filled in by itself, and cannot be set", column.Name)
	}
	return position, nil
}

// converterFor returns the converter for values that the job's settings give, and not its files.
func (p *Plan) converterFor(position int) types.Converter {
	return types.Converter{Column: p.Definition.Columns[position], Declared: true, UniformTimes: p.Metadata.UniformTimes}
}
