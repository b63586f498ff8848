package columns

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/loader/loader/batcher"
)

// namer gives each header a column name, the same one that it had in earlier files and runs.
type namer struct {
	// remembered maps the ids of headers to columns. The namer adds to it.
	remembered map[string]string
	// existing maps the names of the table's columns, as they are and normalised, to the names.
	existing map[string]string
	// byWords maps those names in snake case to the names.
	byWords  map[string]string
	reserved []string

	// These index remembered, and are built on first use.
	folded  map[string]string // by folded header, its column
	formers map[string]string // by column, a header that it has had
	owners  map[string]int    // by normalised header, how many columns such headers have
}

// header is one field of a file.
type header struct {
	text string
	id   string // tells it from another of the same text in one CSV header
	base string // the name that it gets if nothing clashes
	kind batcher.Type

	// The namer fills these in.
	column string
	former string // another header that the column had, if this one is new
}

// repeatMark sets a repeated header's number apart from its text.
const repeatMark = "\x1f"

// newHeaders describes fields that appear together. Positional is set if their places in the list mean something.
func newHeaders(texts []string, positional bool) []header {
	headers := make([]header, len(texts))
	seen := map[string]int{}
	for i, text := range texts {
		h := header{text: text, id: text, base: cmp.Or(Normalise(text), "column")}
		seen[text]++
		if seen[text] > 1 {
			h.id += repeatMark + strconv.Itoa(seen[text])
		}
		if positional && Normalise(text) == "" {
			h.base = numbered("column", i+1)
		}
		if positional && strings.TrimSpace(text) == "" {
			h.id = repeatMark + h.base
		}
		headers[i] = h
	}
	return headers
}

// name fills in the headers' columns. Used maps the columns that the file has so far to their headers, and
// gains the new ones.
func (n *namer) name(headers []header, used map[string]string) {
	if n.folded == nil {
		n.buildIndexes()
	}

	// Each rule has its turn for all the headers, so a weak claim never takes the column of a strong one.
	rules := []func(h *header) string{
		func(h *header) string { return n.remembered[h.id] },
		func(h *header) string { return n.folded[fold(h.id)] },
		n.exactName,
		n.existingName,
		n.likeName,
		n.plainName,
		func(h *header) string { return n.freeName(h.base, used) },
	}
	claimed := map[string]bool{}
	for _, rule := range rules {
		for i := range headers {
			h := &headers[i]
			if h.column != "" {
				continue
			}
			column := rule(h)
			if claimed[column] || !n.mayTake(h, column, used) {
				continue
			}
			h.column = column
			claimed[column] = true
			used[column] = h.id
		}
	}

	for i := range headers {
		h := &headers[i]
		isNew := n.folded[fold(h.id)] == ""
		if isNew && h.text != h.column && h.column != n.likeName(h) && n.formers[h.column] != h.column {
			h.former = n.formers[h.column]
		}
	}
	for _, h := range headers {
		if h.column != n.likeName(&h) { // A later file may have that column's own name beside this header.
			n.remember(h.id, h.column)
		}
	}
}

func (n *namer) buildIndexes() {
	n.folded = map[string]string{}
	n.formers = map[string]string{}
	n.owners = map[string]int{}
	for _, id := range slices.Sorted(maps.Keys(n.remembered)) {
		n.remember(id, n.remembered[id])
	}
}

// mayTake reports whether a column is free for the header.
func (n *namer) mayTake(h *header, column string, used map[string]string) bool {
	if column == "" || slices.Contains(n.reserved, column) {
		return false
	}
	// JSON records may differ in the case of a key, and still mean one column.
	other, taken := used[column]
	return !taken || fold(other) == fold(h.id)
}

// exactName is plainName for a header that is its name already. It lets "id" win over "_id", wherever they stand.
func (n *namer) exactName(h *header) string {
	if fold(h.text) != h.base || n.likeName(h) != "" {
		return ""
	}
	return n.plainName(h)
}

// existingName is plainName for a header whose column the table has.
func (n *namer) existingName(h *header) string {
	if n.existing[h.text] == "" && n.existing[h.base] == "" {
		return ""
	}
	return n.plainName(h)
}

// likeName returns the table's column that has the header's words, if it has none of the header's own name.
func (n *namer) likeName(h *header) string {
	if n.existing[h.text] != "" || n.existing[h.base] != "" {
		return ""
	}
	return n.byWords[snake(h.text)]
}

// plainName returns the table's column for the header, or else its name with no number.
func (n *namer) plainName(h *header) string {
	if n.owners[h.base] > 1 {
		return "" // The header could be any of those that clashed.
	}
	return cmp.Or(n.existing[h.text], n.existing[h.base], h.base)
}

func (n *namer) remember(id, column string) {
	n.remembered[id] = column
	n.folded[fold(id)] = cmp.Or(n.folded[fold(id)], column)
	if text, _, repeat := strings.Cut(id, repeatMark); !repeat && n.formers[column] == "" {
		n.formers[column] = text
		n.owners[Normalise(text)]++
	}
}

// freeName returns the first numbered name that belongs to no other header.
func (n *namer) freeName(base string, used map[string]string) string {
	owned := slices.Collect(maps.Values(n.remembered))
	for i := 2; ; i++ {
		name := numbered(base, i)
		if _, taken := used[name]; !taken && !slices.Contains(owned, name) && !slices.Contains(n.reserved, name) {
			return name
		}
	}
}
