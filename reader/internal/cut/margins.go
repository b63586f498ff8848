package cut

import (
	"bytes"
	"strings"
)

// Padding is all that a blank line of a spreadsheet may have.
const Padding = " \t,;|\r\n"

// BeforeFooter returns the text without its last so many lines, not counting blank ones.
func BeforeFooter(text []byte, lines int) []byte {
	for range lines {
		text = bytes.TrimRight(text, Padding)
		text = text[:bytes.LastIndexAny(text, "\r\n")+1]
	}
	return text
}

// MaxExcerpt is the most bytes in an excerpt.
const MaxExcerpt = 60

// Excerpt returns the start of a title or a footer, for a note.
func Excerpt(text []byte) string {
	start := string(text[:min(len(text), MaxExcerpt)])
	return strings.ToValidUTF8(strings.TrimRight(start, Padding), "")
}
