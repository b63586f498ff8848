package btree

// level builds one level of a tree in which the cell between two pages moves up
// to their parent. That is every level but a table's leaves. An interior cell
// starts with the number of the page to its left.
type level struct {
	file     *File
	page     page
	interior byte // the kind of the levels above
	// waiting is a cell that did not fit. It moves up once another follows it,
	// since the page after it must not be empty.
	waiting []byte
	parent  *level
}

func newLevel(file *File, kind, interior byte) *level {
	l := &level{file: file, interior: interior}
	l.page.reset(kind)
	return l
}

func (l *level) add(cell []byte) {
	if len(l.waiting) > 0 {
		l.promote(l.waiting)
		l.waiting = l.waiting[:0]
	}
	if place := l.page.push(len(cell)); place != nil {
		copy(place, cell)
	} else {
		l.waiting = append(l.waiting, cell...)
	}
}

// promote writes the page, and passes up the cell that follows it.
func (l *level) promote(cell []byte) {
	var right uint32
	if !l.page.isLeaf() {
		right = be.Uint32(cell)
		cell = cell[4:]
	}
	number := l.file.add(l.page.seal(right))
	l.page.reset(l.page.bytes[0])

	parentCell := make([]byte, 0, 4+len(cell))
	parentCell = be.AppendUint32(parentCell, number)
	parentCell = append(parentCell, cell...)
	l.up().add(parentCell)
}

func (l *level) up() *level {
	if l.parent == nil {
		l.parent = newLevel(l.file, l.interior, l.interior)
	}
	return l.parent
}

// finish writes the last page of this level and of those above. The topmost goes to root.
func (l *level) finish(right, root uint32) {
	if last := l.waiting; len(last) > 0 {
		l.waiting = nil
		l.promote(l.page.pop())
		l.add(last)
	}
	if l.parent == nil {
		l.file.writeAt(l.page.seal(right), int64(root-1)*PageSize)
		return
	}
	l.parent.finish(l.file.add(l.page.seal(right)), root)
}

// Table builds a table's tree from rows in ascending order of rowid.
type Table struct {
	leaves *level
	last   int64
	cell   []byte
}

// NewTable starts a table.
func (f *File) NewTable() *Table { return &Table{leaves: newLevel(f, tableLeaf, tableInterior)} }

// Add adds a row. The rowid must be higher than the last.
func (t *Table) Add(rowid int64, record []byte) {
	const maxLocal = PageSize - tableLeafOverhead
	l := t.leaves
	t.cell = appendVarint(t.cell[:0], uint64(len(record)))
	t.cell = appendVarint(t.cell, uint64(rowid))
	if len(record) > maxLocal {
		t.cell = l.file.appendPayload(t.cell, record, maxLocal)
		record = nil // the cell and its overflow pages hold it all
	}

	size := len(t.cell) + len(record)
	place := l.page.push(size)
	if place == nil {
		l.promote(appendVarint(nil, uint64(t.last)))
		place = l.page.push(size)
	}
	n := copy(place, t.cell)
	copy(place[n:], record)
	t.last = rowid
}

// Finish completes the tree, with its root on the given page.
func (t *Table) Finish(root uint32) { t.leaves.finish(0, root) }

// Index builds an index's tree from entries in ascending order.
type Index struct {
	leaves *level
	cell   []byte
}

// NewIndex starts an index.
func (f *File) NewIndex() *Index { return &Index{leaves: newLevel(f, indexLeaf, indexInterior)} }

// Add adds a record of the key's values followed by the rowid.
func (x *Index) Add(record []byte) {
	const maxLocal = (PageSize-12)*64/255 - 23
	x.cell = appendVarint(x.cell[:0], uint64(len(record)))
	x.cell = x.leaves.file.appendPayload(x.cell, record, maxLocal)
	x.leaves.add(x.cell)
}

// Finish completes the tree, with its root on the given page.
func (x *Index) Finish(root uint32) { x.leaves.finish(0, root) }
