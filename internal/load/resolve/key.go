package resolve

import (
	"cmp"
	"slices"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/sink"
)

// Key is a run's key, as far as the job and the table decide it.
type Key struct {
	// Names is nil if there is no key, or none yet.
	Names []string
	From  catalog.KeySource
	// Candidates are the keys that will do if there is none yet. The first that the files have is taken.
	Candidates []Key
}

func defaultKey() Key { return Key{Names: []string{columns.DefaultKey}, From: catalog.KeyDefault} }

// namedKey returns the key that the table was made with, or else the job's. Decided is false if there is neither.
func (t *Target) namedKey() (key Key, decided bool, err error) {
	if t.Exists && t.Owner.Facts().HasIDs && !t.AddsKey() {
		return Key{Names: t.Metadata.Key, From: catalog.KeyOfTable}, true, t.checkSameKey()
	}
	if len(t.Settings.Key) > 0 {
		return Key{Names: t.Settings.Key, From: catalog.KeyGiven}, true, nil
	}
	return Key{}, false, nil
}

// AddsKey reports whether the run gives a key to a table that the loader made without one.
func (t *Target) AddsKey() bool {
	hasNone := t.Exists && t.Metadata.System != nil && len(t.Metadata.Key) == 0
	return hasNone && len(t.Settings.Key) > 0
}

// checkSameKey refuses another key for a table whose ids are hashes of the one that it has.
func (t *Target) checkSameKey() error {
	given, has := t.Settings.Key, t.Metadata.Key
	if len(given) == 0 {
		return nil
	}

	var meant []string
	for _, name := range given {
		if !slices.Contains(has, name) {
			name = cmp.Or(t.Metadata.Headers[name], columns.Normalise(name))
		}
		meant = append(meant, name)
	}
	slices.Sort(meant)
	if slices.Equal(meant, slices.Sorted(slices.Values(has))) {
		return nil
	}
	return fault.Usage("the key of table %s is %s, not %s (leave out --key, or load into a new table)",
		t.Name, columns.Quoted(has), columns.Quoted(given))
}

// KeyPaths lists every name under which a record may have a part of the key. Any of them may be a dotted path.
func (t *Target) KeyPaths() []string {
	paths := slices.Concat(t.Settings.Key, t.Key.Names)
	for header, column := range t.Metadata.Headers {
		if slices.Contains(t.Metadata.Key, column) {
			paths = append(paths, header)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// hasDefault reports whether the database can fill in any of these columns.
func hasDefault(d *sink.Definition, positions []int) bool {
	return slices.ContainsFunc(positions, func(position int) bool { return d.Columns[position].Default != "" })
}
