package render

import (
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/loader/loader/batcher"
)

// Printable escapes what a terminal would obey or hide: control characters and changes of direction.
func Printable(text string) string {
	unsafe := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	var b strings.Builder
	for _, r := range text {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Grid lays cells out in columns. Its first row is the header.
type Grid struct {
	rows   [][]string
	widths []int
	// Right marks the columns that are aligned to the right.
	Right  map[int]bool
	headed bool
}

// maxPadding keeps one long value from pushing every other row off the screen. It is never cut.
const maxPadding = 100

// Add adds a row.
func (g *Grid) Add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if row[i] = Printable(cell); i == len(g.widths) {
			g.widths = append(g.widths, 0)
		}
		g.widths[i] = max(g.widths[i], min(uniseg.StringWidth(row[i]), maxPadding))
	}
	g.rows = append(g.rows, row)
}

// Flush writes the rows added since the last call.
func (g *Grid) Flush(out io.Writer) error {
	var b strings.Builder
	for _, row := range g.rows {
		if g.line(&b, row); !g.headed {
			rule := make([]string, len(g.widths))
			for i, width := range g.widths {
				rule[i] = strings.Repeat("-", width)
			}
			g.line(&b, rule)
			g.headed = true
		}
	}
	g.rows = g.rows[:0]
	_, err := io.WriteString(out, b.String())
	return err
}

func (g *Grid) line(b *strings.Builder, row []string) {
	owed := 0 // spaces, which are written only if text follows
	for i, cell := range row {
		padding := max(g.widths[i]-uniseg.StringWidth(cell), 0)
		if g.Right[i] {
			owed, padding = owed+padding, 0
		}
		if cell != "" {
			b.WriteString(strings.Repeat(" ", owed) + cell)
			owed = 0
		}
		owed += padding + 2
	}
	b.WriteByte('\n')
}

// gridRows is how many rows are held to measure the columns.
const gridRows = 2000

type tableWriter struct {
	out  io.Writer
	grid Grid
}

func (*tableWriter) Encode(*batcher.Batch) {}

func (w *tableWriter) Write(b *batcher.Batch) error {
	if w.grid.Right == nil {
		w.grid.Right = map[int]bool{}
		w.grid.Add(b.Schema.Names...)
	}
	cells := make([]string, len(b.Schema.Names))
	for _, row := range b.Rows {
		for i := range cells {
			v := row.Value(i)
			switch cells[i] = v.String(); v.Kind {
			case batcher.Null:
				cells[i] = "NULL"
			case batcher.Integer, batcher.Float, batcher.Number:
				w.grid.Right[i] = true
			}
		}
		w.grid.Add(cells...)
	}
	if len(w.grid.rows) < gridRows {
		return nil
	}
	return w.grid.Flush(w.out)
}

func (w *tableWriter) Close() (string, error) { return "", w.grid.Flush(w.out) }
