package stage

import (
	"cmp"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/resolve"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
)

// Key reads the key from the rows of the files. It never changes once it is made.
type Key struct {
	// Names is nil if there is no key.
	Names []string
	From  catalog.KeySource
	Parts []KeyPart
	Hash  rowkey.Hash
	// Collation is nil unless the table takes keys that are spelt differently for the same.
	Collation sink.Collation

	// since is the line on which a key that nobody named came into view. Earlier rows have none.
	since int64
	rules *columns.Rules
}

// KeyPart is one column of a key.
type KeyPart struct {
	// Field is -1 until a file shows it.
	Field int
	// Converter reads a column whose type is not known yet as text. That is also the value's canonical form under
	// any type that the column may be given.
	Converter types.Converter

	// verbatim is set if no cell can fail or change in conversion.
	verbatim bool
}

func newKey(chosen resolve.Key, rules *columns.Rules, hash rowkey.Hash) Key {
	return Key{
		Names: chosen.Names,
		From:  chosen.From,
		Parts: slices.Repeat([]KeyPart{{Field: -1}}, len(chosen.Names)),
		Hash:  hash,
		rules: rules,
	}
}

// orCandidate returns k if it is a key, or else the first candidate that the fields have, as of a line.
func (k Key) orCandidate(candidates []resolve.Key, fields []columns.Field, line int64) Key {
	if k.Names != nil {
		return k
	}
	for _, candidate := range candidates {
		if isAmong(candidate, fields) {
			chosen := newKey(candidate, k.rules, k.Hash)
			chosen.since = line
			return chosen
		}
	}
	return k
}

// isAmong reports whether the fields have all of a key. A table's key needs its very columns: a field that goes to the
// column "_id" is no stand-in for "id", and may not be unique.
func isAmong(key resolve.Key, fields []columns.Field) bool {
	for _, name := range key.Names {
		field := columns.Find(fields, name)
		if field < 0 || key.From == catalog.KeyOfTable && fields[field].Name != name {
			return false
		}
	}
	return true
}

// withFields returns k with those of its columns filled in that have now appeared.
func (k Key) withFields(fields []Field, named []columns.Field, file *reader.File) Key {
	k.Parts = slices.Clone(k.Parts)
	for i, name := range k.Names {
		field := columns.Find(named, name)
		if k.Parts[i].Field < 0 && field >= 0 {
			k.Parts[i] = k.newPart(field, fields[field].Binding.Converter, file)
		}
	}
	return k
}

// newPart rejects any number that a decimal mark could change, since keys are hashed before the file shows its mark.
func (k Key) newPart(field int, c types.Converter, file *reader.File) KeyPart {
	c.Column.Type = cmp.Or(c.Column.Type, batcher.TypeText)
	mayHaveComma := c.Mark == ',' || cmp.Or(file.Delimiter, ',') != ','
	c.Unsure = c.Column.Type == batcher.TypeInteger || mayHaveComma
	c.Mark = k.rules.Decimal
	return KeyPart{
		Field:     field,
		Converter: c,
		verbatim:  c.Column.Type == batcher.TypeText && c.Column.Length == 0 && !c.Column.RefusesNUL,
	}
}

// PartOf returns the position of the part that a field is, or -1.
func (k *Key) PartOf(field int) int {
	return slices.IndexFunc(k.Parts, func(part KeyPart) bool { return part.Field == field })
}

// Trim returns the value of a key's field without the spaces around it, or Null if nothing is left.
func (k *Key) Trim(v batcher.Value) batcher.Value {
	v = types.Trimmed(v)
	isEmpty := v.Kind < batcher.Integer && v.Len() == 0
	if isEmpty || k.rules.IsNull(v) {
		return batcher.Value{Kind: batcher.Null}
	}
	return v
}

// IsIn reports whether any part of the key has a value in a row.
func (k *Key) IsIn(row batcher.Row) bool {
	for i := range k.Parts {
		if !k.Trim(row.Value(k.Parts[i].Field)).Missing() {
			return row.Line() >= k.since
		}
	}
	return false
}

// isIrregular reports whether a lookup might miss a row's key: some parts are empty, or the table may hold one with
// the spaces that the file has around it.
func (k *Key) isIrregular(row batcher.Row, mayBePadded bool) bool {
	filled := 0
	for i := range k.Parts {
		given := row.Value(k.Parts[i].Field)
		trimmed := k.Trim(given)
		if mayBePadded && trimmed.Len() != given.Len() {
			return true
		}
		if !trimmed.Missing() {
			filled++
		}
	}
	return filled > 0 && filled < len(k.Parts) && row.Line() >= k.since
}

// AddConverted adds a row of the converted values that a staged row has for the key, unless one does not convert.
func (k *Key) AddConverted(out *batcher.Batch, row batcher.Row, scratch *[]byte) error {
	out.Begin(0, nil, len(k.Parts))
	for i := range k.Parts {
		part := &k.Parts[i]
		v := k.Trim(row.Value(part.Field))
		if !v.Missing() {
			var err error
			*scratch = (*scratch)[:0]
			if v, err = Convert(&part.Converter, v, scratch); err != nil {
				out.Abandon()
				return err
			}
		}
		out.Set(i, v)
	}
	out.End()
	return nil
}

// hasher is an engine.Hasher for the rows of the files. A row with no usable key is put under its order, which keeps
// an append in file order and a bad row on its own.
func (k *Key) hasher(*batcher.Schema) engine.HashFunc {
	var scratch []byte
	return func(dst []byte, row batcher.Row) ([]byte, uint64) {
		key, filled := dst, 0
		for i := range k.Parts {
			part := &k.Parts[i]
			v := k.Trim(row.Value(part.Field))
			if part.verbatim && v.Kind == batcher.Cell {
				v.Kind = batcher.Text
				filled++
			} else if !v.Missing() {
				var err error
				scratch = scratch[:0]
				if v, err = Convert(&part.Converter, v, &scratch); err != nil {
					return dst, uint64(row.Order())
				}
				filled++
			}
			key = rowkey.AppendPart(key, part.Converter.Column.Type, v)
		}
		if filled == 0 || row.Line() < k.since {
			return dst, uint64(row.Order())
		}
		return key, k.Hash(key[len(dst):])
	}
}
