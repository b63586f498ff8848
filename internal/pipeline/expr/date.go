package expr

import (
	"bytes"
	"cmp"
	"errors"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/types"
)

// During evaluation, a date is a Value of the kind dateKind. Its text starts with YYYY-MM-DD, and may go on
// to a time and an offset. Text that has that shape is checked against the calendar only when it is computed with.
const (
	dateKind     batcher.Kind = firstScale - 1
	dayLength                 = len(time.DateOnly)
	microsPerDay              = int64(24 * time.Hour / time.Microsecond)
	// maxDays is more than lie between the first date and the last.
	maxDays = 366 * 10000
)

var errDateAsNumber = errors.New("is a date, which can only be compared, subtracted from another, or moved by days")

func isDate(v batcher.Value) bool { return v.Kind == dateKind }

func startsWithISODate(text []byte) bool {
	return len(text) >= dayLength && text[4] == '-' && text[7] == '-' && isDigit(text[0])
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// looksLikeDate reports whether a value is a date in some spelling, though its order of day and month may be unknown.
func looksLikeDate(v batcher.Value) bool {
	return startsWithISODate(v.Data()) || v.Len() >= len("1/2/24") && types.LooksLikeDate(v.Data())
}

// date is the function of that name. It refuses a time, which it would have to cut off.
func date(arg term) term {
	return term{class: temporal, eval: func(f *Frame) batcher.Value {
		v := f.text(&arg)
		if v.Kind == batcher.Null {
			return v
		}
		converted, err := f.convertDate(v, batcher.TypeDate)
		if err != nil {
			return f.failValue(&arg, v, err)
		}
		return converted
	}}
}

// asDate reads the value of a term as a date, with its time if it has one, or as NULL.
func (f *Frame) asDate(t *term, v batcher.Value) batcher.Value {
	if isDate(v) || v.Kind == batcher.Null {
		return v
	}
	converted, err := f.readDate(v)
	if err != nil {
		return f.failValue(t, v, err)
	}
	return converted
}

func (f *Frame) readDate(v batcher.Value) (batcher.Value, error) {
	if text := types.Trim(v.Data()); startsWithISODate(text) {
		return batcher.DataValue(dateKind, text), nil
	}
	if bytes.IndexByte(v.Data(), ':') >= 0 {
		return f.convertDate(v, batcher.TypeTimestamp)
	}
	return f.convertDate(f.storable(v), batcher.TypeDate)
}

func (f *Frame) convertDate(v batcher.Value, to batcher.Type) (batcher.Value, error) {
	c := types.Converter{
		Column:   batcher.Column{Type: to, AnyZone: true},
		Spelling: types.Spelling{Dates: f.Rules.Dates},
		Declared: true,
	}
	converted, err := c.Convert(v, &f.scratch)
	if converted.Kind == batcher.Text {
		converted.Kind = dateKind
	}
	return converted, err
}

// instant returns a date as microseconds since 1970, and whether it has an offset.
func (f *Frame) instant(v batcher.Value) (micros int64, zoned bool) {
	micros, zoned, err := types.Instant(v.Data(), types.DateFormat{})
	if err != nil {
		f.fail("%q %w", types.Excerpt(v), err)
	}
	return micros, zoned
}

// addToDate is + where either side is a date.
func addToDate(f *Frame, a, b batcher.Value) batcher.Value {
	switch {
	case isDate(a) && isDate(b):
		return f.fail("the dates %s and %s cannot be added (add a number of days, or subtract them)", a, b)
	case isDate(a):
		return f.moveDate(a, b, 1)
	default:
		return f.moveDate(b, a, 1)
	}
}

// subtractFromDate is - where either side is a date.
func subtractFromDate(f *Frame, a, b batcher.Value) batcher.Value {
	switch {
	case isDate(a) && isDate(b):
		return f.daysBetween(b, a)
	case isDate(a):
		return f.moveDate(a, b, -1)
	default:
		return f.fail("the date %s cannot be subtracted from a number", b)
	}
}

// moveDate goes forward by a number of days for a sign of 1, and back for -1. Any time and offset stay as they are.
func (f *Frame) moveDate(from, days batcher.Value, sign int64) batcher.Value {
	if !isSmall(days) || days.Int()%powersOfTen[scaleOf(days)] != 0 {
		return f.fail("%s is not a whole number of days by which %s can be moved", f.storable(days), from)
	}
	midnight, _ := f.instant(dayOf(from))
	if from.Len() > dayLength {
		f.instant(from) // This checks the time.
	}

	count := min(max(sign*days.Int()/powersOfTen[scaleOf(days)], -maxDays), maxDays)
	moved := time.UnixMicro(midnight + count*microsPerDay).UTC()
	if moved.Year() < 1 || moved.Year() > 9999 {
		return f.fail("%s moved by %s days is outside the years 1 to 9999", from, f.storable(days))
	}
	return f.fromScratch(dateKind, append(moved.AppendFormat(f.scratch, time.DateOnly), from.Data()[dayLength:]...))
}

func dayOf(v batcher.Value) batcher.Value { return batcher.DataValue(dateKind, v.Data()[:dayLength]) }

// daysBetween has a fraction if the times of day differ.
func (f *Frame) daysBetween(from, to batcher.Value) batcher.Value {
	start, startZoned := f.instant(from)
	end, endZoned := f.instant(to)
	switch {
	case f.err != nil:
		return null
	case startZoned != endZoned:
		return f.fail("the time from %s to %s is not known, since only one of them has an offset", from, to)
	case (end-start)%microsPerDay == 0:
		return small((end-start)/microsPerDay, 0)
	default:
		return divide(f, small(end-start, 0), small(microsPerDay, 0))
	}
}

// compareWithDate compares a date with another, and fails if either side is a number.
func (f *Frame) compareWithDate(a, b batcher.Value) int {
	if !isDate(a) || !isDate(b) {
		f.fail("%s and %s cannot be compared, since only one of them is a date", f.storable(a), f.storable(b))
		return 0
	}
	return compareDates(a.Data(), b.Data())
}

// compareDates compares instants if both sides have an offset, and otherwise what their clocks show.
func compareDates(a, b []byte) int {
	days := bytes.Compare(a[:dayLength], b[:dayLength])
	switch {
	case len(a) == dayLength && len(b) == dayLength, days != 0 && min(len(a), len(b)) == dayLength:
		return days
	case speltAlike(a, b):
		return bytes.Compare(a, b)
	case len(offsetOf(a)) == 0 || len(offsetOf(b)) == 0:
		a = bytes.TrimSuffix(a, offsetOf(a))
		b = bytes.TrimSuffix(b, offsetOf(b))
	}

	x, _, errA := types.Instant(a, types.DateFormat{})
	y, _, errB := types.Instant(b, types.DateFormat{})
	if errA != nil || errB != nil { // Text is the best order there is for a time with nanoseconds, say.
		return bytes.Compare(a, b)
	}
	return cmp.Compare(x, y)
}

// speltAlike reports whether two times differ only in the digits of their days and clocks, so that they are in
// order as text. That is not so with AM and PM.
func speltAlike(a, b []byte) bool {
	if len(a) != len(b) {
		return false
	}
	for i := dayLength; i < len(a); i++ {
		switch c := a[i]; {
		case isDigit(c) && isDigit(b[i]):
		case c != b[i]:
			return false
		case i > dayLength && c != ':' && c != '.':
			return (c == 'Z' || c == '+' || c == '-') && bytes.Equal(a[i:], b[i:])
		}
	}
	return true
}

// offsetOf returns the end of a date's text from where its offset starts, which is nothing if it has none.
func offsetOf(text []byte) []byte {
	for i := dayLength; i < len(text); i++ {
		if c := text[i]; c == 'Z' || c == '+' || c == '-' || c == 'U' {
			return text[i:]
		}
	}
	return nil
}
