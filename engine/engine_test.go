package engine_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/zeebo/xxh3"
	"go.uber.org/goleak"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newGraph(t *testing.T, workers int, options engine.Options) *engine.Graph {
	pool := engine.NewPool(workers)
	g := engine.NewGraph(pool, options)
	t.Cleanup(func() {
		g.Close()
		pool.Close()
	})
	return g
}

type item struct {
	line int64
	key  string
}

func randomItems(r *rand.Rand, n, keys int) []item {
	items := make([]item, n)
	for i := range items {
		// Keys share long starts, are starts of each other, and one is very common.
		k := r.IntN(keys) * min(r.IntN(4), 1)
		key := strings.Repeat("p", k%3*40) + fmt.Sprint(k) + strings.Repeat("\x00", k%2)
		items[i] = item{line: int64(i + 1), key: key}
	}
	return items
}

func read(g *engine.Graph, items []item, size int) engine.Stream {
	chunks := func(_ context.Context, emit func([]item) error) error {
		for some := range slices.Chunk(items, size) {
			if err := emit(some); err != nil {
				return err
			}
		}
		return nil
	}
	return engine.Read(g, "read", chunks, func(some []item) (*batcher.Batch, error) {
		b := batcher.New(nil)
		for _, it := range some {
			b.Add(it.line, nil, batcher.TextValue(it.key))
		}
		return b, nil
	})
}

func collect(ctx context.Context, s engine.Stream) ([]item, error) {
	var items []item
	err := s.Each(ctx, "collect", func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			items = append(items, item{line: row.Line(), key: row.Value(0).String()})
		}
		return nil
	})
	return items, err
}

func byKey(*batcher.Schema) engine.KeyFunc {
	return func(dst []byte, row batcher.Row) []byte { return append(dst, row.Value(0).Data()...) }
}

func hashedKey(*batcher.Schema) engine.HashFunc {
	return func(dst []byte, row batcher.Row) ([]byte, uint64) {
		return append(dst, row.Value(0).Data()...), xxh3.Hash(row.Value(0).Data())
	}
}

// eachSetting runs a test under seeded settings that spill in one pass, in several, or not at all.
func eachSetting(t *testing.T, test func(t *testing.T, r *rand.Rand, g *engine.Graph)) {
	for seed := range uint64(24) {
		r := rand.New(rand.NewPCG(seed, 1))
		workers := []int{1, 2, 8}[seed%3]
		options := engine.Options{
			Memory:     []int{16 << 10, 200 << 10, 0}[seed/3%3],
			TempDir:    t.TempDir(),
			BatchBytes: 1 << (8 + r.IntN(8)),
			MaxBatches: r.IntN(5),
			FanIn:      r.IntN(5),
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			test(t, r, newGraph(t, workers, options))
			if left, _ := os.ReadDir(options.TempDir); len(left) > 0 {
				t.Errorf("left %v in the temporary folder", left)
			}
		})
	}
}

func TestFilterAndSortMatchAStableSort(t *testing.T) {
	eachSetting(t, func(t *testing.T, r *rand.Rand, g *engine.Graph) {
		items := randomItems(r, r.IntN(6000), 1+r.IntN(3000))
		keep := func(row batcher.Row) bool { return row.Line()%5 != 0 }
		kept := read(g, items, 1+r.IntN(200)).Filter("filter", keep)
		got, err := collect(t.Context(), kept.Sort("sort", byKey).Rows())

		want := slices.DeleteFunc(slices.Clone(items), func(it item) bool { return it.line%5 == 0 })
		slices.SortStableFunc(want, func(a, b item) int { return strings.Compare(a.key, b.key) })
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %d rows and %v, which are not the %d wanted", len(got), err, len(want))
		}
	})
}

// pairs gives a row for each pair, whose line is made of both of theirs. A missing side counts as 0.
type pairs struct{}

func (pairs) Combine(out *batcher.Batch, left *engine.Group, right batcher.Row) error {
	var rightLine int64
	if right != nil {
		rightLine = right.Line()
	}
	if len(left.Rows) == 0 {
		out.Add(rightLine, nil, right.Value(0))
	}
	for _, row := range left.Rows {
		out.Add(row.Line()<<32|rightLine, nil, row.Value(0))
	}
	return nil
}

func (pairs) Done() {}

func TestJoinMatchesNestedLoops(t *testing.T) {
	eachSetting(t, func(t *testing.T, r *rand.Rand, g *engine.Graph) {
		left := randomItems(r, r.IntN(6000), 300)
		right := randomItems(r, r.IntN(60), 600)
		partitioned := read(g, left, 100).PartitionBy("partition", hashedKey)
		joined := partitioned.Join("join", read(g, right, 7), hashedKey, newPairs)
		got, err := collect(t.Context(), joined)

		var want []item
		matched := map[int64]bool{}
		for _, l := range left {
			before := len(want)
			for _, r := range right {
				if l.key == r.key {
					want = append(want, item{line: l.line<<32 | r.line, key: l.key})
					matched[r.line] = true
				}
			}
			if len(want) == before {
				want = append(want, item{line: l.line << 32, key: l.key})
			}
		}
		want = append(want, slices.DeleteFunc(right, func(it item) bool { return matched[it.line] })...)
		for _, items := range [][]item{got, want} {
			slices.SortFunc(items, func(a, b item) int { return int(a.line - b.line) })
		}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %d rows and %v, which are not the %d wanted", len(got), err, len(want))
		}
	})
}

func TestOrderedStagesAndRejectsKeepLineOrder(t *testing.T) {
	eachSetting(t, func(t *testing.T, r *rand.Rand, g *engine.Graph) {
		items := randomItems(r, 2000, 10)
		var seen []int64
		reject := func(b *batcher.Batch) (*batcher.Batch, error) {
			for _, row := range b.Rows {
				b.Reject(row.Line(), nil, row.Value(0).String())
			}
			return b, nil
		}
		watch := func(b *batcher.Batch) (*batcher.Batch, error) {
			seen = append(seen, b.Rows[0].Line())
			return b, nil
		}

		got := mustCollect(t, read(g, items, 1+r.IntN(20)).Map("reject", reject).InOrder("watch", watch))
		rejects := mustCollect(t, g.Rejects().Rows())
		if !slices.IsSorted(seen) || !slices.Equal(got, items) || !slices.Equal(rejects, items) {
			t.Fatal("rows are out of order or missing")
		}
	})
}

// endless counts the batches that it has made.
func endless(g *engine.Graph, made *atomic.Int64) engine.Stream {
	numbers := func(_ context.Context, emit func(int64) error) error {
		for {
			if err := emit(made.Add(1)); err != nil {
				return err
			}
		}
	}
	return engine.Read(g, "count", numbers, func(n int64) (*batcher.Batch, error) {
		b := batcher.New(nil)
		b.Add(n, nil, batcher.DataValue(batcher.Text, binary.BigEndian.AppendUint64(nil, uint64(n))))
		return b, nil
	})
}

func TestNothingRunsBeforeAnActionOrFarAheadOfIt(t *testing.T) {
	var made atomic.Int64
	stream := endless(newGraph(t, 4, engine.Options{MaxBatches: 3}), &made)
	stream.Sort("unused", byKey).Rows()
	if made.Load() != 0 {
		t.Fatal("the source ran before an action")
	}
	enough := errors.New("enough")
	err := stream.Each(t.Context(), "visit", func(b *batcher.Batch) error {
		line := b.Rows[0].Line()
		if ahead := made.Load() - line; ahead > 3 {
			return fmt.Errorf("the source is %d batches ahead", ahead)
		}
		if line == 500 {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) {
		t.Fatal(err)
	}
}

func TestWhateverEndsAStageStopsTheGraph(t *testing.T) {
	tests := map[string]struct {
		end  func(cancel context.CancelCauseFunc) error
		want string
	}{
		"error": {
			end:  func(context.CancelCauseFunc) error { return errors.New("broken") },
			want: "broken",
		},
		"panic": {
			end:  func(context.CancelCauseFunc) error { panic("oops") },
			want: `stage "risky" panicked: oops`,
		},
		"cancellation": {
			end: func(cancel context.CancelCauseFunc) error {
				cancel(errors.New("stopped"))
				return nil
			},
			want: "stopped",
		},
	}
	for name, test := range tests {
		for _, workers := range []int{1, 4} {
			ctx, cancel := context.WithCancelCause(t.Context())
			g := newGraph(t, workers, engine.Options{Memory: 16 << 10, TempDir: t.TempDir()})
			risky := endless(g, new(atomic.Int64)).Map("risky", func(b *batcher.Batch) (*batcher.Batch, error) {
				if b.Rows[0].Line() == 900 {
					return b, test.end(cancel)
				}
				return b, nil
			})

			_, err := collect(ctx, risky.Sort("sort", byKey).Rows())
			cancel(nil)
			if err == nil || !strings.HasPrefix(err.Error(), test.want) {
				t.Errorf("%s with %d workers: got %v, want %s", name, workers, err, test.want)
			}
		}
	}
}

func TestTheErrorReportedIsTheFirstInTheInput(t *testing.T) {
	laterFailed := make(chan struct{})
	fail := func(b *batcher.Batch) (*batcher.Batch, error) {
		switch b.Rows[0].Line() {
		case 1:
			<-laterFailed
		case 2:
			close(laterFailed)
		}
		return nil, fmt.Errorf("line %d", b.Rows[0].Line())
	}
	g := newGraph(t, 4, engine.Options{})
	_, err := collect(t.Context(), endless(g, new(atomic.Int64)).Map("fail", fail))
	if err == nil || err.Error() != "line 1" {
		t.Fatalf("got %v", err)
	}
}

func TestASpillThatFailsNamesTheRemedy(t *testing.T) {
	g := newGraph(t, 2, engine.Options{Memory: 16 << 10, TempDir: "/no/such/folder"})
	err := endless(g, new(atomic.Int64)).Sort("sort", byKey).Wait(t.Context())
	if err == nil || !strings.Contains(err.Error(), "/no/such/folder") || !strings.Contains(err.Error(), "--temp-dir") {
		t.Fatalf("got %v", err)
	}
}

func TestManyGraphsShareOneWorker(t *testing.T) {
	folder := t.TempDir()
	pool := engine.NewPool(1)
	defer pool.Close()
	var graphs sync.WaitGroup
	for seed := range uint64(100) {
		graphs.Go(func() {
			g := engine.NewGraph(pool, engine.Options{Memory: 16 << 10, TempDir: folder})
			defer g.Close()
			items := randomItems(rand.New(rand.NewPCG(seed, 2)), 300, 50)
			got, err := collect(t.Context(), read(g, items, 10).PartitionBy("partition", hashedKey).Rows())
			if err != nil || len(got) != len(items) {
				t.Errorf("graph %d: got %d rows and %v", seed, len(got), err)
			}
		})
	}
	graphs.Wait()
}
