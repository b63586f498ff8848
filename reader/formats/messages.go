// Package formats has the formats that the loader reads.
package formats

import (
	"context"
	"errors"
	"io"

	"github.com/loader/loader/reader"
)

// FromMessages returns a source of records that came one by one: JSON objects, or else plain lines.
// The function read hands them to emit, and returns emit's error if that fails.
func FromMessages(name string, read func(ctx context.Context, emit func([]reader.Message) error) error) reader.Source {
	return messages{name: name, read: read}
}

type messages struct {
	name string
	read func(ctx context.Context, emit func([]reader.Message) error) error
}

func (m messages) Name() string { return m.name }

func (messages) Open(context.Context) (io.ReadCloser, error) { return nil, errors.ErrUnsupported }

func (m messages) Messages(ctx context.Context, emit func([]reader.Message) error) error {
	return m.read(ctx, emit)
}
