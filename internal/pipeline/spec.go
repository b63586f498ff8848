package pipeline

import (
	"io"

	"github.com/loader/loader/config"
	"github.com/loader/loader/reader"
)

// Spec says what a job reads, and which stages its rows go through.
type Spec struct {
	config.Input
	// Stdin is read for the file "-". The default is the process's own.
	Stdin io.Reader
	// Sources stand in for the files of these names.
	Sources map[string]reader.Source
}
