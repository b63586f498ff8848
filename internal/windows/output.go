package windows

import (
	"cmp"
	"context"
	"io"

	"github.com/loader/loader/internal/batcher"
	"github.com/loader/loader/internal/render"
	"github.com/loader/loader/internal/resources"
	"github.com/loader/loader/internal/setup"
)

// Output writes windows in a format, or to a topic with their starts as keys.
type Output struct {
	writer render.Writer
	schema *batcher.Schema
	// sparse leaves out the marks that are not set, which JSON can.
	sparse bool
	// Saturated counts the windows that were.
	Saturated int
}

// NewOutput returns an output that lasts until ctx ends. Unless it is marked, a table has only the four main columns.
func NewOutput(ctx context.Context, shares resources.Shares, out io.Writer, to string, marked bool) (*Output, error) {
	format := cmp.Or(render.Format(to), render.JSONL)
	o := &Output{sparse: format == render.JSON || format == render.JSONL || setup.IsTopic(to)}
	o.schema = &batcher.Schema{Names: []string{"window_start", "window_end", "events", "distinct"}}
	if marked || o.sparse {
		o.schema.Names = append(o.schema.Names, "saturated", "late", "open")
	}
	var err error
	o.writer, err = shares.NewWriter(ctx, out, format, o.schema.Names[:1], false)
	return o, err
}

// Emit writes some windows.
func (o *Output) Emit(windows []Window) error {
	b := batcher.New(o.schema)
	defer b.Release()
	for _, w := range windows {
		values := []batcher.Value{{Kind: batcher.Null}, {Kind: batcher.Null}, integer(w.Events), integer(w.Distinct)}
		if start, end := w.Bounds(); start != nil {
			values[0], values[1] = batcher.TextValue(*start), batcher.TextValue(*end)
		}
		for _, mark := range []batcher.Value{batcher.BooleanValue(w.Saturated), integer(w.Late), batcher.BooleanValue(w.Open)} {
			if o.sparse && mark.Bits == 0 {
				mark = batcher.Value{}
			}
			values = append(values, mark)
		}
		if b.Add(0, nil, values[:len(o.schema.Names)]...); w.Saturated {
			o.Saturated++
		}
	}
	return o.writer.Write(b)
}

// Close writes whatever is left, which for no windows is the header.
func (o *Output) Close() (note string, err error) {
	if !o.sparse {
		if err := o.Emit(nil); err != nil {
			return "", err
		}
	}
	return o.writer.Close()
}
