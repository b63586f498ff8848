package sqlite

import (
	"regexp"
	"slices"
	"strings"
)

// SQLite's pragmas do not give an index's expressions, a constraint's ON CONFLICT clause or what a trigger does.
// Those are read from the statements that made them, which are known to be valid.

// tokenPattern matches a comment, a text, a name in each kind of quotes, a word or any other character.
var tokenPattern = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?(?:\*/|$)|(?:'[^']*')+|(?:"[^"]*")+|\[[^\]]*\]|` +
	"(?:`[^`]*`)+" + `|[\w$\x{80}-\x{10FFFF}]+|\S`)

// tokens are the parts of a statement, without its comments. Each keeps its quotes, so no name looks like a keyword.
type tokens []string

func tokenise(statement string) tokens {
	return slices.DeleteFunc(tokenPattern.FindAllString(statement, -1), isComment)
}

func isComment(token string) bool {
	return strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*")
}

// withoutKeys returns a CREATE TABLE statement with a check that always holds in place of each UNIQUE constraint, and
// if primary is set, of the primary key. A check can stand wherever those can, unless they say ON CONFLICT.
func withoutKeys(create string, primary bool) string {
	spans := slices.DeleteFunc(tokenPattern.FindAllStringIndex(create, -1), func(span []int) bool {
		return isComment(create[span[0]:span[1]])
	})
	words := make(tokens, len(spans))
	for i, span := range spans {
		words[i] = foldName(create[span[0]:span[1]])
	}

	var result strings.Builder
	copied := 0
	for i, word := range words {
		// Both words are reserved, so neither can be a name.
		if word == "unique" || word == "primary" && primary {
			result.WriteString(create[copied:spans[i][0]] + " CHECK (1) ")
			copied = spans[words.endOfKey(i)][1]
		}
	}
	return result.String() + create[copied:]
}

// endOfKey returns the position of the last token of a UNIQUE or PRIMARY KEY constraint. The tokens are in lower case.
func (t tokens) endOfKey(start int) int {
	end := start
	if t[start] == "primary" {
		end++
	}
	switch t[end+1] {
	case "asc", "desc":
		return end + 1
	case "(":
		for _, item := range t[end:].firstList() {
			end += 1 + len(item)
		}
		return end + 1
	default:
		return end
	}
}

// after returns the token that follows each use of some keywords.
func (t tokens) after(keywords ...string) []string {
	var found []string
	for i := len(keywords); i < len(t); i++ {
		if slices.EqualFunc(t[i-len(keywords):i], keywords, strings.EqualFold) {
			found = append(found, t[i])
		}
	}
	return found
}

// has reports whether a keyword is among the tokens.
func (t tokens) has(keyword string) bool {
	return slices.ContainsFunc(t, func(token string) bool { return strings.EqualFold(token, keyword) })
}

// firstList returns the items between the first pair of parentheses.
func (t tokens) firstList() []tokens {
	var items []tokens
	start := slices.Index(t, "(") + 1
	depth := 0
	for i := start; i < len(t) && depth >= 0; i++ {
		switch t[i] {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth < 0 || depth == 0 && t[i] == "," {
			items = append(items, t[start:i])
			start = i + 1
		}
	}
	return items
}

// unquote returns the name that a token stands for.
func unquote(token string) string {
	switch mark := token[:1]; mark {
	case `"`, "`", "'":
		return strings.ReplaceAll(token[1:len(token)-1], mark+mark, mark)
	case "[":
		return token[1 : len(token)-1]
	default:
		return token
	}
}
