package load

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/reader"
)

// folder turns the lines of one key into one row, as if they were applied in
// order: a bad line is rejected, and a good one overwrites the values that it has.
type folder struct {
	*plan
	// vet, if set, can turn down the row that a line would make.
	vet func(values []batcher.Value, row batcher.Row) (reason string, err error)

	// The fold so far: a value for each of the table's columns, from this many lines, the last of them being last.
	values []batcher.Value
	lines  int64
	last   batcher.Row

	next      []batcher.Value
	fields    []batcher.Value // of the line in hand
	scratch   []byte
	continues bool // the group has more pieces
	keepBlank bool
	isTopic   bool
	loose     bool
	maxKey    int

	seen, duplicates int64
}

func (p *plan) newFolder() folder {
	width := len(p.table.Columns)
	both := make([]batcher.Value, 2*width)
	traits := p.tx.Traits()
	return folder{
		plan: p, values: both[:width], next: both[width:], fields: make([]batcher.Value, len(p.layout.Load().fields)),
		keepBlank: p.Blank == config.BlankKeep, isTopic: p.pipe.IsTopic(), loose: traits.Loose, maxKey: traits.MaxKey,
	}
}

var errKeyTaken = errors.New("its key is in the table already, and --mode append only adds rows")

// fold takes in a piece of a group, and reports whether that has made a row.
// Stored says that the table has a row with this key.
func (f *folder) fold(out *batcher.Batch, group *engine.Group, stored bool) (done bool, err error) {
	if !f.continues {
		f.lines, f.scratch = 0, f.scratch[:0]
	}
	f.seen += int64(len(group.Rows))
	for _, row := range group.Rows {
		file := f.pipe.FileOf(nil, row.Line())
		if f.skipped[file] {
			f.duplicates++
			continue
		}
		problem := f.convertLine(row, f.converters[file], group)
		if problem == nil && f.mode == config.Append && (stored || f.lines > 0) {
			problem = errKeyTaken
		}
		if problem != nil {
			if f.vet == nil { // a vetted fold is a second one, and the first has reported this
				f.reject(out, row, problem.Error(), keyless(group))
			}
			continue
		}
		if f.vet != nil {
			reason, err := f.vet(f.next, row)
			if err != nil {
				return false, err
			}
			if reason != "" {
				f.reject(out, row, reason, false)
				continue
			}
		}
		f.values, f.next, f.last = f.next, f.values, row
		f.lines++
	}
	if f.continues = group.More; f.continues {
		f.detach()
		return false, nil
	}
	f.duplicates += max(f.lines-1, 0)
	return f.lines > 0, nil
}

// convertLine fills next with the fold so far, overwritten by the row.
func (f *folder) convertLine(row batcher.Row, converters []types.Converter, group *engine.Group) error {
	if f.key != nil && keyless(group) && !f.hasKey(f.layout.Load(), row) {
		return fmt.Errorf("the key (%s) is empty", strings.Join(f.result.Key, ", "))
	}
	if f.maxKey > 0 && len(group.Key) > f.maxKey {
		return fmt.Errorf("the key is longer than %d bytes, which is the most that the database can index", f.maxKey)
	}
	if f.lines > 0 {
		copy(f.next, f.values)
	} else {
		clear(f.next)
	}
	hasNUL := !f.loose && bytes.IndexByte(row.Raw(), 0) >= 0
	f.fields = row.AppendValues(f.fields[:0], cap(f.fields))
	for i, t := range f.targets {
		c, v := &converters[i], f.fields[t.field]
		if t.isKey {
			v = f.keyValue(v)
		}
		if t.verbatim && v.Kind == batcher.Cell && v.Len() > 0 && !hasNUL {
			v.Kind = batcher.Text
			f.next[t.position] = v
			continue
		}
		blank := v.Kind == batcher.Cell && v.Len() == 0 || t.isKey && v.Missing()
		switch {
		case v.Kind == batcher.Absent:
			continue
		case v.Kind == batcher.Null || blank || f.pipe.Rules.IsNull(v):
			v = batcher.Value{Kind: batcher.Null}
		default:
			cell := v.Kind == batcher.Cell
			var err error
			if v, err = convert(c, v, &f.scratch); err != nil {
				return f.explain(t, c, err)
			}
			blank = cell && v.Kind == batcher.Null // nothing but spaces
		}
		switch {
		case blank && f.keepBlank && !t.isKey:
		case blank && c.Column.NotNull && c.Column.Type == batcher.TypeText:
			f.next[t.position] = batcher.Value{Kind: batcher.Text}
		default:
			f.next[t.position] = v
		}
	}
	if f.ours() {
		f.stamp(row.Line())
	} else if f.isTopic && slices.ContainsFunc(f.key, func(i int) bool { return f.next[i].Missing() }) {
		return fmt.Errorf("a part of the key (%s) is empty, so the row cannot be looked up", strings.Join(f.result.Key, ", "))
	}
	return nil
}

func (f *folder) stamp(line int64) {
	if f.isTopic {
		partition, offset := reader.MessagePlace(line)
		f.next[f.partition], line = batcher.IntegerValue(int64(partition)), offset
	} else if f.partition >= 0 {
		f.next[f.partition] = batcher.Value{Kind: batcher.Null}
	}
	f.next[f.line], f.next[f.number] = batcher.IntegerValue(line), batcher.IntegerValue(f.result.Number)
}

func (f *folder) explain(t target, c *types.Converter, err error) error {
	name := f.table.Columns[t.position].Name
	if f.ours() && !c.Declared && errors.Is(err, types.ErrMisfit) {
		return fmt.Errorf("column %s: %w (use --column %[1]s:text to keep it)", name, err)
	}
	return fmt.Errorf("column %s: %w", name, err)
}

// detach copies the fold out of a piece that is about to be overwritten.
func (f *folder) detach() {
	if f.lines > 0 {
		held := new(batcher.Batch)
		held.Add(f.last.Line(), f.last.Raw(), f.values...)
		held.Rows[0].SetOrder(f.last.Order())
		f.last = held.Rows[0]
		f.values = f.last.AppendValues(f.values[:0], len(f.values))
	}
	f.scratch = f.scratch[:0]
}
