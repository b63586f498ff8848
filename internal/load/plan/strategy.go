package plan

import (
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load/resolve"
)

// Strategy is the decisions that shape the rest of a run.
type Strategy struct {
	// Creates is set if the table does not exist yet.
	Creates bool
	// InBulk is set if rows go straight into the new table, and never become changes. That path cannot
	// set aside a row that the database refuses.
	InBulk bool
	// StartsEmpty is set if the table has no rows. Undo then needs only a digest of what the run leaves.
	StartsEmpty bool
	Keyed       bool
	// AddsKey is set if the table gets a unique index on the key, after its rows.
	AddsKey bool
	// DeletesMissing is set if the stored rows that the files lack are to go.
	DeletesMissing bool
	IDs            IDs
}

// IDs says where the ids of new rows come from.
type IDs int

// The sources of ids.
const (
	// NoIDs is for a user's table.
	NoIDs IDs = iota
	// HashedIDs are the hash of the key, or the next free id above that.
	HashedIDs
	// SerialIDs number the rows of a table that was made with no key.
	SerialIDs
)

func chooseStrategy(target *resolve.Target, intent Intent) Strategy {
	s := Strategy{
		Creates:        !target.Exists,
		InBulk:         !target.Exists && target.Policy.CreatesInBulk && !target.Dialect.Traits().RefusesText,
		StartsEmpty:    !target.HasRows,
		Keyed:          intent.Key != nil,
		AddsKey:        target.AddsKey(),
		DeletesMissing: intent.Mode == config.Sync || intent.Mode == config.Replace,
	}
	if target.Owner.Facts().HasIDs {
		s.IDs = SerialIDs
		if s.Keyed && !target.Owner.Facts().KeyCameLater {
			s.IDs = HashedIDs
		}
	}
	return s
}

// MinPatchRows is how many rows a run must read before it patches any. A smaller one can afford to read each row back,
// and so shows each new value just as the database spells it.
const MinPatchRows = 1000

// patchableColumns returns the columns that an update can set with no other look at its row, or nil if there are none.
func (p *Plan) patchableColumns() []int {
	isVolatile := func(c batcher.Column) bool { return p.Metadata.Columns[c.Name].Volatile }
	if p.Strategy.StartsEmpty || !p.Strategy.Keyed || len(p.Stored.Passive) == 0 ||
		slices.ContainsFunc(p.Stored.Columns, isVolatile) {
		return nil
	}
	if p.Metadata.HasHistory() { // A version needs the whole row, and a patch records only what differs.
		return nil
	}
	passive := slices.Clone(p.Stored.Passive)
	for _, position := range p.Altered {
		if position < len(p.Stored.Columns) {
			return nil // A new type changes the stored values, and may move the rows.
		}
		passive = append(passive, position)
	}
	return passive
}
