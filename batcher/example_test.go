package batcher_test

import (
	"fmt"

	"github.com/loader/loader/batcher"
)

func Example() {
	b := batcher.New(&batcher.Schema{Names: []string{"sku", "stock"}})
	defer b.Release()

	b.Add(2, []byte("A1,40"), batcher.TextValue("A1"), batcher.IntegerValue(40))

	// A parser points at parts of the source text.
	b.Begin(3, []byte("B2,7"), 2)
	b.Span(0, batcher.Cell, 0, 2)
	b.Span(1, batcher.Cell, 3, 4)
	b.End()

	b.Reject(4, []byte("C3"), "has no stock")

	for _, row := range b.Rows {
		fmt.Printf("line %d: %s has %s\n", row.Line(), row.Value(0), row.Value(1))
	}
	fmt.Println(b.Rejected(), "rejected")
	// Output:
	// line 2: A1 has 40
	// line 3: B2 has 7
	// 1 rejected
}
