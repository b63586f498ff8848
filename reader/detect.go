package reader

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader/internal/csv"
	"github.com/loader/loader/reader/internal/cut"
)

var errEmpty = errors.New("the file is empty")

// sample returns the start of the unread text, and whether that is all of it.
func (f *fileReader) sample() (text []byte, whole bool, err error) {
	text, err = f.source.Peek(sampleSize)
	if errors.Is(err, io.EOF) {
		return text, true, nil
	}
	return text, false, err
}

// detect passes over the lines above the header and picks the cutter.
func (f *fileReader) detect() error {
	if f.file.Decoded = f.source.decoded; f.source.marked {
		f.file.Preamble = "\ufeff"
	}
	if f.options.Skip != nil {
		if err := f.skip(int64(*f.options.Skip)); err != nil {
			return err
		}
	}
	text, _, err := f.sample()
	if err != nil {
		return err
	}
	if bytes.Count(text, []byte{0}) > len(text)/4 {
		return errors.New("is not UTF-8 text (if it is UTF-16 with no byte-order mark, use --encoding utf-16le or utf-16be)")
	}
	if end := bytes.IndexByte(text, '\n'); end > 0 && text[end-1] == '\r' {
		f.file.LineEnd = "\r\n"
	} else if end >= 0 {
		f.file.LineEnd = "\n"
	} else if bytes.IndexByte(text, '\r') >= 0 {
		f.file.LineEnd = "\r"
	}
	text = bytes.TrimLeft(text, " \t\r\n")
	f.file.Format = detectFormat(f.options.Format, f.file.Name, text)
	switch f.file.Format {
	case Lines:
		f.schema = &batcher.Schema{Names: []string{"line"}, Since: []int64{f.nextLine()}, File: f.index}
		f.hasContent = true
		f.cutter = cut.NewBlocks(f.options.BatchBytes/4, f.options.BatchRows, f.options.MaxRecord, f.nextLine())
	case JSONL:
		f.cutter = cut.NewDelimited(cut.Syntax{}, f.options.MaxRecord, f.nextLine())
	case JSON:
		f.cutter = cut.NewJSON(text[0] == '[', f.options.MaxRecord, f.nextLine())
		f.hasContent = true
	default:
		return f.detectDialect()
	}
	return nil
}

func (f *fileReader) nextLine() int64 { return f.file.Offset + f.file.Skipped + 1 }

// SplitName returns a file's name without its folder, and its extension in lower case. Neither has any .gz or .zst.
func SplitName(path string) (stem, extension string) {
	stem = filepath.Base(path)
	if packing := filepath.Ext(stem); strings.EqualFold(packing, ".gz") || strings.EqualFold(packing, ".zst") {
		stem = strings.TrimSuffix(stem, packing)
	}
	extension = filepath.Ext(stem)
	return strings.TrimSuffix(stem, extension), strings.ToLower(extension)
}

func detectFormat(format, name string, text []byte) string {
	named := format != ""
	switch _, extension := SplitName(name); extension {
	case ".json", ".jsonl", ".ndjson":
		named = true
	}
	// A CSV header may start with a bracket too, as in [Order ID], but not with {" or [{.
	var opening []byte
	if len(text) > 0 {
		opening = append([]byte{text[0]}, bytes.TrimLeft(text[1:min(len(text), 256)], " \t\r\n")...)
	}
	starts := func(prefix string) bool { return bytes.HasPrefix(opening, []byte(prefix)) }
	switch {
	case format != "" && format != JSON:
		return format
	case starts("[{") || starts("[]") || named && starts("["):
		return JSON
	case !named && !starts(`{"`) && !starts("{}"):
		return CSV
	}
	length, lines, whole := cut.ValueLength(text)
	if lines > 0 && (whole && json.Valid(text[:length]) || !whole && cut.LineEnd(bytes.TrimLeft(text[1:], " \t")) > 0) {
		return JSON
	}
	return JSONL
}

func (f *fileReader) detectDialect() error {
	o := f.options
	known := csv.Known{Delimiter: o.Delimiter, Quote: o.Quote, Escape: o.Escape, HeaderFirst: o.Skip != nil, NoHeader: o.NoHeader}
	text, whole, err := f.sample()
	if named, ok := sepLine(text); ok && err == nil {
		if known.Delimiter == 0 {
			known.Delimiter = named
		}
		if err = f.skip(1); err == nil {
			text, whole, err = f.sample()
		}
	}
	if err != nil {
		return err
	}
	if whole {
		text = beforeFooter(text, o.Footer)
	}
	guess, err := csv.Sniff(text, whole, known)
	if err != nil {
		return err
	}
	f.file.Delimiter, f.file.Quote, f.file.Escape, f.file.Padded = guess.Delimiter, guess.Quote, guess.Escape, guess.Padded
	f.file.FixedColumns = true
	f.csv = &csv.Parser{Syntax: guess.Syntax}
	err = f.skip(guess.Titles)
	f.cutter = cut.NewDelimited(guess.Syntax, o.MaxRecord, f.nextLine())
	return err
}

// sepLine reads Excel's way of naming the delimiter: a first line of sep=; with or without quotes.
func sepLine(text []byte) (delimiter byte, ok bool) {
	end := bytes.IndexAny(text, "\r\n")
	line := bytes.Trim(text[:max(end, 0)], `"`)
	if len(line) < 5 || !bytes.EqualFold(line[:4], []byte("sep=")) || len(bytes.Trim(line[4:], string(line[4:5]))) > 0 {
		return 0, false
	}
	return line[4], line[4] < 0x80
}

// skip passes over physical lines, keeping the start of the first that has text.
func (f *fileReader) skip(lines int64) error {
	var title []byte
	for lines > 0 {
		text, whole, err := f.sample()
		if err != nil || len(text) == 0 {
			return err
		}
		end := bytes.IndexAny(text, "\r\n")
		if end < 0 || !whole && end == len(text)-1 {
			end = max(len(text)-1, 1) // keep a CR with its LF
			title = append(title, text[:min(end, maxTitle-len(title))]...)
		} else {
			title = append(title, text[:min(end, maxTitle-len(title))]...)
			end += cut.LineEnd(text[end:])
			if f.file.Title == "" {
				f.file.Title = excerpt(title)
			}
			f.file.Skipped, lines, title = f.file.Skipped+1, lines-1, title[:0]
		}
		f.file.Preamble += string(text[:min(end, max(sampleSize-len(f.file.Preamble), 0))])
		if _, err := f.source.Discard(end); err != nil {
			return err
		}
	}
	return nil
}

const maxTitle = 60

// excerpt returns the start of text that was skipped, for a note.
func excerpt(text []byte) string {
	return strings.ToValidUTF8(strings.TrimRight(string(text[:min(len(text), maxTitle)]), padding), "")
}
