package sorting

import (
	"strconv"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// A record's payload starts with its line in so many bytes, big-endian, which makes the sort stable. A marker byte and
// the record's text follow. A line that is a plain integer has neither, since its key gives it back.
const lineBytes = 5

func (s *sorter) addRecords(b *batcher.Batch, places []columns.Place) error {
	keyer := s.keys.For(b, places, s.pipe.Rules, s.pipe.Numbers(b.Schema))
	takesIntegers := s.takesIntegers()
	return s.records.Add(b, func(keys, payloads []byte, row batcher.Row) ([]byte, []byte, error) {
		line := row.Line()
		raw := row.Raw()
		payloads = append(payloads, byte(line>>32), byte(line>>24), byte(line>>16), byte(line>>8), byte(line))
		if takesIntegers {
			// A zero that is spelt -0 has to keep its text.
			if n, scale, ok := types.Digits(raw); ok && scale == 0 && (n != 0 || len(raw) == 1) {
				return s.keys.AppendInteger(keys, n), payloads, nil
			}
		}

		keys, err := keyer.Append(keys, row)
		if err != nil {
			return keys, payloads, s.pipe.ErrorAt(b.Schema, line, err)
		}
		payloads = append(payloads, 0)
		return keys, append(payloads, raw...), nil
	})
}

func (s *sorter) encodeRecord(dst, key, payload []byte) []byte {
	if len(payload) == lineBytes {
		dst = strconv.AppendInt(dst, s.keys.Integer(key), 10)
	} else {
		dst = append(dst, payload[lineBytes+1:]...)
	}
	if len(s.lineEnd) == 1 { // This saves a call of memmove for each line.
		return append(dst, s.lineEnd[0])
	}
	return append(dst, s.lineEnd...)
}
