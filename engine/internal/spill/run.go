package spill

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/klauspost/compress/s2"
)

// runFile holds sorted runs, end to end. It has no name, so the system frees it
// however the process ends. Whole records go in blocks, each behind its length in
// 4 bytes, and perhaps compressed.
type runFile struct {
	budget       *Budget
	compressed   bool
	blockSize    int
	block, spare []byte
	dir          string
	file         *os.File
	out          *bufio.Writer
	size         int64
	largest      int // the largest block of the run that is being written
}

// run is a sorted sequence of records. Partition p lies from bounds[p] to bounds[p+1].
type run struct {
	file   *runFile
	bounds []int64
	// largest is the size of its largest block, which a reader must hold whole.
	largest int
}

const blockHeader = 4

func createRunFile(o *Options) (*runFile, error) {
	f := &runFile{
		budget:     o.Budget,
		dir:        cmp.Or(o.Dir, os.TempDir()),
		compressed: o.Compress,
		blockSize:  o.Budget.blockSize(),
	}
	file, err := os.CreateTemp(f.dir, ".loader-spill-")
	if err != nil {
		return nil, f.explain(err)
	}
	f.file = file
	if err := os.Remove(file.Name()); err != nil {
		f.close()
		return nil, f.explain(err)
	}
	f.out = bufio.NewWriterSize(file, 256<<10)
	return f, nil
}

// writeRun calls fill for each partition in turn, which calls write for its records in order.
func (f *runFile) writeRun(fill func(partition int) error) (run, error) {
	r := run{file: f, bounds: make([]int64, 1, Partitions+1)}
	r.bounds[0] = f.size
	f.largest = 0
	for partition := range Partitions {
		if err := fill(partition); err != nil {
			return r, err
		}
		f.endBlock()
		r.bounds = append(r.bounds, f.size)
	}
	r.largest = f.largest
	if f.largest > f.blockSize { // The file outlives its last run, and need not keep room for such a record.
		f.block, f.spare = nil, nil
	}
	f.budget.Spilled.Add(f.size - r.bounds[0])
	return r, f.explain(f.out.Flush())
}

func (f *runFile) write(r record) {
	r = r[:r.size()]
	if len(f.block)+len(r) > f.blockSize {
		f.endBlock()
	}
	f.block = append(f.block, r...)
}

func (f *runFile) endBlock() {
	data := f.block
	if len(data) == 0 {
		return
	}
	f.largest = max(f.largest, len(data))
	if f.compressed {
		f.spare = s2.EncodeSnappy(f.spare[:cap(f.spare)], data)
		data = f.spare
	}

	// The writer keeps its first error, and Flush returns it.
	_, _ = f.out.Write(le.AppendUint32(f.out.AvailableBuffer(), uint32(len(data))))
	_, _ = f.out.Write(data)
	f.size += int64(blockHeader + len(data))
	f.block = f.block[:0]
}

// close has no error to report: nothing in the file is needed afterwards.
func (f *runFile) close() { _ = f.file.Close() }

func (f *runFile) explain(err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("temporary file in %s: %w (choose another folder with --temp-dir, or raise --memory)", f.dir, err)
}

// runReader reads the records in part of a run.
type runReader struct {
	file      *runFile
	next, end int64 // the part of the file that is still to be read
	buf       []byte
	unread    []byte // the part of buf that follows the current block
	plain     []byte // room to decompress a block in
	block     []byte // the unread records of the current block
	head      record // valid until advance; nil at the end
}

func (r *runReader) advance() error {
	r.head = nil
	if len(r.block) == 0 {
		if err := r.nextBlock(); err != nil || len(r.block) == 0 {
			return err
		}
	}
	size := record(r.block).size()
	r.head, r.block = r.block[:size], r.block[size:]
	return nil
}

func (r *runReader) nextBlock() error {
	if len(r.unread) == 0 && r.next == r.end {
		return nil
	}
	if len(r.unread) < blockHeader {
		if err := r.fill(blockHeader); err != nil {
			return err
		}
	}
	size := blockHeader + int(le.Uint32(r.unread))
	if len(r.unread) < size {
		if err := r.fill(size); err != nil {
			return err
		}
	}

	r.block = r.unread[blockHeader:size]
	r.unread = r.unread[size:]
	if len(r.unread) == 0 {
		r.unread = nil // An empty slice would keep the buffer of a large block alive.
	}
	if !r.file.compressed {
		return nil
	}
	var err error
	r.block, err = s2.Decode(r.plain, r.block)
	return r.file.explain(err)
}

// fill reads until at least need bytes are unread.
func (r *runReader) fill(need int) error {
	buf := r.buf
	if need > len(buf) {
		buf = make([]byte, need) // for this block only
	}
	kept := copy(buf, r.unread)
	limit := min(int64(len(buf)), int64(kept)+r.end-r.next)
	n, err := r.file.file.ReadAt(buf[kept:limit], r.next)
	r.next += int64(n)
	r.unread = buf[:kept+n]
	return r.file.explain(err)
}
