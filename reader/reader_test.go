package reader_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader"
)

type record struct {
	Line   int64
	Raw    string
	Fields map[string]string // as kind:text
}

type result struct {
	Rows, Rejects []record
	Failed        bool
}

func readAll(text io.Reader, options reader.Options) (got result, err error) {
	r, err := reader.New([]reader.Source{reader.FromReader("standard input", text)}, options)
	if err != nil {
		return got, err
	}
	err = r.Chunks(context.Background(), func(chunk reader.Chunk) error {
		b, err := chunk.Parse()
		if err != nil {
			return err
		}
		for _, row := range b.Rows {
			fields := map[string]string{}
			for i, name := range b.Schema.Names {
				if v := row.Value(i); v.Kind != batcher.Absent {
					fields[name] = fmt.Sprint(v.Kind, ":", v)
				}
			}
			got.Rows = append(got.Rows, record{row.Line(), string(row.Raw()), fields})
		}
		if rejects := b.TakeRejects(); rejects != nil {
			for _, row := range rejects.Rows {
				got.Rejects = append(got.Rejects, record{Line: row.Line(), Raw: string(row.Raw())})
			}
		}
		return nil
	})
	if err != nil {
		return result{Failed: true}, err
	}
	return got, nil
}

func cell(text string) string { return fmt.Sprint(batcher.Cell, ":", text) }

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func TestRandomCSVReadsBackAtAnyBatchSize(t *testing.T) {
	pieces := []string{"a", "é", " ", `"`, ",", ";", "\t", "\n", "\r\n", "\r", "'", "12"}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 3))
		delimiter, end := pieces[4+r.IntN(3)], pieces[7+r.IntN(3)]
		text, want := "id"+delimiter+"text"+delimiter+"more"+end, result{}
		for i := range 1 + r.IntN(30) {
			rec := record{Line: int64(strings.Count(lineEnds.Replace(text), "\n") + 1), Raw: fmt.Sprint("r", i), Fields: map[string]string{}}
			rec.Fields["id"] = cell(rec.Raw)
			for _, name := range []string{"text", "more"} {
				value := ""
				for range r.IntN(5) {
					value += pieces[r.IntN(len(pieces))]
				}
				if rec.Fields[name] = cell(value); strings.ContainsAny(value, delimiter+"\r\n") || strings.HasPrefix(value, `"`) || r.IntN(4) == 0 {
					value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
				}
				rec.Raw += delimiter + value
			}
			text, want.Rows = text+rec.Raw+end, append(want.Rows, rec)
		}
		got, err := readAll(iotest.HalfReader(strings.NewReader(text)), reader.Options{BatchRows: r.IntN(4), BatchBytes: 1 + r.IntN(100)})
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: %q: %v\n got %v\nwant %v", seed, text, err, got, want)
		}
	}
}

func TestZstdIsUnpackedAndMustBeWhole(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	packed := encoder.EncodeAll([]byte("a,b\n"+strings.Repeat("x,y\n", 1000)), nil)
	if got, err := readAll(bytes.NewReader(packed), reader.Options{}); len(got.Rows) != 1000 {
		t.Errorf("got %d rows and %v", len(got.Rows), err)
	}
	if _, err := readAll(bytes.NewReader(packed[:len(packed)-6]), reader.Options{}); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("got %v", err)
	}
}

// endlessRows never ends, so a reader that looks for the closing quote would not either.
type endlessRows struct{}

func (endlessRows) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat("k,v\n", len(p)/4+1)), nil
}

func TestAnUnclosedQuoteStopsAtTheRecordLimit(t *testing.T) {
	_, err := readAll(io.MultiReader(strings.NewReader("sku,v\na,b\nc,\"open\n"), endlessRows{}), reader.Options{MaxRecord: 1 << 20})
	if err == nil || !strings.Contains(err.Error(), "input:3: the record that starts here is longer than 1.0 MiB") {
		t.Fatalf("got %v", err)
	}
}

func TestCancellationEndsAReadThatIsWaiting(t *testing.T) {
	silent, writer := io.Pipe()
	defer func() { _ = writer.Close() }()
	r, _ := reader.New([]reader.Source{reader.FromReader("pipe", silent)}, reader.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if err := r.Chunks(ctx, func(reader.Chunk) error { return nil }); err == nil || !strings.Contains(err.Error(), "canceled") {
		t.Fatalf("got %v", err)
	}
}
