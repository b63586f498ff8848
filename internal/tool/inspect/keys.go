package inspect

import (
	"cmp"
	"context"
	"encoding/binary"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// Key is a candidate key. Its count is exact.
type Key struct {
	Columns []string `json:"columns"`
	// Duplicates is how many rows repeat the key of an earlier one.
	Duplicates int64 `json:"duplicates"`
}

const (
	// maxTrials bounds the work, since each trial sorts the file's keys.
	maxTrials = 6
	// nearlyUnique is the least share of distinct values in a candidate, in percent: feeds do repeat keys.
	nearlyUnique = 90
)

var keyLike = regexp.MustCompile(`(^|_)(id|sku|code|key|uuid|guid|ean|gtin|upc|isbn|ref|no|nr|number)$`)

// findKeys tries the columns whose estimates allow, and pairs if none of them is unique.
func (x *inspection) findKeys(ctx context.Context) error {
	named, err := x.namedKey()
	if err != nil || x.report.Rows == 0 {
		return err
	}
	if named != nil {
		if err := x.try(ctx, named, 0); err != nil {
			return err
		}
		x.report.Key = x.report.Keys[0].Columns
	}
	var singles, pairs [][]*Column
	usable := x.usableColumns()
	for i, c := range usable {
		if 100*c.Distinct >= nearlyUnique*x.report.Rows && !slices.Equal(named, usable[i:i+1]) {
			singles = append(singles, usable[i:i+1])
		}
		for _, earlier := range usable[:i] {
			if 1.05*float64(c.Distinct)*float64(earlier.Distinct) >= float64(x.report.Rows) && len(pairs) < maxTrials {
				pairs = append(pairs, []*Column{earlier, c})
			}
		}
	}
	for _, key := range singles[:min(len(singles), maxTrials)] {
		if err := x.try(ctx, key, nearlyUnique); err != nil {
			return err
		}
	}
	unique := func(k Key) bool { return k.Duplicates == 0 }
	for i := 0; i < len(pairs) && named == nil && !slices.ContainsFunc(x.report.Keys, unique); i++ {
		if err := x.try(ctx, pairs[i], 100); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(x.report.Keys, unique); i >= 0 && named == nil {
		x.report.Key = x.report.Keys[i].Columns
	}
	x.typeKey()
	return nil
}

// namedKey returns the columns that a load would take as its key without being told more.
func (x *inspection) namedKey() (key []*Column, err error) {
	names := x.Key
	if len(names) == 0 {
		names = []string{columns.DefaultKey}
	}
	for _, name := range names {
		field := columns.Find(x.binder.Fields(), name)
		switch i := slices.IndexFunc(x.report.Columns, func(c Column) bool { return c.field == field }); {
		case i >= 0:
			key = append(key, &x.report.Columns[i])
		case len(x.Key) > 0:
			return nil, fault.Usage("%s has no column %q for the key (its columns are %s)", x.file.Name, name, columns.Quoted(x.binder.Names(0)))
		}
	}
	return key, nil
}

// usableColumns lists those that could be part of a key, with names such as id first.
func (x *inspection) usableColumns() (usable []*Column) {
	for i := range x.report.Columns {
		c := &x.report.Columns[i]
		if c.Nulls == 0 && c.Distinct > 0 && c.Type != batcher.TypeDecimal && c.Type != batcher.TypeJSON && c.Type != batcher.TypeBoolean {
			usable = append(usable, c)
		}
	}
	rank := func(c *Column) int {
		if keyLike.MatchString(c.Name) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(usable, func(a, b *Column) int { return cmp.Compare(rank(a), rank(b)) })
	return usable
}

// try counts a key's different values, and lists it if they are at least this percentage of the rows.
func (x *inspection) try(ctx context.Context, key []*Column, percent int64) error {
	byKey := x.rows.Rows().
		Map("take key", func(b *batcher.Batch) (*batcher.Batch, error) {
			out := batcher.New(nil)
			var text []byte
			for _, row := range b.Rows {
				text = text[:0]
				for _, c := range key {
					start := len(text)
					text = types.Trimmed(row.Value(c.field)).AppendText(text)
					text = binary.LittleEndian.AppendUint32(text, uint32(len(text)-start))
				}
				out.Add(row.Line(), text)
			}
			return out, nil
		}).
		PartitionBy("partition by key", func(*batcher.Schema) engine.HashFunc {
			return func(dst []byte, row batcher.Row) ([]byte, uint64) {
				return append(dst, row.Raw()...), xxh3.Hash(row.Raw())
			}
		})
	defer byKey.Close()
	var groups atomic.Int64
	err := byKey.Reduce("count keys", func() engine.Combiner { return &groupCounter{total: &groups} }).
		Each(ctx, "count keys", func(*batcher.Batch) error { return nil })
	if 100*groups.Load() >= percent*x.report.Rows {
		found := Key{Duplicates: x.report.Rows - groups.Load()}
		for _, c := range key {
			found.Columns = append(found.Columns, c.Name)
		}
		x.report.Keys = append(x.report.Keys, found)
	}
	return err
}

// typeKey gives the chosen key's columns the types that a key gets.
func (x *inspection) typeKey() {
	for i := range x.report.Columns {
		if c := &x.report.Columns[i]; slices.Contains(x.report.Key, c.Name) && !c.converter.Declared {
			c.Type = c.profile.InferKey()
		}
	}
}

type groupCounter struct {
	groups int64
	total  *atomic.Int64
}

func (c *groupCounter) Combine(_ *batcher.Batch, group *engine.Group, _ batcher.Row) error {
	if !group.More {
		c.groups++
	}
	return nil
}

func (c *groupCounter) Done() { c.total.Add(c.groups) }
