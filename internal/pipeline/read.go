package pipeline

import (
	"cmp"
	"errors"
	"os"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/reader"
)

// read starts the pipeline with the stage that reads its files.
func (p *Pipeline) read(spec Spec, options Options) error {
	r, err := p.runtime.newReader(spec, options.Options)
	if err != nil {
		return err
	}
	parse := options.Parse
	if parse == nil {
		parse = reader.Chunk.Parse
	}
	p.Reader = r
	p.Rows = engine.Read(p.graph, "read "+p.names(), r.Chunks, func(chunk reader.Chunk) (*batcher.Batch, error) {
		return p.tally(parse(chunk))
	})
	return nil
}

// newReader returns a reader of the input's files. The options give what Input does not.
func (s Runtime) newReader(spec Spec, options reader.Options) (*reader.Reader, error) {
	in := spec.Input
	if len(in.Files) == 0 {
		return nil, fault.Usage("name a file to read, or - for standard input")
	}
	options.Format, options.Encoding, options.Skip, options.NoHeader = string(in.Format), in.Encoding, in.Skip, in.NoHeader
	options.Footer = in.Footer
	options.Delimiter, options.Quote, options.Escape = byte(in.Delimiter), (*byte)(in.Quote), (*byte)(in.Escape)
	if in.Escape != nil && *in.Escape == *cmp.Or(in.Quote, new(config.Char('"'))) {
		options.Escape = new(byte) // a quote that escapes a quote is plain doubling
	}
	options.MaxRecord, options.BatchRows, options.BatchBytes = int(in.MaxRecord), cmp.Or(s.Budget.BatchSize, options.BatchRows), s.Budget.BatchBytes()
	sources, err := s.sources(spec)
	if err != nil {
		return nil, err
	}
	r, err := reader.New(sources, options)
	if errors.Is(err, reader.ErrUnknownEncoding) {
		err = fault.Usage("--encoding: %w", err)
	}
	return r, err
}

// sources returns a source for each of the input's files.
func (s Runtime) sources(spec Spec) ([]reader.Source, error) {
	var sources []reader.Source
	for _, name := range spec.Files {
		source, err := s.source(spec, name)
		if err != nil {
			return nil, err
		}
		_, isTopic := source.(reader.MessageSource)
		if isTopic && (spec.Format == config.CSV || spec.Encoding != "") {
			return nil, fault.Usage("a message is a JSON object or, with --format lines, plain text, and is in UTF-8")
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// source returns what a name stands for: a source that the job was given, standard input, a URL or a local file.
func (s Runtime) source(spec Spec, name string) (reader.Source, error) {
	if given, ok := spec.Sources[name]; ok {
		return given, nil
	}
	if name == "-" {
		stdin := spec.Stdin
		if stdin == nil {
			stdin = os.Stdin
		}
		return reader.FromReader("standard input", stdin), nil
	}
	remote, isRemote, err := s.OpenRemote(name, s.Remote)
	if err != nil {
		return nil, err
	}
	if isRemote {
		return remote, nil
	}
	return reader.FromPath(name), nil
}
