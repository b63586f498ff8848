package distinct

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/loader/loader/internal/platform/digits"
	"github.com/loader/loader/internal/schema/types"
)

// A number this large is milliseconds: as seconds it would be past the year 5000, and as milliseconds it is 1973.
const leastMilliseconds = 1e11

var (
	errNoTime   = errors.New("is not a time in seconds or milliseconds since 1970, or in RFC 3339 (see also --date-format)")
	errTooLarge = errors.New("is too large for seconds or milliseconds since 1970 (divide it with --map)")
)

// doubt is a set of reasons to wonder about a time.
type doubt uint32

const (
	noOffset doubt = 1 << iota
	likeDate
	inFuture
)

func (d doubt) notes() (notes []string) {
	for i, note := range []string{
		"times with no offset were read as UTC",
		"times that look like 20260301 or 202603010800 were read as seconds or milliseconds since 1970, and not as dates",
		"some times are still to come: their events count, but close no window",
	} {
		if d&(1<<i) != 0 {
			notes = append(notes, note)
		}
	}
	return notes
}

// eventTime reads a time, to the second below.
func eventTime(text []byte, format types.DateFormat) (seconds int64, doubts doubt, err error) {
	if n, ok := epochDigits(text); ok {
		if seconds, err = fromEpoch(n); len(text) != 10 && len(text)%2 == 0 && compactDate.Match(text) {
			doubts = likeDate
		}
		return seconds, doubts, err
	}
	text = types.Trim(text)
	if len(text) >= len(time.DateOnly) && text[4] == '-' {
		return calendarTime(text, format)
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsNaN(f) {
		return calendarTime(text, format)
	}
	whole := int64(math.Floor(max(min(f, 1e18), -1e18)))
	if n, scale, ok := types.Digits(text); ok { // a float could round up into the next second
		unit := int64(math.Pow10(scale))
		whole = floorTo(n, unit) / unit
	}
	seconds, err = fromEpoch(whole)
	return seconds, 0, err
}

var (
	compactDate = regexp.MustCompile(`^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d(\d\d)?)?$`)
	leapSecond  = regexp.MustCompile(`(T\d\d:\d\d):60`)
)

func calendarTime(text []byte, format types.DateFormat) (seconds int64, doubts doubt, err error) {
	var at time.Time
	if at.UnmarshalText(text) == nil {
		return at.Unix(), 0, nil
	}
	if micros, zoned, err := types.Instant(text, format); err == nil {
		if !zoned {
			doubts = noOffset
		}
		return floorTo(micros, 1e6) / 1e6, doubts, nil
	}
	// RFC 3339 allows small letters and a leap second, and package time neither.
	if at.UnmarshalText(leapSecond.ReplaceAll(bytes.ToUpper(text), []byte("$1:59"))) == nil {
		return at.Unix(), 0, nil
	}
	return 0, 0, errNoTime
}

// epochDigits reads 8 to 18 digits.
func epochDigits(text []byte) (n int64, ok bool) {
	if len(text) < 8 || len(text) > 18 {
		return 0, false
	}
	word := binary.LittleEndian.Uint64(text) ^ digits.Zeros
	n, ok = int64(digits.Eight(word)), digits.Others(word) == 0
	for _, c := range text[8:] {
		n, ok = 10*n+int64(c-'0'), ok && c-'0' <= 9
	}
	return n, ok
}

func fromEpoch(n int64) (seconds int64, err error) {
	if seconds = n; max(n, -n) >= leastMilliseconds {
		seconds = floorTo(n, 1000) / 1000
	}
	if seconds >= leastMilliseconds || seconds < (time.Time{}).Unix() {
		err = errTooLarge
	}
	return seconds, err
}
