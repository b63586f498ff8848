package types

import (
	"bytes"
	"errors"

	"github.com/loader/loader/batcher"
)

// A stage may find that a value cannot be had, while only a later phase knows the row's key, and so which stored row
// must stay. The value then travels on as a refusal, which holds the reason and converts to nothing.

// refusalMark starts the Bytes of a refusal.
const refusalMark = "\x00refused\x00"

// Refusal returns a value that stands for one which cannot be had.
func Refusal(reason string) batcher.Value {
	return batcher.DataValue(batcher.Bytes, []byte(refusalMark+reason))
}

// IsRefusal reports whether Refusal made a value.
func IsRefusal(v batcher.Value) bool {
	return v.Kind == batcher.Bytes && bytes.HasPrefix(v.Data(), []byte(refusalMark))
}

// Reason returns the reason of a refusal.
func Reason(refusal batcher.Value) error {
	return errors.New(string(refusal.Data()[len(refusalMark):]))
}

// RefusalAt returns the reason of the first refusal at some positions of a row, or nil. A stage that drops columns
// asks this, so that a refusal is not dropped with them.
func RefusalAt(row batcher.Row, positions []int) error {
	for _, position := range positions {
		if v := row.Value(position); IsRefusal(v) {
			return Reason(v)
		}
	}
	return nil
}
