package pipeline

import (
	"cmp"
	"errors"
	"maps"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/reader"
)

// newReader returns a reader of the input's files. The options give what Input does not.
func (s Runtime) newReader(spec Spec, options reader.Options) (*reader.Reader, error) {
	in := spec.Input
	if len(in.Files) == 0 {
		return nil, fault.Usage("name a file to read, or - for standard input")
	}
	options.Format, options.Encoding, options.Skip, options.NoHeader = reader.Format(in.Format), in.Encoding, in.Skip, in.NoHeader
	options.Footer = in.Footer
	options.Delimiter, options.Quote, options.Escape = byte(in.Delimiter), (*byte)(in.Quote), (*byte)(in.Escape)
	if in.Escape != nil && *in.Escape == *cmp.Or(in.Quote, new(config.Char('"'))) {
		options.Escape = new(byte) // a quote that escapes a quote is plain doubling
	}
	options.MaxRecord, options.BatchRows, options.BatchBytes, options.Stdin = int(in.MaxRecord), cmp.Or(s.Budget.BatchSize, options.BatchRows), s.Budget.BatchBytes(), spec.Stdin
	sources, err := s.sources(in, spec.Sources)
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
func (s Runtime) sources(in config.Input, given map[string]reader.Source) (map[string]reader.Source, error) {
	sources := map[string]reader.Source{}
	maps.Copy(sources, given)
	for _, name := range in.Files {
		if _, known := given[name]; !known {
			source, isRemote, err := s.OpenRemote(name, s.Remote)
			if err != nil {
				return nil, err
			}
			if isRemote {
				sources[name] = source
			}
		}
		if sources[name].Messages != nil && (in.Format == config.CSV || in.Encoding != "") {
			return nil, fault.Usage("a message is a JSON object or, with --format lines, plain text, and is in UTF-8")
		}
	}
	return sources, nil
}
