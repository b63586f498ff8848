package browse

import (
	"context"
	"errors"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/sink"
)

// Summary is a table or view in a list.
type Summary struct {
	Name string `json:"name"`
	View bool   `json:"view"`
	// LastRun is its latest run that committed, or 0.
	LastRun int64 `json:"last_run"`
	// Every is the length of its windows, if it holds distinct counts.
	Every string `json:"every,omitempty"`
}

// List returns the tables and views. A database that does not exist yet has none.
func List(ctx context.Context, db sink.DB) ([]Summary, error) {
	list := []Summary{}
	err := db.Read(ctx, "", func(snapshot sink.Snapshot) error {
		var err error
		list, err = summarise(ctx, snapshot)
		return err
	})
	if errors.Is(err, sink.ErrNoDatabase) {
		return []Summary{}, nil
	}
	return list, err
}

func summarise(ctx context.Context, snapshot sink.Snapshot) ([]Summary, error) {
	metadataByTable, err := catalog.AllMetadata(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	relations, err := sink.Relations(ctx, snapshot)
	if err != nil {
		return nil, err
	}

	list := []Summary{}
	for _, relation := range relations {
		summary := Summary{Name: relation.Name, View: relation.IsView}
		if metadata := metadataByTable[relation.Name]; metadata != nil {
			summary.Every = windowLength(metadata)
			summary.LastRun, err = catalog.LastCommitted(ctx, snapshot, relation.Name)
			if err != nil {
				return nil, err
			}
		}
		list = append(list, summary)
	}
	return list, nil
}

// windowLength returns "" for a table that holds no distinct counts.
func windowLength(metadata *catalog.TableMetadata) string {
	if metadata.Windows == nil {
		return ""
	}
	return metadata.Windows.Every
}
