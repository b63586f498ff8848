package loader_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/loader/loader"
	"github.com/loader/loader/config"
)

// tempDatabase returns the path for a new SQLite file, and a function that removes it.
func tempDatabase() (path string, remove func()) {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	return filepath.Join(folder, "shop.db"), func() { _ = os.RemoveAll(folder) }
}

func ExampleFromReader() {
	prices := loader.FromReader("prices.csv", strings.NewReader("sku,price\nKT-100,39.90\nPN-120,24.50\n"))
	if err := loader.Read("examples/shop.csv").Join(prices, "sku").Print(ctx, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// sku,stock,price
	// KT-100,4,39.90
	// PN-120,1,24.50
}

func ExamplePipeline_MapFunc() {
	addFamily := func(row loader.Row) error {
		family, _, _ := strings.Cut(row.Get("sku"), "-")
		if family == "MG" {
			return errors.New("mugs are no longer sold")
		}
		row.Set("family", strings.ToLower(family))
		return nil
	}
	fmt.Println(loader.Read("examples/shop.csv").MapFunc(addFamily).Print(ctx, os.Stdout))
	// Output:
	// sku,stock,family
	// KT-100,4,kt
	// PN-120,1,pn
	// rejected 1 of the rows, starting with examples/shop.csv:3: mugs are no longer sold
}

func ExampleUndo() {
	database, remove := tempDatabase()
	defer remove()

	target := config.Target{Table: "stock"}
	if _, err := loader.Read("examples/shop.csv").Load(ctx, database, target); err != nil {
		log.Fatal(err)
	}
	mistake, err := loader.Read("examples/shop.csv").Map("stock", "0").Load(ctx, database, target)
	if err != nil {
		log.Fatal(err)
	}

	undone, err := loader.Undo(ctx, database, mistake.Run, loader.UndoOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("run", undone.Run, "restored", undone.Updated, "rows")
	// Output: run 3 restored 3 rows
}

func ExampleRejects() {
	database, remove := tempDatabase()
	defer remove()

	feed := loader.FromReader("stock.csv", strings.NewReader("sku,stock\nKT-100,4\nMG-010,many\nPN-120,1\n"))
	result, err := feed.Filter("stock > 0").Load(ctx, database, config.Target{})
	if _, onlyRejected := errors.AsType[*loader.RejectedError](err); err != nil && !onlyRejected {
		log.Fatal(err)
	}

	for reject, err := range loader.Rejects(ctx, database, result.Run) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s:%d: %s\n%s\n", reject.File, reject.Line, reject.Reason, reject.Raw)
	}
	// Output:
	// stock.csv:3: filter stock > 0: column stock: "many" is not a decimal
	// MG-010,many
}

func ExampleLoadAll() {
	database, remove := tempDatabase()
	defer remove()

	brands := loader.FromReader("brands.csv", strings.NewReader("id,name\n1,Acme\n2,Birch\n"))
	products := loader.FromReader("products.csv", strings.NewReader("sku,brand,price\nKT-100,Birch,34.5\n")).
		Lookup(config.Lookup{Name: "brand_id", From: "brands.id", On: []string{"brand=name"}}).
		Select("sku", "brand_id", "price")

	result, err := loader.LoadAll(ctx, database,
		loader.Load{Rows: products},
		loader.Load{Rows: brands, Target: config.Target{Key: []string{"id"}}},
	)
	if err != nil {
		log.Fatal(err)
	}
	for _, table := range result.Tables {
		fmt.Println("run", table.Run, "inserted", table.Inserted, "into", table.Table)
	}
	// Output:
	// run 1 inserted 2 into brands
	// run 1 inserted 1 into products
}
