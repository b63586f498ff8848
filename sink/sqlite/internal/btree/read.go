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
	window, spare    []byte
	payload          []byte
}

// NewReader returns a reader, for one goroutine, of a file of this many pages.
func NewReader(file io.ReaderAt, pages uint32) (*Reader, error) {
	var header [100]byte
	if _, err := file.ReadAt(header[:], 0); err != nil {
		return nil, err
	}
	size := int(be.Uint16(header[16:]))
	if size == 1 {
		size = maxRead
	}
	return &Reader{file: file, pageSize: size, usable: size - int(header[20]), pages: pages, window: make([]byte, maxRead), spare: make([]byte, size)}, nil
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
	page, level := r.spare[:r.usable], []uint32{root}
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
			count := int(be.Uint16(page[3:]))
			if page[0] != tableInterior || 12+2*count > len(page) || len(below) > int(r.pages) {
				return nil, errDamaged
			}
			for i := range count {
				at := int(be.Uint16(page[12+2*i:]))
				if at+4 > len(page) {
					return nil, errDamaged
				}
				below = append(below, be.Uint32(page[at:]))
			}
			below = append(below, be.Uint32(page[8:]))
		}
		level = below
	}
	return nil, errDamaged
}

// Rows visits each row on the leaves. A record is valid only during the call.
func (r *Reader) Rows(leaves []uint32, visit func(rowid int64, record []byte) error) error {
	for len(leaves) > 0 {
		first, count := leaves[0], 1
		for count < len(leaves) && int(leaves[count]-first) < maxRead/r.pageSize {
			count++
		}
		if err := r.read(r.window[:int(leaves[count-1]-first+1)*r.pageSize], first); err != nil {
			return err
		}
		for _, number := range leaves[:count] {
			if err := r.leaf(r.window[int(number-first)*r.pageSize:][:r.usable], visit); err != nil {
				return err
			}
		}
		leaves = leaves[count:]
	}
	return nil
}

func (r *Reader) leaf(page []byte, visit func(int64, []byte) error) error {
	count := int(be.Uint16(page[3:]))
	if page[0] != tableLeaf || 8+2*count > len(page) {
		return errDamaged
	}
	for i := range count {
		size, cell := readVarint(page[min(int(be.Uint16(page[8+2*i:])), len(page)):])
		rowid, cell := readVarint(cell)
		var err error
		switch {
		case size > uint64(r.usable-35):
			cell, err = r.gather(cell, size)
		case size > uint64(len(cell)) || size == 0:
			err = errDamaged
		}
		if err == nil {
			err = visit(int64(rowid), cell[:size])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// gather joins the start of a payload with the rest, from its chain of overflow pages.
func (r *Reader) gather(cell []byte, size uint64) ([]byte, error) {
	local := localSize(int(min(size, 1<<31)), r.usable, r.usable-35)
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
