package loader_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/loader/loader"
	"github.com/loader/loader/config"
)

var ctx = context.Background()

func Example_lineCount() {
	fmt.Println(loader.Lines("examples/nightly.log").Count(ctx))
	// Output: 4 <nil>
}

func Example_cat() {
	if err := loader.Lines("examples/nightly.log").Print(ctx, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 06:00 INFO  feed arrived
	// 06:00 ERROR price missing for BD-300
	// 06:01 INFO  8 rows read
	// 06:01 ERROR mail server is down
}

func Example_grep() {
	if err := loader.Lines("examples/nightly.log").Filter(`line contains "ERROR"`).Print(ctx, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 06:00 ERROR price missing for BD-300
	// 06:01 ERROR mail server is down
}

func Example_grepCount() {
	fmt.Println(loader.Lines("examples/nightly.log").Filter(`line matches "^06:01"`).Count(ctx))
	// Output: 2 <nil>
}

func Example_sumJoin() {
	shop := loader.Read("examples/shop.csv").PartitionBy(4, "sku")
	depot := loader.Read("examples/depot.csv").PartitionBy(4, "sku")
	err := shop.Join(depot, "sku").Map("total", "stock + stock_2").Sort("sku").Print(ctx, os.Stdout)
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// sku,stock,stock_2,total
	// KT-100,4,8,12
	// PN-120,1,8,9
}

func ExamplePipeline_Func() {
	family := func(args ...string) (string, error) {
		prefix, _, _ := strings.Cut(args[0], "-")
		return prefix, nil
	}
	err := loader.Read("examples/shop.csv").Func("family", family).Filter(`family(sku) == "KT"`).Print(ctx, os.Stdout)
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// sku,stock
	// KT-100,4
}

func ExamplePipeline_LeftJoin() {
	depot := loader.Read("examples/depot.csv").Rename("stock", "spare")
	err := loader.Read("examples/shop.csv").Tune(config.Tuning{Workers: 1, Memory: 64 << 20}).LeftJoin(depot, "sku").Print(ctx, os.Stdout)
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// sku,stock,spare
	// KT-100,4,8
	// MG-010,20,
	// PN-120,1,8
}

func ExamplePipeline_Load() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()

	result, err := loader.Read("examples/catalogue-next.csv").
		Filter("stock > 10").
		Map("stock_value", "price * stock").
		Load(ctx, filepath.Join(folder, "shop.db"), config.Target{Table: "in_stock"})
	fmt.Println(result.Inserted, "inserted,", result.Filtered, "filtered")
	if rejected, ok := errors.AsType[*loader.RejectedError](err); ok {
		fmt.Println(rejected)
	}
	// Output:
	// 5 inserted, 2 filtered
	// rejected 1 of the rows, starting with examples/catalogue-next.csv:9: map stock_value = price * stock: column price: "on request" is not a decimal
}

func ExampleErrRefused() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()

	feed, database := loader.Read("examples/catalogue.csv"), filepath.Join(folder, "shop.db")
	if _, err := feed.Load(ctx, database, config.Target{}); err != nil {
		log.Fatal(err)
	}
	for _, limit := range []config.Limit{config.Percent(10), config.Rows(8)} {
		_, err = feed.Filter("price > 30").Load(ctx, database, config.Target{Mode: config.Sync, MaxDeletes: limit})
		fmt.Println(limit, errors.Is(err, loader.ErrRefused))
	}
	// Output:
	// 10% true
	// 8 false
}
