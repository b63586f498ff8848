package btree

import (
	"errors"
	"io"
	"slices"
)

// errDamaged is returned for a page that breaks the file format.
var errDamaged = errors.New("the database file is damaged (run PRAGMA integrity_check)")

// maxRead is the largest page, and so the most that SQLite's file layer is sure to read at once.
const maxRead = 64 << 10

// Reader reads a table's rows from a database file that is not changing.
type Reader struct {
	file             io.ReaderAt
	pageSize, usable int
	pages            uint32
	window           []byte // holds neighbouring leaves, which are read at once
	spare            []byte // holds one interior or overflow page
	payload          []byte // holds a record that overflows its cell
}

// NewReader returns a reader, for one goroutine, of a file of this many pages.
func NewReader(file io.ReaderAt, pages uint32) (*Reader, error) {
	var header [headerSize]byte
	if _, err := file.ReadAt(header[:], 0); err != nil {
		return nil, err
	}
	size := int(be.Uint16(header[pageSizeAt:]))
	if size == 1 { // stands for 65,536, which does not fit in two bytes
		size = maxRead
	}
	return &Reader{
		file:     file,
		pageSize: size,
		usable:   size - int(header[reservedBytesAt]),
		pages:    pages,
		window:   make([]byte, maxRead),
		spare:    make([]byte, size),
	}, nil
}

func (r *Reader) read(into []byte, first uint32) error {
	if first < 2 || first > r.pages { // page 1 holds the schema
		return errDamaged
	}
	_, err := r.file.ReadAt(into, int64(first-1)*int64(r.pageSize))
	return err
}

// Leaves lists the leaf pages of the table with this root, in the order of the file.
func (r *Reader) Leaves(root uint32) ([]uint32, error) {
	const maxDepth = 20
	page := r.spare[:r.usable]
	level := []uint32{root}
	for range maxDepth {
		var below []uint32
		for _, number := range level {
			if err := r.read(r.spare, number); err != nil {
				return nil, err
			}
			if page[0] == tableLeaf && below == nil { // all leaves are at one depth
				slices.Sort(level)
				return level, nil
			}
			if len(below) > int(r.pages) {
				return nil, errDamaged
			}
			var err error
			if below, err = appendChildren(below, page); err != nil {
				return nil, err
			}
		}
		level = below
	}
	return nil, errDamaged
}

// appendChildren appends the numbers of the pages that an interior page of a table points to.
func appendChildren(children []uint32, page []byte) ([]uint32, error) {
	count := int(be.Uint16(page[cellCountAt:]))
	if page[0] != tableInterior || interiorHeaderSize+2*count > len(page) {
		return nil, errDamaged
	}
	for i := range count {
		at := int(be.Uint16(page[interiorHeaderSize+2*i:]))
		if at+4 > len(page) {
			return nil, errDamaged
		}
		children = append(children, be.Uint32(page[at:]))
	}
	return append(children, be.Uint32(page[rightChildAt:])), nil
}

// Rows visits each row on the leaves. A record is valid only during the call.
func (r *Reader) Rows(leaves []uint32, visit func(rowid int64, record []byte) error) error {
	for len(leaves) > 0 {
		first, count := leaves[0], 1
		for count < len(leaves) && int(leaves[count]-first) < maxRead/r.pageSize {
			count++
		}
		pages := int(leaves[count-1] - first + 1)
		if err := r.read(r.window[:pages*r.pageSize], first); err != nil {
			return err
		}

		for _, number := range leaves[:count] {
			page := r.window[int(number-first)*r.pageSize:][:r.usable]
			if err := r.visitLeaf(page, visit); err != nil {
				return err
			}
		}
		leaves = leaves[count:]
	}
	return nil
}

func (r *Reader) visitLeaf(page []byte, visit func(int64, []byte) error) error {
	count := int(be.Uint16(page[cellCountAt:]))
	if page[0] != tableLeaf || leafHeaderSize+2*count > len(page) {
		return errDamaged
	}
	for i := range count {
		at := int(be.Uint16(page[leafHeaderSize+2*i:]))
		size, cell := readVarint(page[min(at, len(page)):])
		rowid, cell := readVarint(cell)

		switch {
		case size > uint64(r.usable-tableLeafOverhead):
			var err error
			if cell, err = r.readOverflow(cell, size); err != nil {
				return err
			}
		case size > uint64(len(cell)) || size == 0:
			return errDamaged
		}

		if err := visit(int64(rowid), cell[:size]); err != nil {
			return err
		}
	}
	return nil
}

// readOverflow joins the start of a payload with the rest, from its chain of overflow pages.
func (r *Reader) readOverflow(cell []byte, size uint64) ([]byte, error) {
	local := localSize(int(min(size, 1<<31)), r.usable, r.usable-tableLeafOverhead)
	if size >= 1<<30 || local+4 > len(cell) {
		return nil, errDamaged
	}
	r.payload = append(r.payload[:0], cell[:local]...)
	for next := be.Uint32(cell[local:]); len(r.payload) < int(size); next = be.Uint32(r.spare) {
		if err := r.read(r.spare, next); err != nil {
			return nil, err
		}
		r.payload = append(r.payload, r.spare[4:r.usable]...)
	}
	return r.payload, nil
}
