package columns

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// DefaultKey is the column that is the key when nothing names one.
const DefaultKey = "sku"

// MaxName is the most bytes in a name. It is the lowest limit of any database, so that names are the same in all.
const MaxName = 63

// Normalise lower-cases a name and turns each run of other characters than
// letters and digits into _, except at the ends. The result may be empty.
func Normalise(name string) string {
	if isNormalASCII(name) {
		return name
	}
	lower := norm.NFC.String(strings.ToLower(name))
	words := strings.FieldsFunc(lower, separatesWords)
	return fit(strings.Join(words, "_"), MaxName)
}

// wordStart matches where a name in camel case starts a word: as in customerID, or in HTMLBody.
var wordStart = regexp.MustCompile(`([\p{Ll}\d])(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)

// snake is Normalise that also parts the words of a name in camel case, so that customerID meets customer_id.
func snake(name string) string {
	if isNormalASCII(name) {
		return name
	}
	return Normalise(wordStart.ReplaceAllString(name, "${1}${3}_${2}${4}"))
}

// isNormalASCII is the fast path of Normalise: most names need no change.
func isNormalASCII(name string) bool {
	isOther := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' }
	if len(name) > MaxName || strings.ContainsFunc(name, isOther) {
		return false
	}
	return strings.Trim(name, "_") == name && !strings.Contains(name, "__")
}

func separatesWords(r rune) bool {
	// Many scripts write their vowels as marks.
	if unicode.IsMark(r) {
		return unicode.Is(unicode.Variation_Selector, r)
	}
	return !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// numbered returns the nth name for a base that clashes.
func numbered(base string, n int) string {
	suffix := "_" + strconv.Itoa(n)
	return fit(base, MaxName-len(suffix)) + suffix
}

// fit cuts a name to size bytes, between characters.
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
