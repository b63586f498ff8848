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
	// PageSize suits the daily reload, which rewrites a whole page twice for each changed row.
	PageSize = 2048
	// lockPage covers the bytes at 1 GiB that SQLite locks, and holds no data.
	lockPage   = 1<<30/PageSize + 1
	bufferSize = 1 << 20
)

// The size of the file's header, and the offsets of its fields.
const (
	headerSize = 100

	pageSizeAt        = 16
	reservedBytesAt   = 20
	changeCounterAt   = 24
	pageCountAt       = 28
	schemaFormatAt    = 44
	autoVacuumAt      = 52
	textEncodingAt    = 56
	versionValidForAt = 92
)

// File appends pages to a database. After an error it writes nothing more, and Finish returns that error.
type File struct {
	file    *os.File
	header  [headerSize]byte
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
	if !canWrite(f.header[:]) {
		return nil, errors.New("the new database does not have the expected page format")
	}
	f.written = be.Uint32(f.header[pageCountAt:])
	return f, nil
}

func canWrite(header []byte) bool {
	const schemaFormat, utf8Encoding = 4, 1
	return be.Uint16(header[pageSizeAt:]) == PageSize &&
		header[reservedBytesAt] == 0 &&
		be.Uint32(header[schemaFormatAt:]) == schemaFormat &&
		be.Uint32(header[autoVacuumAt:]) == 0 &&
		be.Uint32(header[textEncodingAt:]) == utf8Encoding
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
	f.buffer = append(f.buffer, make([]byte, end-PageSize-len(f.buffer))...) // the lock page, if it was skipped
	for _, part := range parts {
		f.buffer = append(f.buffer, part...)
	}
	f.buffer = append(f.buffer, make([]byte, end-len(f.buffer))...)

	if len(f.buffer) >= bufferSize {
		f.flush()
	}
	return number
}

func (f *File) flush() {
	offset := int64(f.written) * PageSize
	f.writeAt(f.buffer, offset)
	writeback.Start(f.file, offset, int64(len(f.buffer)))
	f.written += uint32(len(f.buffer) / PageSize)
	f.buffer = f.buffer[:0]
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
	changes := be.Uint32(f.header[changeCounterAt:]) + 1
	be.PutUint32(f.header[changeCounterAt:], changes)
	be.PutUint32(f.header[pageCountAt:], f.written)
	be.PutUint32(f.header[versionValidForAt:], changes)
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
	cell = append(cell, payload[:local]...)
	cell = be.AppendUint32(cell, f.next())

	for rest := payload[local:]; len(rest) > 0; {
		var link [4]byte // the number of the chain's next page, or 0 on its last
		n := min(len(rest), perPage)
		if n < len(rest) {
			following := f.next() + 1
			if following == lockPage {
				following++
			}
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
