package sink_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/connect"
)

// A change that the database refuses is reported, and the others still commit.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	db, err := connect.Open(filepath.Join(dir, "shop.db"), sink.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	if err := addStock(context.Background(), db); err != nil {
		log.Fatal(err)
	}
	// Output:
	// stored: bolt 12
	// refused: CHECK constraint failed: amount >= 0
	// stored: washer 1
}

func addStock(ctx context.Context, db sink.DB) error {
	tx, err := db.Begin(ctx, sink.TxOptions{Lock: []string{"stock"}})
	if err != nil {
		return err
	}
	defer tx.Close()

	const create = "CREATE TABLE stock (item TEXT PRIMARY KEY, amount INTEGER DEFAULT 1 CHECK (amount >= 0))"
	if err := tx.Query(ctx, create, nil, nil); err != nil {
		return err
	}
	table, err := tx.Open(ctx, "stock")
	if err != nil {
		return err
	}
	definition, err := table.Describe(ctx)
	if err != nil {
		return err
	}

	rows := batcher.New(nil)
	rows.Add(1, nil, batcher.TextValue("bolt"), batcher.IntegerValue(12))
	rows.Add(2, nil, batcher.TextValue("nut"), batcher.IntegerValue(-3))
	rows.Add(3, nil, batcher.TextValue("washer"))
	var changes []sink.Change
	for _, row := range rows.Rows {
		changes = append(changes, sink.Change{Op: sink.Insert, Values: row})
	}

	outcomes, err := table.Write(ctx, definition, changes, sink.WriteOptions{ReadBack: true})
	if err != nil {
		return err
	}
	for _, outcome := range outcomes {
		if outcome.Refusal != "" {
			fmt.Println("refused:", outcome.Refusal)
		} else {
			fmt.Println("stored:", outcome.Stored.Value(0), outcome.Stored.Value(1))
		}
	}
	return tx.Commit(ctx)
}
