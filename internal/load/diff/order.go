package diff

import (
	"encoding/binary"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/plan"
	"github.com/loader/loader/internal/pipeline/ordering"
	"github.com/loader/loader/sink"
)

// A change's sort key starts with one of these. Deletes go first, since they may free a unique value.
const (
	deletesFirst = iota
	writesAfter
)

// ownKeys is how many unique keys the loader gives its own table: the id and the run's key.
const ownKeys = 2

// writeOrder puts inserts and updates in line order, or in the faster id order where no constraint can tell.
func writeOrder(p *plan.Plan) engine.Keyer {
	byID := p.Strategy.IDs == plan.HashedIDs && len(p.Definition.Keys) <= ownKeys
	key := func(dst []byte, row batcher.Row) []byte {
		c := change.Packed(row)
		op := c.Op()
		if op == sink.Delete {
			return appendLocator(append(dst, deletesFirst), c, len(p.Definition.Locator))
		}

		place := uint64(row.Order())
		if byID && op == sink.Insert {
			place = c.Value(p.System.ID).Bits
		} else if byID {
			place = c.Locator(0).Bits
		}
		return binary.BigEndian.AppendUint64(append(dst, writesAfter), place)
	}
	return func(*batcher.Schema) engine.KeyFunc { return key }
}

func appendLocator(dst []byte, c change.Packed, parts int) []byte {
	for part := range parts {
		v := c.Locator(part)
		dst = binary.BigEndian.AppendUint64(dst, v.Bits)
		dst = ordering.AppendText(dst, v.Data())
	}
	return dst
}
