package reader_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/loader/loader/reader"
	"github.com/loader/loader/reader/formats"
)

func Example() {
	source := reader.FromReader("stock.csv", strings.NewReader("sku;name\nA1;bolt\nB2;nut\n"))
	r, err := reader.New([]reader.Source{source}, reader.Options{Formats: formats.All()})
	if err != nil {
		log.Fatal(err)
	}

	// The loader hands each chunk to a pool of workers. Here they are parsed as they come.
	err = r.Chunks(context.Background(), func(chunk reader.Chunk) error {
		b, err := chunk.Parse()
		if err != nil {
			return err
		}
		defer b.Release()
		for _, row := range b.Rows {
			fmt.Printf("line %d: %s is %s\n", row.Line(), b.Schema.Names[1], row.Value(1))
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}

	file := r.Files()[0]
	fmt.Printf("%s is %s with %q\n", file.Name, file.Format, file.Delimiter)
	// Output:
	// line 2: name is bolt
	// line 3: name is nut
	// stock.csv is csv with ';'
}
