package gofunc

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader"
)

var errTooManyColumns = fmt.Errorf("%s: more than %d columns, which is the limit", stageName, reader.MaxColumns)

// nameTable numbers the names that the function sets. Workers share it, so the ids depend on timing, and only
// inOrder may decide anything that shows.
type nameTable struct {
	mu    sync.Mutex
	names []setName // by id
}

type setName struct {
	id   int
	text string
	// The name was first set by this call of Set, on the row with this Order.
	order int64
	call  int
}

// add records that a name was set, and returns its id.
func (t *nameTable) add(text string, order int64, call int) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	id := slices.IndexFunc(t.names, func(name setName) bool { return name.text == text })
	if id < 0 {
		id = len(t.names)
		if id == reader.MaxColumns {
			return 0, errTooManyColumns
		}
		t.names = append(t.names, setName{id: id, text: text, order: order, call: call})
	}
	if name := &t.names[id]; order < name.order {
		name.order = order
		name.call = call
	}
	return id, nil
}

// inOrder returns the names as they were first set, going through the rows in order. The first pass must be over.
func (t *nameTable) inOrder() []setName {
	return slices.SortedFunc(slices.Values(t.names), func(a, b setName) int {
		return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.call, b.call))
	})
}

// editPacker packs the edits of one batch's rows. An edit is its name's id and its text's length, each as a
// varint, and then the text.
type editPacker struct {
	names *nameTable
	ids   map[string]int // saves taking the table's lock for each edit
	buf   []byte
}

// pack returns a row's edits in a buffer that the next call reuses.
func (p *editPacker) pack(edits []edit, order int64) ([]byte, error) {
	p.buf = p.buf[:0]
	for call, e := range edits {
		id, ok := p.ids[e.column]
		if !ok {
			var err error
			if id, err = p.names.add(e.column, order, call); err != nil {
				return nil, err
			}
			p.ids[e.column] = id
		}
		p.buf = binary.AppendUvarint(p.buf, uint64(id))
		p.buf = binary.AppendUvarint(p.buf, uint64(len(e.text)))
		p.buf = append(p.buf, e.text...)
	}
	return p.buf, nil
}

// unpack gives the id and the value of each packed edit, in the order in which they were made.
func unpack(packed []byte) iter.Seq2[int, batcher.Value] {
	return func(yield func(int, batcher.Value) bool) {
		rest := packed
		for len(rest) > 0 {
			id, n := binary.Uvarint(rest)
			rest = rest[n:]
			length, n := binary.Uvarint(rest)
			rest = rest[n:]
			if !yield(int(id), cellValue(rest[:length])) {
				return
			}
			rest = rest[length:]
		}
	}
}
