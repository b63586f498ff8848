package engine_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
)

// wordCounter makes one row for each group: its word, and how many rows it has.
type wordCounter struct{ count int }

func (c *wordCounter) Combine(out *batcher.Batch, group *engine.Group, _ batcher.Row) error {
	c.count += len(group.Rows)
	if group.More {
		return nil
	}
	out.Add(0, nil, batcher.TextValue(fmt.Sprintf("%s: %d", group.Key, c.count)))
	c.count = 0
	return nil
}

func (c *wordCounter) Done() {}

// This counts words: it splits lines into rows, sorts those, and reduces each group to one row.
func Example() {
	pool := engine.NewPool(4)
	defer pool.Close()
	graph := engine.NewGraph(pool, engine.Options{Memory: 64 << 20})
	defer graph.Close()

	lines := func(_ context.Context, emit func(string) error) error {
		for _, line := range []string{"to be or", "not to be"} {
			if err := emit(line); err != nil {
				return err
			}
		}
		return nil
	}
	split := func(line string) (*batcher.Batch, error) {
		b := batcher.New(nil)
		for word := range strings.FieldsSeq(line) {
			b.Add(0, nil, batcher.TextValue(word))
		}
		return b, nil
	}
	byWord := func(*batcher.Schema) engine.KeyFunc {
		return func(dst []byte, row batcher.Row) []byte { return append(dst, row.Value(0).Data()...) }
	}
	printRows := func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			fmt.Println(row.Value(0).String())
		}
		return nil
	}

	action := engine.Read(graph, "split", lines, split).
		Sort("sort by word", byWord).
		Reduce("count", func() engine.Combiner { return new(wordCounter) }).
		Visit("print", printRows)

	for _, line := range engine.Explain(action) {
		fmt.Println(strings.TrimSpace(line))
	}
	if err := action.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 1            split
	// 2 <- 1       sort by word
	// 3 <- 2       count
	// 4 <- 3       print
	// be: 2
	// not: 1
	// or: 1
	// to: 2
}
