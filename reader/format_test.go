package reader_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/reader/formats"
)

// ledger is a made-up binary format with one typed column. Like Parquet, it has to be read from its end: after the
// magic come amounts of 8 bytes each, and last their number.
type ledger struct{}

const ledgerMagic = "LEDGER\x00\x01"

func writeLedger(amounts ...int64) []byte {
	data := []byte(ledgerMagic)
	for _, amount := range amounts {
		data = binary.BigEndian.AppendUint64(data, uint64(amount))
	}
	return binary.BigEndian.AppendUint64(data, uint64(len(amounts)))
}

func (ledger) Name() string { return "ledger" }

func (ledger) Recognise(sample reader.Sample) bool {
	return bytes.HasPrefix(sample.Start, []byte(ledgerMagic))
}

func (ledger) Open(ctx context.Context, in *reader.Input) (reader.Decoder, error) {
	data, err := in.RandomAccess(ctx)
	if err != nil {
		return nil, err
	}
	var trailer [8]byte
	if _, err := data.ReadAt(trailer[:], data.Size()-8); err != nil {
		return nil, err
	}
	in.File.FixedColumns = true
	return &ledgerDecoder{in: in, data: data, count: int64(binary.BigEndian.Uint64(trailer[:]))}, nil
}

type ledgerDecoder struct {
	in    *reader.Input
	data  io.ReaderAt
	count int64
}

func (d *ledgerDecoder) Next() (reader.Chunk, error) {
	file := d.in.File
	rows := min(d.count-file.Lines, int64(d.in.Options.BatchRows))
	if rows == 0 {
		return nil, io.EOF
	}
	chunk := amounts{file: d.in.Index, firstLine: file.Offset + file.Lines + 1, data: make([]byte, 8*rows)}
	if _, err := d.data.ReadAt(chunk.data, int64(len(ledgerMagic))+8*file.Lines); err != nil {
		return nil, fmt.Errorf("reading amounts: %w", err)
	}
	file.Lines += rows
	return chunk, nil
}

// amounts is a chunk of integers of 8 bytes each.
type amounts struct {
	file      int
	firstLine int64
	data      []byte
}

func (c amounts) Parse() (*batcher.Batch, error) {
	b := batcher.New(&batcher.Schema{
		Names: []string{"amount"},
		Types: []batcher.Type{batcher.TypeInteger},
		Since: []int64{c.firstLine},
		File:  c.file,
	})
	for field := range slices.Chunk(c.data, 8) {
		amount := int64(binary.BigEndian.Uint64(field))
		b.Add(c.firstLine+int64(b.Len()), nil, batcher.IntegerValue(amount))
	}
	return b, nil
}

// describeRows lists the place, type and first value of each row.
func describeRows(t *testing.T, r *reader.Reader) string {
	t.Helper()
	batches, err := parseAll(r)
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, b := range batches {
		for _, row := range b.Rows {
			name, line := r.Files()[b.Schema.File].Locate(row.Line())
			rows = append(rows, fmt.Sprintf("%s:%d %s(%s)", filepath.Base(name), line, b.Schema.TypeOf(0), row.Value(0)))
		}
	}
	return strings.Join(rows, ", ")
}

func withLedger(options reader.Options) reader.Options {
	options.Formats = append(formats.All(), ledger{})
	return options
}

func writeFile(t *testing.T, data []byte) reader.Source {
	t.Helper()
	path := filepath.Join(t.TempDir(), "book")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return reader.FromPath(path)
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // A buffer cannot fail.
	_ = w.Close()
	return packed.Bytes()
}

func TestABinaryFormatHasRandomAccessToAnySource(t *testing.T) {
	data := writeLedger(5, -7, 1<<40)
	tempDir := t.TempDir()
	cases := []struct {
		name    string
		source  reader.Source
		tempDir string
	}{
		{"a file needs no copy", writeFile(t, data), filepath.Join(tempDir, "missing")},
		{"a packed file", writeFile(t, gzipped(data)), tempDir},
		{"a stream", reader.FromReader("book", bytes.NewReader(data)), tempDir},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			// Skip applies only to text.
			options := reader.Options{TempDir: c.tempDir, BatchRows: 2, Skip: new(1), Digest: true}
			r := mustNew(t, withLedger(options), c.source)
			const want = "book:1 integer(5), book:2 integer(-7), book:3 integer(1099511627776)"
			if got := describeRows(t, r); got != want {
				t.Errorf("got %s", got)
			}

			if file := r.Files()[0]; file.Format != "ledger" || file.Digest != xxh3.Hash128(data).Bytes() {
				t.Errorf("got the format %q and the digest %x", file.Format, file.Digest)
			}
			if read, total := r.Progress(); total >= 0 && read != total {
				t.Errorf("read %d of %d bytes", read, total)
			}
			if left, _ := os.ReadDir(tempDir); len(left) > 0 {
				t.Errorf("left %v behind", left)
			}
		})
	}
}

func TestLinesAreNumberedOnThroughSourcesOfAnyFormat(t *testing.T) {
	r := mustNew(t, withLedger(reader.Options{}),
		reader.FromReader("a.csv", strings.NewReader("amount\n1\n")),
		reader.FromReader("b", bytes.NewReader(writeLedger(2, 3))),
		reader.FromReader("c", strings.NewReader(`{"amount":4}`)),
	)
	if got := describeRows(t, r); got != "a.csv:2 (1), b:1 integer(2), b:2 integer(3), c:1 (4)" {
		t.Errorf("got %s", got)
	}
	if offset := r.Files()[2].Offset; offset != 4 {
		t.Errorf("the last file starts after line %d", offset)
	}
}

func TestAFormatsErrorsNameTheSource(t *testing.T) {
	cutShort := slices.Delete(writeLedger(1, 2, 3), 8, 32)
	cases := []struct {
		data    []byte
		tempDir string
		want    string
	}{
		{writeLedger(), "", "book: the file is empty"},
		{cutShort, "", "book: reading amounts: EOF"},
		{writeLedger(1), filepath.Join(t.TempDir(), "missing"), "book: copying it to a temporary file: no such file"},
	}
	for _, c := range cases {
		source := reader.FromReader("book", bytes.NewReader(c.data))
		_, err := parseAll(mustNew(t, withLedger(reader.Options{TempDir: c.tempDir}), source))
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

// query is a row source that is its own decoder. It gives one row a chunk, and then its ending.
type query struct {
	results []int64
	ending  error

	in     *reader.Input
	closed bool
}

func (*query) Name() string { return "query" }

func (*query) Open(context.Context) (io.ReadCloser, error) { return nil, errors.ErrUnsupported }

func (*query) Describe(file *reader.File, _ reader.Options) error {
	file.FixedColumns = true
	return nil
}

func (q *query) OpenRows(_ context.Context, in *reader.Input) (reader.Decoder, error) {
	q.in = in
	return q, nil
}

func (q *query) Next() (reader.Chunk, error) {
	file := q.in.File
	if int(file.Lines) == len(q.results) {
		return nil, q.ending
	}
	data := binary.BigEndian.AppendUint64(nil, uint64(q.results[file.Lines]))
	file.Lines++
	return amounts{file: q.in.Index, firstLine: file.Offset + file.Lines, data: data}, nil
}

func (q *query) Close() error {
	q.closed = true
	return nil
}

func TestARowSourceNeedsNoFormat(t *testing.T) {
	source := &query{results: []int64{8, 9}, ending: io.EOF}
	r := mustNew(t, reader.Options{}, source)
	if !r.Files()[0].FixedColumns {
		t.Error("the source was not asked to describe itself")
	}
	if got := describeRows(t, r); got != "query:1 integer(8), query:2 integer(9)" || !source.closed {
		t.Errorf("got %s, and closed is %v", got, source.closed)
	}
}

func TestARowSourceThatFailsHalfWayFailsTheRun(t *testing.T) {
	lost := fmt.Errorf("the connection was lost: %w", io.EOF)
	source := &query{results: []int64{8}, ending: lost}
	if _, err := parseAll(mustNew(t, reader.Options{}, source)); !errors.Is(err, lost) || !source.closed {
		t.Errorf("got %v, and closed is %v", err, source.closed)
	}
}

func TestMessagesStopComingWhenTheRunFails(t *testing.T) {
	returned := false
	endless := formats.FromMessages("topic", func(_ context.Context, emit func([]reader.Message) error) error {
		defer func() { returned = true }()
		for offset := int64(0); ; offset++ {
			if err := emit([]reader.Message{{Offset: offset, Value: []byte("{}")}}); err != nil {
				return err
			}
		}
	})
	full := errors.New("the disk is full")
	err := mustNew(t, reader.Options{}, endless).Chunks(t.Context(), func(reader.Chunk) error { return full })
	if !errors.Is(err, full) || !returned {
		t.Errorf("got %v, and returned is %v", err, returned)
	}
}
