// Package columns matches the fields of files to the columns of a table, and
// profiles their values.
package columns

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// DefaultKey is the column that is the key when nothing names one.
const DefaultKey = "sku"

// MaxName is the most bytes in a PostgreSQL name.
const MaxName = 63

// Normalise lower-cases a name and turns each run of other characters than
// letters and digits into _, except at the ends. The result may be empty.
func Normalise(name string) string {
	if len(name) <= MaxName && !strings.ContainsFunc(name, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' }) &&
		strings.Trim(name, "_") == name && !strings.Contains(name, "__") {
		return name // most names, the short way
	}
	words := strings.FieldsFunc(norm.NFC.String(strings.ToLower(name)), func(r rune) bool {
		// Many scripts write their vowels as marks.
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && (!unicode.IsMark(r) || unicode.Is(unicode.Variation_Selector, r))
	})
	return fit(strings.Join(words, "_"), MaxName)
}

// numbered returns the nth name for a base that clashes.
func numbered(base string, n int) string {
	suffix := "_" + strconv.Itoa(n)
	return fit(base, MaxName-len(suffix)) + suffix
}

func fit(name string, size int) string {
	if len(name) <= size {
		return name
	}
	return strings.TrimRight(strings.ToValidUTF8(name[:size], ""), "_")
}

// fold gives headers that differ only in case or in the spaces around them one spelling.
func fold(header string) string { return strings.ToLower(strings.Join(strings.Fields(header), " ")) }

// Quoted lists names for a message, and stops short in a long list.
func Quoted(names []string) string {
	const most = 12
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = strconv.Quote(names[i])
	}
	if len(names) > most {
		quoted = append(quoted, "...")
	}
	return strings.Join(quoted, ", ")
}
