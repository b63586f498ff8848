package resolve

import (
	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
)

// Policy is what follows from where a run's rows come from.
//
// Files are all of the input, and one that fails can be mended and loaded again. A stream's batch ends at an arbitrary
// message, so it must decide neither a key nor a type. A bad message is rejected, because a failed batch is retried.
type Policy struct {
	// SeesAllColumns is set if a column that no row has shown is truly missing, and cannot come later.
	SeesAllColumns bool
	// RejectsStrayFields is set if a field that the table cannot take rejects its rows, and does not fail the run.
	RejectsStrayFields bool
	// DefaultType is that of a new column that nobody declared. If it is "", the type is inferred.
	DefaultType batcher.Type
	// WidensIntegers lets a fraction turn a column of integers into one of decimals.
	WidensIntegers bool
	// AppendsOnce is set if content with no key is known by its digest, and is skipped when it comes again.
	AppendsOnce bool
	// NeverScans is set if stored rows must be looked up by key, however small the table.
	NeverScans bool
	// LimitsRejects is set if too many rejects refuse the run.
	LimitsRejects bool
	// CreatesInBulk is set if a new table takes the bulk path, on which a row that the database refuses fails the run.
	CreatesInBulk bool
	// KeepsOffsets is set if the run stores how far it has read, so that creating the table must not reset that.
	KeepsOffsets bool
	// Advises is set if the run ends with notes on what the user may not have meant.
	Advises bool
	// Place turns a row's line into the values of the system columns for its partition and its line.
	Place func(line int64) (partition batcher.Value, position int64)
}

// origin is where a run's rows come from.
type origin interface {
	policy() Policy
	// check refuses settings that can never work with this origin.
	check(settings config.Target) error
	// systemColumns gives the default names for a new table.
	systemColumns() catalog.SystemColumns
	// prepare checks what no row can put right, and fills in the target's key.
	prepare(t *Target) error
}

// files is the origin of a run that reads its input to the end.
type files struct{}

func (files) policy() Policy {
	return Policy{
		SeesAllColumns: true,
		WidensIntegers: true,
		AppendsOnce:    true,
		LimitsRejects:  true,
		CreatesInBulk:  true,
		Advises:        true,
		Place:          func(line int64) (batcher.Value, int64) { return batcher.Value{Kind: batcher.Null}, line },
	}
}

func (files) check(config.Target) error { return nil }

func (files) systemColumns() catalog.SystemColumns {
	return catalog.SystemColumns{ID: "_id", Line: "_line", Run: "_run"}
}

func (files) prepare(t *Target) error {
	key, decided, err := t.namedKey()
	if err != nil {
		return err
	}
	if !decided && t.Settings.Mode != config.Append {
		for _, unique := range t.Stored.Keys {
			key.Candidates = append(key.Candidates, Key{Names: t.Stored.Names(unique), From: catalog.KeyOfTable})
		}
		key.Candidates = append(key.Candidates, defaultKey())
	}
	t.Key = key
	return nil
}
