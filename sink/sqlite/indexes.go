package sqlite

import (
	"context"
	"slices"
	"strings"

	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

// These are the collations that SQLite has built in.
const (
	binaryCollation = "BINARY"
	noCaseCollation = "NOCASE"
	rtrimCollation  = "RTRIM"
)

// uniqueIndex is a unique index of every row.
type uniqueIndex struct {
	terms     []term
	isPrimary bool
}

// term is how one column of a key is compared.
type term struct {
	// column is -1 for an expression that does more than respell one column.
	column int
	// expression is nil for a plain column. Otherwise it has theColumn wherever the index names the column.
	expression tokens
	// collation is in upper case.
	collation string
}

// theColumn is a parameter, so that an expression can be worked out for a value that is in no row.
const theColumn = "?1"

// respellings are the functions with which an index gives several spellings of a key one form. With any other, such as
// substr or date, it is a rule about different keys, and taking them for one would lose a row.
var respellings = []string{"lower", "upper", "trim", "ltrim", "rtrim", "replace", "coalesce", "ifnull"}

func (t term) isExact() bool { return t.expression == nil && t.collation == binaryCollation }

// sql returns the term as the index has it, given its column's quoted name.
func (t term) sql(column string) string {
	parts := []string{column}
	if t.expression != nil {
		parts = slices.Clone(t.expression)
	}
	for i, part := range parts {
		if part == theColumn {
			parts[i] = column
		}
	}
	return strings.Join(parts, " ") + " COLLATE " + quote.Name(t.collation)
}

func (x uniqueIndex) columns() []int {
	positions := make([]int, len(x.terms))
	for i, t := range x.terms {
		positions[i] = t.column
	}
	return positions
}

// isPlain reports whether the index has no expressions.
func (x uniqueIndex) isPlain() bool {
	return !slices.ContainsFunc(x.terms, func(t term) bool { return t.column < 0 || t.expression != nil })
}

// hasColumnPerTerm reports whether each term is a column of its own, or a respelling of one.
func (x uniqueIndex) hasColumnPerTerm() bool {
	columns := slices.Sorted(slices.Values(x.columns()))
	return columns[0] >= 0 && len(slices.Compact(columns)) == len(x.terms)
}

// termsFor returns the index's terms in the order of a key, or nil unless it has exactly that key's columns.
func (x uniqueIndex) termsFor(key []int) []term {
	columns := x.columns()
	if len(columns) != len(key) {
		return nil
	}
	terms := make([]term, len(key))
	for i, position := range key {
		at := slices.Index(columns, position)
		if at < 0 {
			return nil
		}
		terms[i] = x.terms[at]
	}
	return terms
}

// describeIndexes lists the unique indexes, with the primary key's first.
func (t *table) describeIndexes(ctx context.Context, d *sink.Definition) ([]uniqueIndex, error) {
	// There is a row for each term of each index, and those of one index come together.
	rows, err := t.ask(ctx, "keys")
	if err != nil {
		return nil, err
	}
	var indexes []uniqueIndex
	for i, row := range rows {
		if i == 0 || row.Value(0).String() != rows[i-1].Value(0).String() {
			indexes = append(indexes, uniqueIndex{isPrimary: isTrue(row.Value(2))})
		}
		index := &indexes[len(indexes)-1]
		next := term{column: int(row.Value(1).Int()), collation: strings.ToUpper(row.Value(3).String())}
		if next.column < 0 {
			written := tokenise(row.Value(4).String()).firstList()[len(index.terms)]
			next.column, next.expression = parseRespelling(d, written)
		}
		index.terms = append(index.terms, next)
	}
	return indexes, nil
}

// parseRespelling reads an index's term that has only respellings, texts and one column. For any other, it returns -1.
func parseRespelling(d *sink.Definition, written tokens) (column int, expression tokens) {
	column = -1
	for i := 0; i < len(written); i++ {
		token := written[i]
		word := foldName(token)
		isCall := i+1 < len(written) && written[i+1] == "("
		isOrder := i+1 == len(written) && (word == "asc" || word == "desc")
		position := findColumn(d, unquote(token))
		switch {
		case isOrder:
		case word == "collate":
			i++ // The index gives the collation by itself.
		case strings.Contains("(,)", token), token[0] == '\'', isCall && slices.Contains(respellings, word):
			expression = append(expression, token)
		case !isCall && position >= 0 && (column < 0 || column == position):
			column = position
			expression = append(expression, theColumn)
		default:
			return -1, nil
		}
	}
	return column, expression
}
