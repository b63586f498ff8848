// Package reader turns CSV and JSON files into batches of rows with line numbers.
//
// Reader.Chunks reads the files in order and cuts them into chunks of whole
// records. That is sequential but cheap. Chunk.Parse does the real work, and
// many chunks can be parsed at once.
package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// MaxColumns is the most columns that the files of one run may have.
const MaxColumns = 1500

// The formats.
const (
	CSV   = "csv"
	JSONL = "jsonl" // an object on each line
	Lines = "lines" // plain text: a row for each line, whose one value is called line
	JSON  = "json"  // one array of objects, or objects that span lines
)

// Options says how to read. What is left unset is detected for each file.
type Options struct {
	Format    string
	Encoding  string // a WHATWG label; the default is UTF-8, and a byte-order mark overrules both
	Delimiter byte
	Quote     *byte // 0 for none
	Escape    *byte // 0 if quotes are only doubled
	Skip      *int  // lines above the header
	Footer    int   // lines to leave out at the end, not counting blank ones
	NoHeader  bool  // name the columns column_1, column_2...
	// Paths are names of fields. Those with dots are also looked for in nested JSON.
	Paths []string
	// Keep, if set, picks the JSON keys whose values are read, besides Paths.
	Keep func(key string) bool

	MaxRecord  int  // bytes; default 16 MiB
	BatchRows  int  // default 8,192
	BatchBytes int  // default 512 KiB
	Digest     bool // fill in File.Digest
}

// File describes an input. It is complete once all its chunks have been parsed.
type File struct {
	Name   string
	Format string
	// FixedColumns is set if the first batch shows every column, as a header does.
	FixedColumns bool
	Messages     bool // see Locate
	Delimiter    byte
	Quote        byte
	Escape       byte
	Decoded      bool   // it was not in UTF-8
	Padded       bool   // spaces after delimiters were dropped
	Header       string // the header as written, if there is one

	// Rows number their lines on through the files of a run: line n of this file is line Offset+n.
	Offset   int64
	Lines    int64
	Skipped  int64  // lines above the header
	Title    string // the first of them that is not blank
	Preamble string // all of them as written, with any byte-order mark, up to 64 KiB
	LineEnd  string // the first in the file, but a lone CR only if there is no other
	Footer   string // the start of the lines that were left out at the end
	Totals   int64  // the line of the last row, if that looks like totals
	Digest   [16]byte

	blank atomic.Int64
	width atomic.Int64 // the most fields that a batch has had
}

// Blank returns the number of blank rows that were skipped below the header.
func (f *File) Blank() int64 { return f.blank.Load() }

// Reader reads a list of files as one sequence of rows.
type Reader struct {
	options  Options
	encoding encoding.Encoding // nil for UTF-8
	sources  []Source
	files    []*File
	size     int64
	read     atomic.Int64
}

// New checks that the files exist.
func New(sources []Source, options Options) (*Reader, error) {
	options.MaxRecord = cmp.Or(options.MaxRecord, 16<<20)
	options.BatchRows = cmp.Or(options.BatchRows, 8192)
	options.BatchBytes = cmp.Or(options.BatchBytes, 512<<10)
	r := &Reader{options: options, sources: sources}
	var err error
	if r.encoding, err = lookUpEncoding(options.Encoding); err != nil {
		return nil, err
	}
	sized := true
	for _, from := range sources {
		file := &File{Name: strings.ToValidUTF8(from.Name(), "?")}
		r.files = append(r.files, file)
		if _, file.Messages = from.(MessageSource); file.Messages {
			file.Format = cmp.Or(options.Format, JSONL)
		}
		known, ok := from.(*source)
		if !ok || known.size < 0 {
			sized = false
			continue
		}
		if known.open != nil {
			r.size += known.size
			continue
		}
		path := known.path
		info, err := os.Stat(path)
		if err != nil {
			return nil, fileError(path, err)
		}
		if info.IsDir() {
			return nil, fmt.Errorf("%s: is a folder (name the files in it)", path)
		}
		r.size, sized = r.size+info.Size(), sized && info.Mode().IsRegular()
	}
	if !sized {
		r.size = -1
	}
	return r, nil
}

// ErrUnknownEncoding is returned for an Options.Encoding that names none.
var ErrUnknownEncoding = errors.New("unknown encoding")

func lookUpEncoding(label string) (encoding.Encoding, error) {
	if label == "" {
		return nil, nil
	}
	found, err := htmlindex.Get(label)
	if err != nil {
		return nil, fmt.Errorf("%w %q (try windows-1252, latin1, shift_jis or utf-16le)", ErrUnknownEncoding, label)
	}
	if name, _ := htmlindex.Name(found); name == "utf-8" {
		return nil, nil // its decoder would patch bad bytes
	}
	return found, nil
}

func fileError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Want sets Options.Paths and Options.Digest, which a caller may know only after New. Reading must not have begun.
func (r *Reader) Want(paths []string, digest bool) { r.options.Paths, r.options.Digest = paths, digest }

// Files describes the inputs, in order.
func (r *Reader) Files() []*File { return r.files }

// Progress returns the bytes read so far and their total, which is -1 for a
// pipe. It may be called at any time.
func (r *Reader) Progress() (read, total int64) { return r.read.Load(), r.size }

// Chunks reads the files, once, and hands each chunk to emit. Every file gives
// at least one chunk, so that a header alone still has a schema.
func (r *Reader) Chunks(ctx context.Context, emit func(Chunk) error) error {
	var offset int64
	for i, file := range r.files {
		file.Offset = offset
		if err := r.readFile(ctx, i, emit); err != nil {
			return err
		}
		offset += file.Lines
	}
	return nil
}
