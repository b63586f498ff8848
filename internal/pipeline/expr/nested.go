package expr

import (
	"errors"
	"math"

	"github.com/expr-lang/expr/ast"
	"github.com/tidwall/gjson"

	"github.com/loader/loader/batcher"
)

var errNotNested = errors.New("is not a JSON object or array")

// nested evaluates a term that must hold JSON. NULL gives a result that does not exist.
func (f *Frame) nested(t *term) gjson.Result {
	v := f.text(t)
	parsed := gjson.ParseBytes(v.Data())
	if v.Kind != batcher.Null && (parsed.Type != gjson.JSON || !gjson.Valid(parsed.Raw)) {
		f.failValue(t, v, errNotNested)
	}
	return parsed
}

// FromJSON returns a part of a JSON document as a row would hold it.
func FromJSON(r gjson.Result) batcher.Value {
	switch r.Type {
	case gjson.String:
		return batcher.TextValue(r.Str)
	case gjson.Number:
		return batcher.DataValue(batcher.Number, []byte(r.Raw))
	case gjson.True, gjson.False:
		return batcher.BooleanValue(r.Bool())
	case gjson.JSON:
		return batcher.DataValue(batcher.JSON, []byte(r.Raw))
	default:
		return null
	}
}

// member is a.b, a["b"] or a[0]. $env["Unit Price"] is a column whose name is no identifier.
func (c *compiler) member(n *ast.MemberNode) term {
	if name, ok := n.Property.(*ast.StringNode); ok && n.Node.String() == "$env" {
		return c.column(name.Value)
	}
	if name, ok := n.Property.(*ast.StringNode); ok && c.options.HasOld && n.Node.String() == "old" {
		return c.column(OldPrefix + name.Value)
	}

	c.readsMember = true
	whole := c.compile(n.Node)
	part := c.compile(n.Property)
	return term{eval: func(f *Frame) batcher.Value {
		parsed := f.nested(&whole)
		if !parsed.IsArray() {
			return FromJSON(parsed.Get(gjson.Escape(f.text(&part).String())))
		}
		elements := parsed.Array()
		if i, ok := f.position(&part, len(elements)); ok && i >= 0 && i < len(elements) {
			return FromJSON(elements[i])
		}
		return null
	}}
}

// position evaluates an index among size elements, which counts from the end if it is negative.
// It reports false for NULL.
func (f *Frame) position(t *term, size int) (int, bool) {
	v := f.number(t)
	if v.Kind == batcher.Null {
		return 0, false
	}
	i := f.whole(v, math.MaxInt32)
	if i < 0 {
		i += size
	}
	return i, true
}

// inJSON looks for an item among the elements of an array, or the keys of an object, by its text.
func inJSON(item, list term) term {
	return term{class: logical, eval: func(f *Frame) batcher.Value {
		v := f.text(&item)
		parsed := f.nested(&list)
		if v.Kind == batcher.Null || !parsed.Exists() {
			return null
		}

		found := false
		parsed.ForEach(func(key, element gjson.Result) bool {
			if parsed.IsObject() {
				element = key
			}
			found = FromJSON(element).String() == v.String()
			return !found
		})
		return batcher.BooleanValue(found)
	}}
}
