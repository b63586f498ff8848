package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
)

func unchanged(b *batcher.Batch) (*batcher.Batch, error) { return b, nil }

func newPairs() engine.Combiner { return pairs{} }

func someItems(n int) []item { return randomItems(rand.New(rand.NewPCG(1, 1)), n, 50) }

// useWorker returns once a worker of the graph's pool has run a task.
func useWorker(ctx context.Context, g *engine.Graph) error { return read(g, someItems(1), 1).Run(ctx) }

func totalOf(g *engine.Graph, stage string) engine.Total {
	for _, total := range g.Totals() {
		if total.Stage == stage {
			return total
		}
	}
	return engine.Total{}
}

func TestCallKeepsOrderRejectsAndCounts(t *testing.T) {
	eachSetting(t, func(t *testing.T, r *rand.Rand, g *engine.Graph) {
		items := randomItems(r, 1000, 10)
		var seen []int64
		copyAndReject := func(b *batcher.Batch) (*batcher.Batch, error) {
			seen = append(seen, b.Rows[0].Line())
			out := batcher.New(nil)
			for _, row := range b.Rows {
				out.Copy(row)
				b.Reject(row.Line(), nil, row.Value(0).String())
			}
			return out, nil
		}

		got := mustCollect(t, read(g, items, 10).Call("call", copyAndReject).Map("after", unchanged))
		rejects := mustCollect(t, g.Rejects().Rows())
		if !slices.IsSorted(seen) || !slices.Equal(got, items) || !slices.Equal(rejects, items) {
			t.Error("rows are out of order or missing")
		}
		if total := totalOf(g, "call"); total.Tasks != 100 || total.RowsIn != 1000 || total.RowsOut != 1000 {
			t.Errorf("got %+v", total)
		}
	})
}

func TestCallHoldsNoWorker(t *testing.T) {
	g := newGraph(t, 1, engine.Options{})
	wait := func(b *batcher.Batch) (*batcher.Batch, error) { return b, useWorker(t.Context(), g) }
	if got := mustCollect(t, read(g, someItems(100), 5).Call("call", wait)); len(got) != 100 {
		t.Errorf("got %d rows", len(got))
	}
}

func TestCallSeesNothingAfterAnError(t *testing.T) {
	g := newGraph(t, 4, engine.Options{})
	calls := 0
	failThird := func(b *batcher.Batch) (*batcher.Batch, error) {
		calls++
		if calls == 3 {
			panic("oops")
		}
		return b, nil
	}
	got, err := collect(t.Context(), endless(g, new(atomic.Int64)).Call("call", failThird))
	if err == nil || !strings.HasPrefix(err.Error(), `stage "call" panicked: oops`) || calls != 3 || len(got) > 2 {
		t.Errorf("got %d rows and %v after %d calls", len(got), err, calls)
	}
}

// waitingPairs needs a free worker before it can combine its first group.
type waitingPairs struct {
	pairs
	wait func() error
}

func (w waitingPairs) Combine(out *batcher.Batch, left *engine.Group, right batcher.Row) error {
	if err := w.wait(); err != nil {
		return err
	}
	return w.pairs.Combine(out, left, right)
}

func TestOffPoolCombinersHoldNoWorker(t *testing.T) {
	g := newGraph(t, 1, engine.Options{BatchBytes: 1 << 10})
	newCombiner := func() engine.Combiner {
		return waitingPairs{wait: sync.OnceValue(func() error { return useWorker(t.Context(), g) })}
	}
	sorted := read(g, someItems(500), 50).Sort("sort", byKey)

	got := mustCollect(t, sorted.Reduce("off", newCombiner).OffPool())
	want := mustCollect(t, sorted.Reduce("on", newPairs))
	if !slices.Equal(got, want) {
		t.Errorf("got %d rows, which are not the %d wanted", len(got), len(want))
	}
	off := totalOf(g, "off")
	on := totalOf(g, "on")
	if off.Tasks != on.Tasks || off.RowsIn != on.RowsIn || off.RowsOut != on.RowsOut {
		t.Errorf("got %+v, want the counts of %+v", off, on)
	}
}

func TestGatherOpensItsSourcesForAnAction(t *testing.T) {
	g := newGraph(t, 2, engine.Options{})
	opened := 0
	open := func(opening context.Context) ([]engine.Source[*batcher.Batch], error) {
		opened++
		source := func(_ context.Context, emit func(*batcher.Batch) error) error {
			if err := opening.Err(); err != nil {
				return fmt.Errorf("the context ended before the action: %w", err)
			}
			b := batcher.New(nil)
			b.Add(1, nil, batcher.TextValue("no such key"))
			return emit(b)
		}
		return []engine.Source[*batcher.Batch]{source, source}, nil
	}
	left := read(g, someItems(10), 5).PartitionBy("partition", hashedKey)
	joined := left.Join("join", engine.Gather(g, "gather", open), hashedKey, newPairs)

	engine.Explain(joined.Drain())
	if opened != 0 {
		t.Fatal("the sources were opened before an action ran")
	}
	if got := mustCollect(t, joined); len(got) != 12 || opened != 1 {
		t.Errorf("got %d rows after opening %d times", len(got), opened)
	}
}

func TestGatherReportsWhyItCannotOpen(t *testing.T) {
	broken := errors.New("broken")
	open := func(context.Context) ([]engine.Source[*batcher.Batch], error) { return nil, broken }
	stream := engine.Gather(newGraph(t, 1, engine.Options{}), "gather", open).Map("map", unchanged)
	if err := stream.Run(t.Context()); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestExplainListsEachStageOnce(t *testing.T) {
	g := newGraph(t, 1, engine.Options{})
	left := read(g, nil, 1).PartitionBy("partition", hashedKey)
	encoded := left.Join("join", read(g, nil, 1), hashedKey, newPairs).Map("encode", unchanged)
	keys := g.Collect("sort keys", byKey)
	keys.FilledBy(encoded)
	write := encoded.Visit("write", func(*batcher.Batch) error { return nil })

	got := engine.Explain(write, keys.Fill(), left.Rows().OffPool().Drain())
	want := []string{
		" 1            read (2)",
		" 2            read",
		" 3 <- 2       partition",
		" 4 <- 1, 3    join",
		" 5 <- 4       encode",
		" 6 <- 5       write",
		" 7 <- 5       sort keys",
		" 8 <- 3       read back",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	if totals := g.Totals(); len(totals) > 0 {
		t.Errorf("these stages ran: %v", totals)
	}
}

func mustCollect(t *testing.T, s engine.Stream) []item {
	t.Helper()
	items, err := collect(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return items
}
