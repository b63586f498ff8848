package pipeline

import (
	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/pipeline/expr"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
)

// Expression is an expression that a stage evaluates on the pipeline's rows.
type Expression struct {
	*expr.Expression
	pipe     *Pipeline
	placesIn func(*batcher.Schema) ([]columns.Place, error)
}

// Compile checks the syntax of a stage's expression, and records which columns it uses.
func (p *Pipeline) Compile(stage, source string) (*Expression, error) {
	compiled, err := expr.Compile(source, p.funcs)
	if err != nil {
		return nil, fault.Usage("%s: %w", stage, err)
	}
	use := p.Use(stage, compiled.Names)
	return &Expression{Expression: compiled, pipe: p, placesIn: PerSchema(use.Places)}, nil
}

// NewFrame returns the frame in which to evaluate the expression on one batch's rows.
func (e *Expression) NewFrame(schema *batcher.Schema) (*expr.Frame, error) {
	places, err := e.placesIn(schema)
	if err != nil {
		return nil, err
	}
	return &expr.Frame{Rules: e.pipe.Rules, Places: places, Numbers: e.pipe.Numbers(schema)}, nil
}
