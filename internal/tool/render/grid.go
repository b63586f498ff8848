package render

import (
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// Grid lays cells out in columns. Its first row is the header.
type Grid struct {
	rows   [][]string
	widths []int
	// Right marks the columns that are aligned to the right.
	Right         map[int]bool
	headerWritten bool
}

// maxPadding keeps one long value from pushing every other row off the screen. The value itself is never cut.
const maxPadding = 100

// Add adds a row.
func (g *Grid) Add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = Printable(cell)
		if i == len(g.widths) {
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
		g.line(&b, row)
		if !g.headerWritten {
			rule := make([]string, len(g.widths))
			for i, width := range g.widths {
				rule[i] = strings.Repeat("-", width)
			}
			g.line(&b, rule)
			g.headerWritten = true
		}
	}
	g.rows = g.rows[:0]
	_, err := io.WriteString(out, b.String())
	return err
}

func (g *Grid) line(b *strings.Builder, row []string) {
	pending := 0 // spaces, which are written only if text follows
	for i, cell := range row {
		padding := max(g.widths[i]-uniseg.StringWidth(cell), 0)
		if g.Right[i] {
			pending += padding
			padding = 0
		}
		if cell != "" {
			b.WriteString(strings.Repeat(" ", pending) + cell)
			pending = 0
		}
		pending += padding + 2
	}
	b.WriteByte('\n')
}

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
