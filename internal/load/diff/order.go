package diff

import (
	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/plan"
	"github.com/loader/loader/sink"
)

// Deletes and retirements go first, since they may free a unique value.
const (
	deletePass = iota
	writePass
)

// ownKeys is how many unique keys the loader gives its own table: the id and the run's key.
const ownKeys = 2

// writeOrder puts inserts and updates in line order, or in the faster id order where no constraint can tell.
func writeOrder(p *plan.Plan) engine.Keyer {
	byID := p.Strategy.IDs == plan.HashedIDs && len(p.Definition.Keys) <= ownKeys
	key := func(dst []byte, row batcher.Row) []byte {
		c := change.Packed(row)
		switch op := c.Op(); {
		case c.IsForMissing():
			var few [4]batcher.Value
			return change.AppendLocator(dst, deletePass, c.AppendLocator(few[:0]))
		case !byID:
			return change.AppendPlace(dst, writePass, uint64(row.Order()))
		case op == sink.Insert:
			return change.AppendPlace(dst, writePass, c.Value(p.System.ID).Bits)
		default:
			return change.AppendPlace(dst, writePass, c.Locator(0).Bits)
		}
	}
	return func(*batcher.Schema) engine.KeyFunc { return key }
}
