package btree

// The kinds of page.
const (
	indexInterior = 2
	tableInterior = 5
	indexLeaf     = 10
	tableLeaf     = 13
)

// The offsets of the fields in a page's header, which starts with the kind, and the header's sizes.
const (
	cellCountAt  = 3
	cellsStartAt = 5
	rightChildAt = 8 // only on an interior page

	leafHeaderSize     = 8
	interiorHeaderSize = 12
)

// tableLeafOverhead is how much shorter than a page's usable size a record must be, not to overflow a table's leaf.
const tableLeafOverhead = 35

// page is a page being filled: pointers to cells grow from the front, and cells from the back.
type page struct {
	bytes [PageSize]byte
	count int
	top   int // where the cells start
}

func (p *page) reset(kind byte) {
	p.bytes[0] = kind
	p.count = 0
	p.top = PageSize
}

func (p *page) isLeaf() bool { return p.bytes[0] >= indexLeaf }

// pointer returns where the pointer to cell i is.
func (p *page) pointer(i int) int {
	if p.isLeaf() {
		return leafHeaderSize + 2*i
	}
	return interiorHeaderSize + 2*i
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
	be.PutUint16(p.bytes[cellCountAt:], uint16(p.count))
	be.PutUint16(p.bytes[cellsStartAt:], uint16(p.top))
	if !p.isLeaf() {
		be.PutUint32(p.bytes[rightChildAt:], right)
	}
	clear(p.bytes[p.pointer(p.count):p.top])
	return p.bytes[:]
}
