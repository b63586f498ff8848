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
	// remembered maps headers to columns, and grows.
	remembered map[string]string
	// existing maps the names of the table's columns, as they are and normalised, to the names.
	existing map[string]string
	reserved []string

	folded  map[string]string // remembered, by folded header
	formers map[string]string // by column, a header that it has had
	owners  map[string]int    // by base, how many columns its headers have
}

// header is one field of a file. Its id tells it from another of the same text in one CSV header.
type header struct {
	text, id, base string
	column, former string
	kind           batcher.Type
}

// repeatMark sets a repeated header's number apart from its text.
const repeatMark = "\x1f"

// newHeaders describes fields that appear together. Positional is set if their places in the list mean something.
func newHeaders(texts []string, positional bool) []header {
	headers, seen := make([]header, len(texts)), map[string]int{}
	for i, text := range texts {
		h := header{text: text, id: text, base: cmp.Or(Normalise(text), "column")}
		if seen[text]++; seen[text] > 1 {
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

// name fills in the headers' columns. Used maps the columns that the file has so far to their headers, and grows.
func (n *namer) name(headers []header, used map[string]string) {
	if n.folded == nil {
		n.folded, n.formers, n.owners = map[string]string{}, map[string]string{}, map[string]int{}
		for _, id := range slices.Sorted(maps.Keys(n.remembered)) {
			n.remember(id, n.remembered[id])
		}
	}
	together := map[string]bool{}
	// Each rule has its turn for all the headers, so a weak claim never takes the column of a strong one.
	for _, rule := range []func(h *header) string{
		func(h *header) string { return n.remembered[h.id] },
		func(h *header) string { return n.folded[fold(h.id)] },
		func(h *header) string {
			if fold(h.text) != h.base { // id before _id, wherever they stand
				return ""
			}
			return n.plainName(h)
		},
		n.plainName,
		func(h *header) string { return n.freeName(h.base, used) },
	} {
		for i := range headers {
			h := &headers[i]
			if h.column != "" {
				continue
			}
			column := rule(h)
			// JSON records may differ in the case of a key, and still mean one column.
			other, taken := used[column]
			if column != "" && !together[column] && (!taken || fold(other) == fold(h.id)) && !slices.Contains(n.reserved, column) {
				h.column, together[column], used[column] = column, true, h.id
			}
		}
	}
	for i := range headers {
		if h := &headers[i]; n.folded[fold(h.id)] == "" && h.text != h.column && n.formers[h.column] != h.column {
			h.former = n.formers[h.column]
		}
	}
	for _, h := range headers {
		n.remember(h.id, h.column)
	}
}

func (n *namer) plainName(h *header) string {
	if n.owners[h.base] > 1 {
		return "" // it could be any of those that clashed
	}
	return cmp.Or(n.existing[h.text], n.existing[h.base], h.base)
}

func (n *namer) remember(id, column string) {
	n.remembered[id], n.folded[fold(id)] = column, cmp.Or(n.folded[fold(id)], column)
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
