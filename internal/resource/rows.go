package resource

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/configfile"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/resource/bucket"
	"github.com/loader/loader/internal/stream/kafka"
	"github.com/loader/loader/internal/tool/render"
	"github.com/loader/loader/reader"
)

// NewReader returns a reader of the input's files. The options give what Input does not.
func (s Shares) NewReader(in config.Input, stdin io.Reader, options reader.Options) (*reader.Reader, error) {
	if len(in.Files) == 0 {
		return nil, fault.Usage("name a file to read, or - for standard input")
	}
	options.Format, options.Encoding, options.Skip, options.NoHeader = reader.Format(in.Format), in.Encoding, in.Skip, in.NoHeader
	options.Footer = in.Footer
	options.Delimiter, options.Quote, options.Escape = byte(in.Delimiter), (*byte)(in.Quote), (*byte)(in.Escape)
	if in.Escape != nil && *in.Escape == *cmp.Or(in.Quote, new(config.Char('"'))) {
		options.Escape = new(byte) // a quote that escapes a quote is plain doubling
	}
	options.MaxRecord, options.BatchRows, options.BatchBytes, options.Stdin = int(in.MaxRecord), cmp.Or(s.BatchSize, options.BatchRows), s.batchBytes, stdin
	sources, err := s.sources(in, options.Sources)
	if err != nil {
		return nil, err
	}
	options.Sources = sources
	r, err := reader.New(in.Files, options)
	if errors.Is(err, reader.ErrUnknownEncoding) {
		err = fault.Usage("--encoding: %w", err)
	}
	return r, err
}

// sources adds the input's topics and objects to those that were given.
func (s Shares) sources(in config.Input, given map[string]reader.Source) (map[string]reader.Source, error) {
	sources := map[string]reader.Source{}
	maps.Copy(sources, given)
	for _, name := range in.Files {
		switch _, known := given[name]; {
		case known:
		case configfile.IsTopic(name):
			t, err := kafka.New(name, s.Remote)
			if err != nil {
				return nil, err
			}
			sources[name] = reader.Source{Messages: t.Read}
		case bucket.IsURL(name):
			b, key, err := bucket.Open(name, s.Remote.S3Endpoint)
			if err != nil {
				return nil, err
			}
			sources[name] = b.Source(key, "", -1)
		}
		if sources[name].Messages != nil && (in.Format == config.CSV || in.Encoding != "") {
			return nil, fault.Usage("a message is a JSON object or, with --format lines, plain text, and is in UTF-8")
		}
	}
	return sources, nil
}

// NewWriter returns a writer of a format to out, or one to a topic, which lasts until ctx ends. Key and lines are for that.
func (s Shares) NewWriter(ctx context.Context, out io.Writer, to render.Format, key []string, lines bool) (render.Writer, error) {
	if !configfile.IsTopic(string(to)) {
		w, err := render.New(out, to)
		if err != nil {
			return nil, fault.Usage("--to: %w", err)
		}
		return w, nil
	}
	t, err := kafka.New(string(to), s.Remote)
	if err != nil {
		return nil, err
	}
	return t.Writer(ctx, key, lines)
}
