package btree

// The kinds of page.
const (
	indexInterior = 2
	tableInterior = 5
	indexLeaf     = 10
	tableLeaf     = 13
)

// page is a page being filled: pointers to cells grow from the front, and cells from the back.
type page struct {
	bytes [PageSize]byte
	count int
	top   int // where the cells start
}

func (p *page) reset(kind byte) {
	p.bytes[0], p.count, p.top = kind, 0, PageSize
}

func (p *page) isLeaf() bool { return p.bytes[0] >= indexLeaf }

// pointer returns where the pointer to cell i is.
func (p *page) pointer(i int) int {
	if p.isLeaf() {
		return 8 + 2*i
	}
	return 12 + 2*i
}

// push returns the place for a cell of this size, or nil if the page is full.
func (p *page) push(size int) []byte {
	size = max(size, 4) // the least that SQLite can free
	if p.top-size < p.pointer(p.count+1) {
		return nil
	}
	p.top -= size
	be.PutUint16(p.bytes[p.pointer(p.count):], uint16(p.top))
	p.count++
	return p.bytes[p.top : p.top+size]
}

// pop takes back the last cell, of a page that has at least two.
func (p *page) pop() []byte {
	p.count--
	start := p.top
	p.top = int(be.Uint16(p.bytes[p.pointer(p.count-1):]))
	return append([]byte(nil), p.bytes[start:p.top]...)
}

// seal completes the header. Right is an interior page's last child.
func (p *page) seal(right uint32) []byte {
	be.PutUint16(p.bytes[3:], uint16(p.count))
	be.PutUint16(p.bytes[5:], uint16(p.top))
	if !p.isLeaf() {
		be.PutUint32(p.bytes[8:], right)
	}
	clear(p.bytes[p.pointer(p.count):p.top])
	return p.bytes[:]
}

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
		right, cell = be.Uint32(cell), cell[4:]
	}
	number := l.file.add(l.page.seal(right))
	l.page.reset(l.page.bytes[0])
	l.up().add(append(be.AppendUint32(make([]byte, 0, 4+len(cell)), number), cell...))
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
	const maxLocal = PageSize - 35
	l := t.leaves
	t.cell = appendVarint(appendVarint(t.cell[:0], uint64(len(record))), uint64(rowid))
	if len(record) > maxLocal {
		t.cell, record = l.file.appendPayload(t.cell, record, maxLocal), nil
	}
	place := l.page.push(len(t.cell) + len(record))
	if place == nil {
		l.promote(appendVarint(nil, uint64(t.last)))
		place = l.page.push(len(t.cell) + len(record))
	}
	copy(place[copy(place, t.cell):], record)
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
	x.cell = x.leaves.file.appendPayload(appendVarint(x.cell[:0], uint64(len(record))), record, maxLocal)
	x.leaves.add(x.cell)
}

// Finish completes the tree, with its root on the given page.
func (x *Index) Finish(root uint32) { x.leaves.finish(0, root) }
