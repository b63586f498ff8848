package batcher

// Schema names the values of a batch's rows. It never changes once a batch has it.
type Schema struct {
	Names []string
	// Types has a type for each name if the format has typed columns, and is nil if not.
	// A column whose type is "" has it inferred from its values.
	Types []Type
	// Since is the line on which each name first appears in the batch or its header.
	Since []int64
	// File is the position of the rows' file among those being read, or AnyFile.
	File int
	// Open is set if the file's later batches may bring more names, as in JSON.
	Open bool
}

// TypeOf returns the type that the format gave a column, or "".
func (s *Schema) TypeOf(position int) Type {
	if position >= len(s.Types) {
		return ""
	}
	return s.Types[position]
}

// AnyFile is the File of a batch in which a stage has mixed the files' rows.
const AnyFile = -1

// Source returns the position of the file that the rows are accounted to, which for mixed rows is the first.
func (s *Schema) Source() int { return max(s.File, 0) }
