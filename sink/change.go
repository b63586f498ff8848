package sink

import "github.com/loader/loader/batcher"

// Op is a kind of change. Its number is stored in undo data and must not change.
type Op int64

// The kinds of change.
const (
	Insert Op = iota + 1
	Update
	Delete
)

// Change is what is to happen to one row.
type Change struct {
	Op Op
	// Values has the new values, at their columns' positions. Where one is Absent, an insert takes the column's
	// default and an update leaves the column alone. A delete does not use it.
	Values batcher.Row
	// Locator has the present values of the definition's Locator. An insert does not use it, and nor does an update
	// that has a Version.
	Locator batcher.Row
	// Version, if an update has one, is what a read with Versions gave for the row. The update then happens only if
	// nobody has written the row since. In one Write, every update has a version or none does.
	Version batcher.Value
}

// WriteOptions varies a Write.
type WriteOptions struct {
	// ReadBack asks for each inserted or updated row as it is stored, after defaults and triggers.
	ReadBack bool
	// Trial takes the changes back afterwards.
	Trial bool
}

// Outcome is what became of one change.
type Outcome struct {
	// Refusal says why the database would not take the change, or is "".
	Refusal string
	// LacksParent is set if the refusal is that of a foreign key, which a row that is written later may satisfy.
	LacksParent bool
	// Overtaken is set if the change was not made, because the row is no longer at the change's Version.
	Overtaken bool
	// Diverted is set if a trigger or a rule stored an inserted row where this table does not show it.
	Diverted bool
	// Stored has every column of the row, if ReadBack was set and it was not Diverted.
	// It is valid until the next Write.
	Stored batcher.Row
}
