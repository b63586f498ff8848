// Package filter is the stage that keeps the rows for which an expression is true.
package filter

import (
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
)

type stage struct{ condition string }

// FromConfig returns the filter that the settings describe, or nil.
func FromConfig(settings config.Stage) pipeline.Stage {
	if settings.Filter == "" {
		return nil
	}
	return stage{condition: settings.Filter}
}

func (s stage) AddTo(p *pipeline.Pipeline) error {
	name := pipeline.Label("filter", s.condition)
	condition, err := p.Compile(name, s.condition)
	if err != nil {
		return err
	}
	if !condition.IsCondition() {
		return fault.Usage("%s: this is a value, and not true or false", name)
	}

	dropper := p.NewDropper()
	p.Map(name, func(b *batcher.Batch) (*batcher.Batch, error) {
		frame, err := condition.NewFrame(b.Schema)
		if err != nil {
			return nil, err
		}
		dropped := dropper.Watch(b.Schema)
		defer dropped.Done()
		before := len(b.Rows)
		b.Rows = slices.DeleteFunc(b.Rows, func(row batcher.Row) bool {
			holds, err := condition.Holds(frame, row)
			if err != nil {
				p.Reject(b, row, name, err)
				return true
			}
			if frame.Undecided() {
				p.Counts.Undecided.Store(true)
			}
			if !holds {
				dropped.Add(row)
			}
			return !holds
		})
		p.Counts.Filtered.Add(int64(before - len(b.Rows) - b.Rejected()))
		return b, nil
	})
	return nil
}
