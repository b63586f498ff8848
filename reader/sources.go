package reader

import (
	"context"
	"io"
)

// Source is one input.
type Source interface {
	// Name is what messages call the input. Its extension is a hint at the format.
	Name() string
	// Open returns the input's bytes, as they are stored.
	Open(ctx context.Context) (io.ReadCloser, error)
}

// FromPath returns the local file or named pipe at path.
func FromPath(path string) Source { return &source{name: path, path: path} }

// FromReader returns a source that reads r, once. It does not close r.
func FromReader(name string, r io.Reader) Source { return &source{name: name, size: -1, stream: r} }

// FromFunc returns a source whose bytes come from open. The size is -1 if it is not known.
func FromFunc(name string, size int64, open func(ctx context.Context) (io.ReadCloser, error)) Source {
	return &source{name: name, size: size, open: open}
}

// MessageSource is a source whose records need no cutting.
type MessageSource interface {
	Source
	Messages(ctx context.Context, emit func([]Message) error) error
}

type source struct {
	name   string
	size   int64
	path   string
	stream io.Reader
	open   func(ctx context.Context) (io.ReadCloser, error)
}

func (s *source) Name() string { return s.name }

func (s *source) Open(ctx context.Context) (io.ReadCloser, error) {
	if s.open != nil {
		return s.open(ctx)
	}
	return s.openLocal(ctx)
}
