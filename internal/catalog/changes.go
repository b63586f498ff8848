package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// Change is what a run did to one row. Its images have a value for each of the run's Undo.Columns.
type Change struct {
	Position int64 // in the order of writing
	Op       sink.Op
	Line     int64
	// Old is a deleted row, or the values that an update replaced, with the rest Absent.
	Old []batcher.Value
	// New is the row after an insert or an update. With a Digest, it has only its keys and the values that changed.
	New []batcher.Value
	// Digest, if an update has one, is the fingerprint of the whole new row.
	Digest []byte
}

// changeFilter picks some of a run's changes.
type changeFilter struct {
	// after is a position.
	after int64
	// op is 0 for every kind.
	op sink.Op
}

// keyValues are what some of a run's columns hold in one row.
type keyValues struct {
	positions []int
	values    []batcher.Value
	// types are those of the columns now, which may have been widened since the run.
	types []batcher.Type
}

// changeStore is one of the two forms in which runs have stored their changes.
// It visits changes in order, and each is valid only during the call.
type changeStore interface {
	each(ctx context.Context, q sink.Querier, filter changeFilter, visit func(Change) error) error
	// near visits at least the changes to the rows that have a key.
	near(ctx context.Context, q sink.Querier, key keyValues, visit func(Change) error) error
	// expiry names the statement that drops a run's changes.
	expiry() string
}

func (r *Run) changeStore() changeStore {
	if r.Undo.InBlocks {
		return blockStore{run: r}
	}
	return rowStore{run: r}
}

func (r *Run) errDamaged(position int64) error {
	return fmt.Errorf("change %d of run %d is damaged", position, r.Number)
}

// EachChange visits a run's changes, in order. Each is valid only during the call.
func (r *Run) EachChange(ctx context.Context, q sink.Querier, visit func(Change) error) error {
	return r.changeStore().each(ctx, q, changeFilter{}, visit)
}

// EachDelete is EachChange for the deletes alone.
func (r *Run) EachDelete(ctx context.Context, q sink.Querier, visit func(Change) error) error {
	return r.changeStore().each(ctx, q, changeFilter{op: sink.Delete}, visit)
}

// firstChanges visits up to limit changes.
func (r *Run) firstChanges(
	ctx context.Context, q sink.Querier, filter changeFilter, limit int, visit func(Change),
) error {
	if limit <= 0 {
		return nil
	}
	err := r.changeStore().each(ctx, q, filter, func(c Change) error {
		visit(c)
		limit--
		if limit == 0 {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// EachChangeTo visits the run's changes to the rows that have these values in these columns.
func (r *Run) EachChangeTo(
	ctx context.Context, q sink.Querier, columns []batcher.Column, values []batcher.Value, visit func(Change) error,
) error {
	key := keyValues{values: values}
	for _, c := range columns {
		position := slices.IndexFunc(r.Undo.Columns, func(then batcher.Column) bool { return then.Name == c.Name })
		if position < 0 {
			return nil
		}
		key.positions = append(key.positions, position)
		key.types = append(key.types, c.Type)
	}

	var text, wanted []byte
	return r.changeStore().near(ctx, q, key, func(c Change) error {
		for i, position := range key.positions {
			text = c.row()[position].AppendText(text[:0])
			wanted = values[i].AppendText(wanted[:0])
			if string(text) != string(wanted) {
				return nil
			}
		}
		return visit(c)
	})
}

// row returns the image that has the row's key.
func (c *Change) row() []batcher.Value {
	if c.Op == sink.Delete {
		return c.Old
	}
	return c.New
}
