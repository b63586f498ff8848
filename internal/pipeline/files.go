package pipeline

import (
	"fmt"
	"sort"

	"github.com/loader/loader/batcher"
)

// Name is what the names of stages call the pipeline's files.
func (p *Pipeline) Name() string {
	files := p.Reader.Files()
	if len(files) > 1 {
		return files[0].Name + " and others"
	}
	return files[0].Name
}

// FileOf returns the position of the file that a line of a batch is in. Once reading has ended, the schema may be nil.
func (p *Pipeline) FileOf(schema *batcher.Schema, line int64) int {
	files := p.Reader.Files()
	if len(files) == 1 {
		return 0
	}
	if schema != nil && schema.File != batcher.AnyFile {
		return schema.File
	}
	// Rows are mixed only after all the files have been read, so every offset is known.
	return sort.Search(len(files)-1, func(i int) bool { return line <= files[i+1].Offset })
}

// Locate turns a row's line, which counts on through the files, into a file and a line that a person can look up.
func (p *Pipeline) Locate(schema *batcher.Schema, line int64) (file string, own int64) {
	return p.Reader.Files()[p.FileOf(schema, line)].Locate(line)
}

// ErrorAt puts a row's file and line in front of an error.
func (p *Pipeline) ErrorAt(schema *batcher.Schema, line int64, err error) error {
	file, own := p.Locate(schema, line)
	return fmt.Errorf("%s:%d: %w", file, own, err)
}
