package expr

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"github.com/loader/loader/batcher"
)

// changeCase flips the case of the 26 letters that start at first. It handles ASCII
// without allocating, and passes any other text on to general.
func changeCase(first byte, general func([]byte) []byte) function {
	var flipped [256]byte
	for c := range flipped {
		flipped[c] = byte(c)
		if byte(c)-first < 26 {
			flipped[c] ^= 'a' - 'A'
		}
	}

	return unaryFunction(func(arg term) term {
		return term{class: textual, eval: func(f *Frame) batcher.Value {
			v := f.text(&arg)
			if v.Kind == batcher.Null {
				return v
			}

			out := f.fromScratch(batcher.Text, append(f.scratch, v.Data()...))
			text := out.Data()
			var seen byte
			for i, c := range text {
				text[i] = flipped[c]
				seen |= c
			}
			if seen >= utf8.RuneSelf {
				return batcher.DataValue(batcher.Text, general(text))
			}
			return out
		}}
	})
}

func textFunction(apply func([]byte) []byte) function {
	return unaryFunction(func(arg term) term {
		return term{class: textual, eval: func(f *Frame) batcher.Value {
			v := f.text(&arg)
			return batcher.DataValue(v.Kind, apply(v.Data()))
		}}
	})
}

// asString gives text that stays text, even if it looks like a number.
func asString(arg term) term {
	return term{class: textual, meantAsText: true, eval: func(f *Frame) batcher.Value {
		f.origin.exact = true
		return f.text(&arg)
	}}
}

func textPairFunction(apply func(a, b []byte) []byte) function {
	return binaryFunction(func(left, right term) term {
		return textOperation(left, right, textual, func(_ *Frame, a, b []byte) batcher.Value {
			return batcher.DataValue(batcher.Text, apply(a, b))
		})
	})
}

func trim(args []term) term {
	if len(args) == 1 {
		return textFunction(bytes.TrimSpace).build(args)
	}
	return textPairFunction(func(text, chars []byte) []byte { return bytes.Trim(text, string(chars)) }).build(args)
}

func indexOf(_ *Frame, text, part []byte) batcher.Value {
	at := bytes.Index(text, part)
	if at > 0 {
		at = utf8.RuneCount(text[:at])
	}
	return small(int64(at), 0)
}

func split(_ *Frame, text, separator []byte) batcher.Value {
	var array bytes.Buffer
	encoder := json.NewEncoder(&array)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(strings.Split(string(text), string(separator))) // strings cannot fail
	return batcher.DataValue(batcher.JSON, bytes.TrimSpace(array.Bytes()))
}

// maxText is the most bytes that replace may make, which keeps a row within what it can address.
const maxText = 256 << 20

func replace(args []term) term {
	return textOperation(args[0], args[1], textual, func(f *Frame, text, old []byte) batcher.Value {
		with := f.text(&args[2])
		if with.Len() > len(old) && bytes.Count(text, old)*with.Len() > maxText {
			return f.fail("the result is too long")
		}
		return batcher.DataValue(with.Kind, bytes.ReplaceAll(text, old, with.Data()))
	})
}

// slice is text[from:to], in characters.
func (c *compiler) slice(n *ast.SliceNode) term {
	whole := c.compile(n.Node)
	start := zero
	if n.From != nil {
		start = c.compile(n.From)
	}
	end := constant(small(math.MaxInt32, 0), numeric)
	if n.To != nil {
		end = c.compile(n.To)
	}

	return term{class: textual, eval: func(f *Frame) batcher.Value {
		v := f.text(&whole)
		chars := []rune(v.String())
		from, hasFrom := f.position(&start, len(chars))
		to, hasTo := f.position(&end, len(chars))
		if v.Kind == batcher.Null || !hasFrom || !hasTo {
			return null
		}
		to = min(max(to, 0), len(chars))
		from = min(max(from, 0), to)
		return batcher.TextValue(string(chars[from:to]))
	}}
}
