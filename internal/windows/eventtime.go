package windows

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/loader/loader/internal/types"
)

// A number this large is milliseconds: as seconds it would be past the year 5000, and as milliseconds it is 1973.
const leastMilliseconds = 1e11

var (
	errNoTime   = errors.New("is not a time in seconds or milliseconds since 1970, or in RFC 3339")
	errTooLarge = errors.New("is too large for seconds or milliseconds since 1970")
)

// eventTime reads a time, to the second below. Local says that it had no offset, and was taken for UTC.
func eventTime(text []byte) (seconds int64, local bool, err error) {
	if n, ok := epochDigits(text); ok {
		return fromEpoch(n)
	}
	text = types.Trim(text)
	if len(text) < len(time.DateOnly) || text[4] != '-' {
		f, err := strconv.ParseFloat(string(text), 64)
		if err != nil || math.IsNaN(f) {
			return 0, false, errNoTime
		}
		if n, scale, ok := types.Digits(text); ok { // a float could round up into the next second
			unit := int64(math.Pow10(scale))
			return fromEpoch(floorTo(n, unit) / unit)
		}
		return fromEpoch(int64(math.Floor(max(min(f, 1e18), -1e18))))
	}
	var at time.Time
	if at.UnmarshalText(text) == nil {
		return at.Unix(), false, nil
	}
	micros, zoned, err := types.Instant(text, types.DateFormat{})
	if err != nil {
		return 0, false, errNoTime
	}
	return floorTo(micros, 1e6) / 1e6, !zoned, nil
}

// epochDigits reads 8 to 18 digits, the first eight at once.
func epochDigits(text []byte) (n int64, ok bool) {
	if len(text) < 8 || len(text) > 18 {
		return 0, false
	}
	const ones = 0x0101010101010101
	word := binary.LittleEndian.Uint64(text) ^ '0'*ones
	ok = (word|(word+0x76*ones))&(0x80*ones) == 0
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	n = int64(word * (10000<<32 + 1) >> 32)
	for _, c := range text[8:] {
		n, ok = 10*n+int64(c-'0'), ok && c-'0' <= 9
	}
	return n, ok
}

func fromEpoch(n int64) (seconds int64, _ bool, err error) {
	if seconds = n; max(n, -n) >= leastMilliseconds {
		seconds = floorTo(n, 1000) / 1000
	}
	if seconds >= leastMilliseconds || seconds < (time.Time{}).Unix() {
		err = errTooLarge
	}
	return seconds, false, err
}
