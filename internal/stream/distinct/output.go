package distinct

import (
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/resource"
	"github.com/loader/loader/internal/tool/render"
)

// Output writes windows in a format, or to a topic with their starts as keys.
type Output struct {
	writer render.Writer
	schema *batcher.Schema
	// sparse leaves out the marks that are not set, which JSON can.
	sparse bool
	close  func() (string, error)
	// Saturated counts the windows that were.
	Saturated int
}

// NewOutput returns an output that lasts until ctx ends. A table has only the four main columns, until Mark is called.
func NewOutput(ctx context.Context, runtime pipeline.Runtime, out io.Writer, to string) (*Output, error) {
	format := cmp.Or(render.Format(to), render.JSONL)
	o := &Output{sparse: format == render.JSON || format == render.JSONL || config.IsTopic(to)}
	if o.schema = (&batcher.Schema{Names: outputColumns[:4]}); o.sparse {
		o.Mark()
	}
	o.close = sync.OnceValues(func() (string, error) {
		if !o.sparse {
			if err := o.Emit(nil); err != nil {
				return "", err
			}
		}
		return o.writer.Close()
	})
	var err error
	o.writer, err = resource.NewWriter(ctx, runtime.Remote, out, format, o.schema.Names[:1], false)
	return o, err
}

var outputColumns = []string{"window_start", "window_end", "events", "distinct", "saturated", "late", "open"}

// Mark adds the other columns. Nothing must have been emitted.
func (o *Output) Mark() { o.schema.Names = outputColumns }

// EmitLast is Emit and Close, for windows that will be marked as sent, since some formats write nothing before the end.
func (o *Output) EmitLast(windows []Window) error {
	if err := o.Emit(windows); err != nil {
		return err
	}
	_, err := o.Close()
	return err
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
func (o *Output) Close() (note string, err error) { return o.close() }
