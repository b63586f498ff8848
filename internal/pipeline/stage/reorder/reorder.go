// Package reorder has the stages that hold all the rows and give them back in another order: sort and partition-by.
package reorder

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/pipeline/ordering"
	"github.com/loader/loader/internal/schema/columns"
)

// keyMaker returns the function that makes the keys of a batch's rows. It may reject some of them first.
type keyMaker func(b *batcher.Batch, places []columns.Place) engine.KeyFunc

// addSort adds a stable sort whose keys come from these columns.
func addSort(p *pipeline.Pipeline, name string, by []string, keysOf keyMaker) {
	layout := p.NewLayout()
	placesIn := pipeline.PerSchema(p.Use(name, by).Places)
	sorted := layout.Align(p.Rows).SortBatches(name, func(b *batcher.Batch) (engine.KeyFunc, error) {
		places, err := placesIn(b.Schema)
		if err != nil {
			return nil, err
		}
		key := keysOf(b, places)
		return key, p.FailIfStrict(b)
	})
	p.Rows = pipeline.Renumber(sorted.Rows().OrEmpty(), layout.Schema)
}

type sorting struct{ by []string }

// SortFromConfig returns the sort that the settings describe, or nil.
func SortFromConfig(settings config.Stage) pipeline.Stage {
	if len(settings.Sort) == 0 {
		return nil
	}
	return sorting{by: settings.Sort}
}

func (s sorting) AddTo(p *pipeline.Pipeline) error {
	name := pipeline.Label("sort by", s.by...)
	keys := ordering.NewKeys(s.by, false)
	p.AddNotes(keys.Doubts)

	addSort(p, name, keys.Names(), func(b *batcher.Batch, places []columns.Place) engine.KeyFunc {
		keys.Watch(b, places, p.Rules)
		keyer := keys.For(b, places, p.Rules, p.Numbers(b.Schema))

		// A KeyFunc cannot fail, so the keys are made here, where a row that has none can still be rejected.
		var text []byte
		ends := make([]int, 1, len(b.Rows)+1)
		b.Rows = slices.DeleteFunc(b.Rows, func(row batcher.Row) bool {
			grown, err := keyer.Append(text, row)
			if err != nil {
				p.Reject(b, row, name, err)
				return true
			}
			text = grown
			ends = append(ends, len(text))
			return false
		})

		// The engine asks once for each row's key, in order.
		return func(dst []byte, _ batcher.Row) []byte {
			dst = append(dst, text[ends[0]:ends[1]]...)
			ends = ends[1:]
			return dst
		}
	})
	return nil
}

type partitioning struct {
	by    []string
	count uint64
}

// PartitionFromConfig returns the partitioning that the settings describe, or nil.
func PartitionFromConfig(settings config.Stage) pipeline.Stage {
	by := settings.PartitionBy
	if by == nil {
		return nil
	}
	return partitioning{by: by.Columns, count: uint64(cmp.Or(by.Count, config.MaxPartitions))}
}

func (s partitioning) AddTo(p *pipeline.Pipeline) error {
	name := pipeline.Label("partition by", s.by...)
	addSort(p, name, s.by, func(_ *batcher.Batch, places []columns.Place) engine.KeyFunc {
		// A key starts with a byte for its partition, and the partitions are spread over all that byte's values.
		return func(dst []byte, row batcher.Row) []byte {
			start := len(dst)
			key, _ := pipeline.AppendKey(append(dst, 0), row, places, p.Rules)
			partition := xxh3.Hash(key[start+1:]) % s.count
			key[start] = byte(partition * config.MaxPartitions / s.count)
			return key
		}
	})
	return nil
}
