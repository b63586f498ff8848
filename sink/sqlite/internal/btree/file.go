// Package btree reads and writes the pages of a SQLite file where going through
// SQL would take several times as long. It follows https://www.sqlite.org/fileformat2.html.
//
// It writes only to a new file that nobody else has open, from entries that are
// already in order. SQLite creates the file and the empty trees. File appends
// their pages, overwrites their roots and updates the file's header.
package btree

import (
	"encoding/binary"
	"errors"
	"math"
	"os"

	"github.com/loader/loader/internal/platform/writeback"
)

var be = binary.BigEndian

const (
	// PageSize suits reloads, which rewrite a whole page twice for each changed row.
	PageSize = 2048
	// lockPage covers the bytes at 1 GiB that SQLite locks, and holds no data.
	lockPage   = 1<<30/PageSize + 1
	bufferSize = 1 << 20
)

// File appends pages to a database. Its first error sticks, and Finish returns it.
type File struct {
	file    *os.File
	header  [100]byte
	written uint32 // pages
	buffer  []byte // the pages that follow those
	err     error
}

// Open checks that a database has the settings that this package assumes.
func Open(file *os.File) (*File, error) {
	f := &File{file: file, buffer: make([]byte, 0, bufferSize+PageSize)}
	if _, err := file.ReadAt(f.header[:], 0); err != nil {
		return nil, err
	}
	h := f.header[:]
	pageSize, reserved, format, autoVacuum, encoding := be.Uint16(h[16:]), h[20], be.Uint32(h[44:]), be.Uint32(h[52:]), be.Uint32(h[56:])
	if pageSize != PageSize || reserved != 0 || format != 4 || autoVacuum != 0 || encoding != 1 {
		return nil, errors.New("the new database does not have the expected page format")
	}
	f.written = be.Uint32(h[28:])
	return f, nil
}

// next returns the number that the next page will have.
func (f *File) next() uint32 {
	number := f.written + uint32(len(f.buffer)/PageSize) + 1
	if number == lockPage {
		return number + 1
	}
	return number
}

// add appends a page, which is padded with zeros, and returns its number.
func (f *File) add(parts ...[]byte) uint32 {
	number := f.next()
	if number == math.MaxUint32-1 {
		f.err = errors.New("the table is too large for one SQLite file")
	}
	end := int(number-f.written) * PageSize
	f.buffer = append(f.buffer, make([]byte, end-PageSize-len(f.buffer))...)
	for _, part := range parts {
		f.buffer = append(f.buffer, part...)
	}
	if f.buffer = append(f.buffer, make([]byte, end-len(f.buffer))...); len(f.buffer) >= bufferSize {
		f.flush()
	}
	return number
}

func (f *File) flush() {
	offset := int64(f.written) * PageSize
	f.writeAt(f.buffer, offset)
	writeback.Start(f.file, offset, int64(len(f.buffer)))
	f.written, f.buffer = f.written+uint32(len(f.buffer)/PageSize), f.buffer[:0]
}

func (f *File) writeAt(data []byte, offset int64) {
	if f.err == nil {
		_, f.err = f.file.WriteAt(data, offset)
	}
}

// Err returns the first error so far.
func (f *File) Err() error { return f.err }

// Finish writes the header. Raising its change counter makes SQLite drop any pages that it has cached.
func (f *File) Finish() error {
	f.flush()
	changes := be.Uint32(f.header[24:]) + 1
	be.PutUint32(f.header[24:], changes)
	be.PutUint32(f.header[28:], f.written)
	be.PutUint32(f.header[92:], changes)
	f.writeAt(f.header[:], 0)
	return f.err
}

// appendPayload appends what a cell holds of a payload, and puts the rest in a chain of overflow pages.
func (f *File) appendPayload(cell, payload []byte, maxLocal int) []byte {
	const perPage = PageSize - 4
	if len(payload) <= maxLocal {
		return append(cell, payload...)
	}
	local := localSize(len(payload), PageSize, maxLocal)
	cell = be.AppendUint32(append(cell, payload[:local]...), f.next())
	for rest := payload[local:]; len(rest) > 0; {
		var link [4]byte
		n := min(len(rest), perPage)
		if following := f.next() + 1; n < len(rest) && following == lockPage {
			be.PutUint32(link[:], following+1)
		} else if n < len(rest) {
			be.PutUint32(link[:], following)
		}
		f.add(link[:], rest[:n])
		rest = rest[n:]
	}
	return cell
}

// localSize returns how much of a payload that overflows stays in its cell.
func localSize(payload, usable, maxLocal int) int {
	minLocal := (usable-12)*32/255 - 23
	if local := minLocal + (payload-minLocal)%(usable-4); local <= maxLocal {
		return local
	}
	return minLocal
}
