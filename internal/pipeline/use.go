package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/reader"
)

// Use is the columns that a stage reads. A header shows at once whether they
// exist, but a JSON key may first appear in the last record.
type Use struct {
	stage string
	names []string

	mu    sync.Mutex
	found map[string]bool
	seen  map[string]bool // JSON keys, to suggest from
	open  bool            // a schema was JSON's
}

// Use returns a use of these columns, which Check covers.
func (p *Pipeline) Use(stage string, names []string) *Use {
	u := &Use{stage: stage, names: names, found: map[string]bool{}, seen: map[string]bool{}}
	p.uses = append(p.uses, u)
	return u
}

// Places finds the columns in a schema. It is safe for concurrent use.
func (u *Use) Places(schema *batcher.Schema) ([]columns.Place, error) {
	places := make([]columns.Place, len(u.names))
	for i, name := range u.names {
		if places[i] = columns.Locate(schema, name); places[i] == nil && !schema.Open {
			return nil, u.missing(name, schema.Names)
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.open = u.open || schema.Open
	for i, name := range u.names {
		u.found[name] = u.found[name] || places[i] != nil
	}
	for i := 0; i < len(schema.Names) && len(u.seen) < reader.MaxColumns; i++ {
		u.seen[schema.Names[i]] = true
	}
	return places, nil
}

func (u *Use) missing(name string, among []string) error {
	return fault.Usage("%s: %w", u.stage, columns.NoColumn(name, among))
}

func (u *Use) check() error {
	for _, name := range u.names {
		switch first, _, isPath := strings.Cut(name, "."); {
		case u.found[name] || len(u.seen) == 0:
		case isPath && u.seen[first]:
			return fault.Usage("%s: no record has %q (loader print shows what they have)", u.stage, name)
		default:
			return u.missing(name, slices.Sorted(maps.Keys(u.seen)))
		}
	}
	return nil
}

// doubts names each column for which JSON records had keys that a table would keep apart.
func (u *Use) doubts() (notes []string) {
	if !u.open {
		return nil
	}
	seen := slices.Sorted(maps.Keys(u.seen))
	for _, name := range u.names {
		if keys := columns.Spellings(name, seen); len(keys) > 1 {
			notes = append(notes, fmt.Sprintf("%s: %s was taken from whichever of %s a record had", u.stage, name, columns.Quoted(keys)))
		}
	}
	return notes
}

// PerSchema makes prepare run once for all the batches that share a schema, as
// those of a CSV file do. So a stage gives them one schema in turn.
func PerSchema[T any](prepare func(*batcher.Schema) (T, error)) func(*batcher.Schema) (T, error) {
	var prepared sync.Map
	return func(schema *batcher.Schema) (T, error) {
		if schema.Open { // each batch has its own, and keeping them would leak
			return prepare(schema)
		}
		once, ok := prepared.Load(schema)
		if !ok {
			once, _ = prepared.LoadOrStore(schema, sync.OnceValues(func() (T, error) { return prepare(schema) }))
		}
		return once.(func() (T, error))()
	}
}

// extended returns a copy of a schema with more names, which count as there from its start.
func extended(schema *batcher.Schema, names ...string) *batcher.Schema {
	out := *schema
	since := append(slices.Clone(schema.Since), 0)[0]
	out.Names, out.Since = slices.Concat(schema.Names, names), slices.Concat(schema.Since, slices.Repeat([]int64{since}, len(names)))
	return &out
}
