package catalog

import (
	"context"
	"errors"

	"github.com/loader/loader/sink"
)

// Object is an arrival in a bucket.
type Object struct {
	ID, Job, Table string
	Stored         []byte
}

// AddObjects puts those that are new at the end of the line.
func AddObjects(ctx context.Context, db sink.DB, objects []Object) error {
	return Amend(ctx, db, "_loader_objects", func(tx sink.Tx) (err error) {
		for i := 0; i < len(objects) && err == nil; i++ {
			o := objects[i]
			_, err = sink.Named(ctx, tx, "add object", text(o.ID), text(o.Job), text(o.Table), text(string(o.Stored)))
		}
		return err
	})
}

// objectsVersion is the first version of the records that has objects.
const objectsVersion = 2

// WaitingObjects returns the line.
func WaitingObjects(ctx context.Context, db sink.DB) (objects []Object, err error) {
	err = db.Read(ctx, "", func(s sink.Snapshot) error {
		if version, err := sink.Version(ctx, s); version < objectsVersion {
			return err
		}
		rows, err := sink.Named(ctx, s, "waiting objects")
		for _, row := range rows {
			objects = append(objects, Object{row.Value(0).String(), row.Value(1).String(), row.Value(2).String(), row.Value(3).Data()})
		}
		return err
	})
	if errors.Is(err, sink.ErrNoDatabase) {
		err = nil
	}
	return objects, err
}

// ObjectWaits reports whether an object is in the line.
func ObjectWaits(ctx context.Context, q sink.Querier, id string) (bool, error) {
	rows, err := sink.Named(ctx, q, "is waiting", text(id))
	return len(rows) > 0, err
}

// FileObject takes an object out of the line. Its record stays, so that an old listing cannot put it back.
func FileObject(ctx context.Context, db sink.DB, id string) error {
	return Amend(ctx, db, "", func(tx sink.Tx) error {
		_, err := sink.Named(ctx, tx, "file object", text(id))
		return err
	})
}
