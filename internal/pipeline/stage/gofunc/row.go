package gofunc

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
)

// Row is the row that the function is called for. One Row serves all the rows of a batch in turn.
type Row struct {
	pipe   *pipeline.Pipeline
	use    *pipeline.Use
	schema *batcher.Schema
	// These remember what has been worked out for the batch's names.
	places map[string]columns.Place
	same   map[[2]string]bool

	row   batcher.Row
	edits []edit
	// misuse is a mistake in the function itself. It fails the run, whatever the function returns.
	misuse error
}

// edit is one call of Set.
type edit struct{ column, text string }

func newRow(pipe *pipeline.Pipeline, use *pipeline.Use, schema *batcher.Schema) *Row {
	return &Row{
		pipe:   pipe,
		use:    use,
		schema: schema,
		places: map[string]columns.Place{},
		same:   map[[2]string]bool{},
	}
}

func (r *Row) reset(row batcher.Row) {
	r.row = row
	r.edits = r.edits[:0]
}

// Line returns the line on which the row starts in its own file.
func (r *Row) Line() int64 {
	_, line := r.pipe.Locate(r.schema, r.row.Line())
	return line
}

// Get returns a column's text, and false if it is NULL or the record omits it.
func (r *Row) Get(column string) (string, bool) {
	v := r.value(column)
	if !r.pipe.Rules.HasValue(v) {
		return "", false
	}
	return v.String(), true
}

// Set gives a column a text, which is read as a cell is. The empty text is NULL.
func (r *Row) Set(column, text string) {
	if strings.TrimSpace(column) == "" {
		r.fail(fault.Usage("%s: a column that is set needs a name", stageName))
		return
	}
	r.edits = append(r.edits, edit{column: column, text: text})
}

func (r *Row) value(column string) batcher.Value {
	for _, e := range slices.Backward(r.edits) {
		if r.isSame(column, e.column) {
			return cellValue([]byte(e.text))
		}
	}

	place, ok := r.places[column]
	if !ok {
		var err error
		if place, err = r.use.Find(r.schema, column); err != nil {
			r.fail(err)
		}
		r.places[column] = place
	}
	return place.Value(r.row)
}

// isSame reports whether getting one name finds the column that was set under another.
func (r *Row) isSame(get, set string) bool {
	if get == set {
		return true
	}
	pair := [2]string{get, set}
	same, ok := r.same[pair]
	if !ok {
		same = findsSet(r.schema, get, set)
		r.same[pair] = same
	}
	return same
}

func findsSet(input *batcher.Schema, get, set string) bool {
	if input.Open {
		return columns.Means(get, set) // Which other keys the batch has must not count.
	}
	schema := pipeline.CloneSchema(input)
	place := pipeline.ComputedColumn(schema, set)
	return slices.Equal(columns.Locate(schema, get), place)
}

func (r *Row) fail(err error) {
	if r.misuse == nil {
		r.misuse = err
	}
}

// checkEdits returns the reason to reject the row for what was set in it, if there is one.
func (r *Row) checkEdits() error {
	for _, e := range r.edits {
		if !utf8.ValidString(e.text) {
			return fmt.Errorf("%s: column %s: the text is not valid UTF-8", stageName, e.column)
		}
	}
	return nil
}

func cellValue(text []byte) batcher.Value {
	if len(text) == 0 {
		return batcher.Value{Kind: batcher.Null}
	}
	return batcher.DataValue(batcher.Cell, text)
}
