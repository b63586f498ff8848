package cut

// JSON cuts the elements of one JSON array, or values that follow each other
// and may span lines. It only matches brackets; the parser checks the rest.
type JSON struct {
	limit int
	line  int64
	state arrayState
}

type arrayState int

const (
	noArray arrayState = iota
	beforeArray
	firstElement
	nextElement
	afterElement
	afterArray
)

// NewJSON returns a cutter for values of at most limit bytes, starting on the given line.
func NewJSON(array bool, limit int, line int64) *JSON {
	if array {
		return &JSON{limit, line, beforeArray}
	}
	return &JSON{limit, line, noArray}
}

// Line implements Cutter.
func (j *JSON) Line() int64 { return j.line }

// Cut implements Cutter.
func (j *JSON) Cut(spans []Span, buf []byte, atEOF bool) ([]Span, int, error) {
	at := 0
	for at < len(buf) {
		c := buf[at]
		switch {
		case c == '\r' && at+1 == len(buf) && !atEOF:
			return spans, at, nil
		case c == '\r' || c == '\n':
			j.line++
			at += LineEnd(buf[at:])
			continue
		case c == ' ' || c == '\t':
		case j.state == beforeArray && c == '[':
			j.state = firstElement
		case j.state == afterElement && c == ',':
			j.state = nextElement
		case c == ']' && j.state >= firstElement && j.state <= afterElement:
			j.state = afterArray
		case j.state == afterArray:
			return spans, at, Error("there is more text after the JSON array")
		case j.state == afterElement:
			return spans, at, Error("expected , or ] after an element of the JSON array")
		case c == ',' || c == ']' || c == '}' || j.state == beforeArray:
			return spans, at, Error("unexpected " + string(c) + " between JSON records")
		default:
			length, lines, whole := ValueLength(buf[at:])
			if length > j.limit {
				return spans, at, ErrTooLong
			}
			if !whole && !atEOF {
				return spans, at, nil
			}
			if !whole {
				return spans, at, errCutShort
			}
			spans = append(spans, Span{Start: at, End: at + length, Line: j.line})
			if j.state != noArray {
				j.state = afterElement
			}
			j.line += lines
			at += length
			continue
		}
		at++
	}
	if atEOF && j.state != noArray && j.state != afterArray {
		return spans, at, errCutShort
	}
	return spans, at, nil
}

const errCutShort Error = "the JSON ends before its brackets close: the file is cut short"

// ValueLength returns the length of the JSON value at the start of buf, the
// line ends in it, and whether it ends within buf.
func ValueLength(buf []byte) (length int, lines int64, whole bool) {
	depth, inString := 0, false
	for at := 0; at < len(buf); at++ {
		c := buf[at]
		if !structural[c] {
			continue
		}
		switch {
		case depth == 0 && !inString && at > 0:
			return at, lines, true // the end of a number or a word
		case c == '\n' && at > 0 && buf[at-1] == '\r':
		case c == '\n' || c == '\r':
			lines++
		case c == '\\' && at+1 < len(buf) && (buf[at+1] == '"' || buf[at+1] == '\\'):
			at++
		case c == '"':
			if inString = !inString; !inString && depth == 0 {
				return at + 1, lines, true
			}
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return at + 1, lines, true
			}
		}
	}
	return len(buf), lines, false
}

var structural = [256]bool{'"': true, '\\': true, '{': true, '}': true, '[': true, ']': true, ',': true, '\n': true, '\r': true}
