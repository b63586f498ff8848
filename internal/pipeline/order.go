package pipeline

import (
	"encoding/binary"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// Renumber adds a step that sets each row's Order to its place in the stream.
// If schema is not nil, batches get what it returns, since those that come out of a sort have none.
func Renumber(rows engine.Stream, schema func() *batcher.Schema) engine.Stream {
	var order int64
	return rows.InOrder("number rows", func(b *batcher.Batch) (*batcher.Batch, error) {
		for _, row := range b.Rows {
			order++
			row.SetOrder(order)
		}
		if schema != nil {
			b.Schema = schema()
		}
		return b, nil
	})
}

// AppendOrder appends a key that sorts as the row's Order does.
func AppendOrder(dst []byte, row batcher.Row) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(row.Order()))
}

// ByOrder is the engine.Keyer that keeps rows in their order.
func ByOrder(*batcher.Schema) engine.KeyFunc { return AppendOrder }

// AppendKey appends a key that is the same for rows that agree in some columns, as text without the spaces
// around it. It also reports whether every one of the columns has a value.
func AppendKey(dst []byte, row batcher.Row, places []columns.Place, rules *columns.Rules) ([]byte, bool) {
	whole := true
	for _, place := range places {
		start := len(dst)
		if v := types.Trimmed(place.Value(row)); rules.HasValue(v) {
			dst = v.AppendText(dst)
		}
		whole = whole && len(dst) > start
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(dst)-start))
	}
	return dst, whole
}
