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
	errNoTime = errors.New(
		"is not a time in seconds or milliseconds since 1970, or in RFC 3339 (see also --date-format)")
	errTooLarge = errors.New("is too large for seconds or milliseconds since 1970 (divide it with --map)")
)

// timeWarnings is a set of reasons why times may not mean what their sender meant.
type timeWarnings uint32

const (
	noOffset timeWarnings = 1 << iota
	likeDate
	inFuture
)

func (w timeWarnings) notes() []string {
	var notes []string
	if w&noOffset != 0 {
		notes = append(notes, "times with no offset were read as UTC")
	}
	if w&likeDate != 0 {
		notes = append(notes, "times that look like 20260301 or 202603010800 were read as "+
			"seconds or milliseconds since 1970, and not as dates")
	}
	if w&inFuture != 0 {
		notes = append(notes, "some times are still to come: their events count, but close no window")
	}
	return notes
}

var compactDate = regexp.MustCompile(`^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d(\d\d)?)?$`)

// eventTime reads a time, and rounds it down to seconds since 1970.
func eventTime(text []byte, format types.DateFormat) (seconds int64, warnings timeWarnings, err error) {
	if n, ok := epochDigits(text); ok {
		// The tests of length spare the usual 10 and 13 digits the cost of the pattern.
		if len(text) != 10 && len(text)%2 == 0 && compactDate.Match(text) {
			warnings = likeDate
		}
		seconds, err = fromEpoch(n)
		return seconds, warnings, err
	}

	text = types.Trim(text)
	if len(text) >= len(time.DateOnly) && text[4] == '-' {
		return calendarTime(text, format)
	}
	n, ok := floorOfNumber(text)
	if !ok {
		return calendarTime(text, format)
	}
	seconds, err = fromEpoch(n)
	return seconds, 0, err
}

// epochDigits is the fast path for a text that is 8 to 18 digits and nothing else.
func epochDigits(text []byte) (n int64, ok bool) {
	if len(text) < 8 || len(text) > 18 {
		return 0, false
	}
	word := binary.LittleEndian.Uint64(text) ^ digits.Zeros
	if digits.Others(word) != 0 {
		return 0, false
	}
	n = int64(digits.Eight(word))
	for _, c := range text[8:] {
		digit := c - '0'
		if digit > 9 {
			return 0, false
		}
		n = 10*n + int64(digit)
	}
	return n, true
}

// floorOfNumber reads a number in any notation, and rounds it down.
func floorOfNumber(text []byte) (n int64, ok bool) {
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsNaN(f) {
		return 0, false
	}
	// The exact digits are better where they fit, since a float could round up into the next second.
	if scaled, scale, fits := types.Digits(text); fits {
		unit := int64(math.Pow10(scale))
		return floorTo(scaled, unit) / unit, true
	}
	clamped := max(min(f, 1e18), -1e18)
	return int64(math.Floor(clamped)), true
}

// fromEpoch takes seconds or milliseconds since 1970, which it tells apart by size.
func fromEpoch(n int64) (int64, error) {
	seconds := n
	if max(n, -n) >= leastMilliseconds {
		seconds = floorTo(n, 1000) / 1000
	}
	if seconds >= leastMilliseconds || seconds < (time.Time{}).Unix() {
		return 0, errTooLarge
	}
	return seconds, nil
}

var leapSecond = regexp.MustCompile(`(T\d\d:\d\d):60`)

func calendarTime(text []byte, format types.DateFormat) (seconds int64, warnings timeWarnings, err error) {
	var at time.Time
	if at.UnmarshalText(text) == nil {
		return at.Unix(), 0, nil
	}
	if micros, zoned, err := types.Instant(text, format); err == nil {
		if !zoned {
			warnings = noOffset
		}
		return floorTo(micros, 1e6) / 1e6, warnings, nil
	}

	// RFC 3339 allows small letters and a leap second, and package time allows neither.
	strict := leapSecond.ReplaceAll(bytes.ToUpper(text), []byte("$1:59"))
	if at.UnmarshalText(strict) == nil {
		return at.Unix(), 0, nil
	}
	return 0, 0, errNoTime
}
