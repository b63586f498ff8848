package stage

import (
	"slices"
)

// Rejects counts rejected rows. The zero value is none.
type Rejects struct {
	byFile []int64
	// Unkeyed counts those whose key could not be read.
	Unkeyed int64
}

// Rejects returns the rows that were rejected while the files were read. None of them has a known key, since a stage
// may have been about to change it.
func (r *Result) Rejects() Rejects {
	rejects := Rejects{Unkeyed: r.Input.Rejected}
	for i, file := range r.Input.Files {
		rejects.Add(i, file.Rejected)
	}
	return rejects
}

// Add counts some rows of a file.
func (r *Rejects) Add(file int, rows int64) {
	for len(r.byFile) <= file {
		r.byFile = append(r.byFile, 0)
	}
	r.byFile[file] += rows
}

// Plus returns the sum of two counts, and changes neither.
func (r Rejects) Plus(other Rejects) Rejects {
	sum := Rejects{byFile: slices.Clone(r.byFile), Unkeyed: r.Unkeyed + other.Unkeyed}
	for file, rows := range other.byFile {
		sum.Add(file, rows)
	}
	return sum
}

// Of returns the number in one file.
func (r Rejects) Of(file int) int64 {
	if file >= len(r.byFile) {
		return 0
	}
	return r.byFile[file]
}

// Total returns the number in all the files.
func (r Rejects) Total() int64 {
	var total int64
	for _, rows := range r.byFile {
		total += rows
	}
	return total
}
