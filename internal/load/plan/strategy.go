package plan

import (
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load/resolve"
)

// Strategy is the decisions that shape the rest of a run.
type Strategy struct {
	// Creates is set if the table does not exist yet.
	Creates bool
	// InBulk is set if rows go straight into the new table, and never become changes.
	InBulk bool
	// StartsEmpty is set if the table has no rows. Undo then needs only a digest of what the run leaves.
	StartsEmpty bool
	Keyed       bool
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
	// SerialIDs number the rows of a table that has no key.
	SerialIDs
)

func chooseStrategy(target *resolve.Target, intent Intent) Strategy {
	s := Strategy{
		Creates:        !target.Exists,
		InBulk:         !target.Exists && target.Policy.CreatesInBulk,
		StartsEmpty:    !target.HasRows,
		Keyed:          intent.Key != nil,
		DeletesMissing: intent.Mode == config.Sync || intent.Mode == config.Replace,
	}
	if target.Owner.Facts().HasIDs {
		s.IDs = SerialIDs
		if s.Keyed {
			s.IDs = HashedIDs
		}
	}
	return s
}
