package types

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/loader/loader/batcher"
)

// ConvertTime returns a moment as a column holds it. A column that has no zones gets it in UTC, spelt as SQL's
// CURRENT_TIMESTAMP is, and an integer gets the seconds since 1970.
func (c *Converter) ConvertTime(at time.Time) (batcher.Value, error) {
	at = at.UTC().Truncate(max(time.Duration(c.Column.Tick)*time.Microsecond, time.Millisecond))
	var text string
	switch c.Column.Type {
	case batcher.TypeTimestampTZ:
		text = at.Format(time.RFC3339Nano)
	case batcher.TypeTimestamp, batcher.TypeText:
		text = at.Format("2006-01-02 15:04:05.000")
	case batcher.TypeDate:
		text = at.Format(time.DateOnly)
	case batcher.TypeInteger:
		text = strconv.FormatInt(at.Unix(), 10)
	default:
		return batcher.Value{}, fmt.Errorf("a column of type %s cannot hold a time", cmp.Or(c.Column.Native, "none"))
	}
	return c.Convert(batcher.TextValue(text), new([]byte))
}
