package spill

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// runFile holds sorted runs, end to end. It has no name, so the system frees it
// however the process ends.
type runFile struct {
	dir  string
	file *os.File
	out  *bufio.Writer
	size int64
}

// run is a sorted sequence of records. Partition p lies from bounds[p] to bounds[p+1].
type run struct {
	file   *runFile
	bounds []int64
}

func createRunFile(dir string) (*runFile, error) {
	if dir == "" {
		dir = os.TempDir()
	}
	f := &runFile{dir: dir}
	var err error
	if f.file, err = os.CreateTemp(dir, "loader-spill-"); err != nil {
		return nil, f.explain(err)
	}
	if err := os.Remove(f.file.Name()); err != nil {
		f.close()
		return nil, f.explain(err)
	}
	f.out = bufio.NewWriterSize(f.file, 256<<10)
	return f, nil
}

// writeRun calls fill for each partition in turn, which calls write for its records in order.
func (f *runFile) writeRun(fill func(partition int) error) (run, error) {
	r := run{file: f, bounds: make([]int64, 1, Partitions+1)}
	r.bounds[0] = f.size
	for partition := range Partitions {
		if err := fill(partition); err != nil {
			return r, err
		}
		r.bounds = append(r.bounds, f.size)
	}
	return r, f.explain(f.out.Flush())
}

func (f *runFile) write(r record) {
	n, _ := f.out.Write(r[:r.size()]) // an error sticks, and Flush returns it
	f.size += int64(n)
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
	next, end int64
	buf       []byte
	unread    []byte
	head      record // valid until advance; nil at the end
}

func (r *runReader) advance() error {
	if len(r.unread) == 0 && r.next == r.end {
		r.head = nil
		return nil
	}
	if len(r.unread) < recordHeader {
		if err := r.fill(recordHeader); err != nil {
			return err
		}
	}
	size := record(r.unread).size()
	if len(r.unread) < size {
		if err := r.fill(size); err != nil {
			return err
		}
	}
	r.head, r.unread = r.unread[:size], r.unread[size:]
	return nil
}

// fill reads until at least need bytes are unread.
func (r *runReader) fill(need int) error {
	buf := r.buf
	if need > len(buf) {
		buf = make([]byte, need) // for this record only
	}
	kept := copy(buf, r.unread)
	n, err := r.file.file.ReadAt(buf[kept:min(int64(len(buf)), int64(kept)+r.end-r.next)], r.next)
	r.next += int64(n)
	r.unread = buf[:kept+n]
	return r.file.explain(err)
}
