package postgres

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

var be = binary.BigEndian

// decodeText reads a result in text format.
func decodeText(oid uint32, text []byte) batcher.Value {
	if text == nil {
		return batcher.Value{Kind: batcher.Null}
	}
	switch oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		n, _ := strconv.ParseInt(string(text), 10, 64)
		return batcher.IntegerValue(n)
	case pgtype.BoolOID:
		return batcher.BooleanValue(text[0] == 't')
	case pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID:
		if last := text[len(text)-1]; last >= '0' && last <= '9' { // not NaN or Infinity
			return batcher.DataValue(batcher.Number, text)
		}
	case pgtype.ByteaOID:
		if data, err := hex.AppendDecode(nil, bytes.TrimPrefix(text, []byte(`\x`))); err == nil {
			return batcher.DataValue(batcher.Bytes, data)
		}
	case pgtype.JSONOID, pgtype.JSONBOID:
		return batcher.DataValue(batcher.JSON, text)
	}
	return batcher.DataValue(batcher.Text, text)
}

// selection lists columns of the table, which is called t, so that decodeBinary can read them:
// integers and booleans as they are, and all else as text, which is the same in both formats.
func selection(t *sink.Table, want []int) string {
	return quote.Columns(t, want, ", ", func(_ int, name string, c batcher.Column) string {
		if c.Type == batcher.TypeInteger || c.Type == batcher.TypeBoolean {
			return "t." + name
		}
		if c.Native == "money" {
			name += "::numeric"
		}
		return "t." + name + "::text"
	})
}

func kinds(t *sink.Table, want []int) []batcher.Kind {
	list := make([]batcher.Kind, len(want))
	for i, position := range want {
		switch t.Columns[position].Type {
		case batcher.TypeInteger:
			list[i] = batcher.Integer
		case batcher.TypeBoolean:
			list[i] = batcher.Boolean
		case batcher.TypeDecimal:
			list[i] = batcher.Number
		case batcher.TypeJSON:
			list[i] = batcher.JSON
		default:
			list[i] = batcher.Text
		}
	}
	return list
}

func decodeBinary(kind batcher.Kind, field []byte) batcher.Value {
	switch {
	case field == nil:
		return batcher.Value{Kind: batcher.Null}
	case kind < batcher.Integer:
		return batcher.DataValue(kind, field)
	case len(field) == 8:
		return batcher.Value{Kind: kind, Bits: be.Uint64(field)}
	case len(field) == 4:
		return batcher.IntegerValue(int64(int32(be.Uint32(field))))
	case len(field) == 2:
		return batcher.IntegerValue(int64(int16(be.Uint16(field))))
	default:
		return batcher.BooleanValue(field[0] != 0)
	}
}
