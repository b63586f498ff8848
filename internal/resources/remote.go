package resources

import (
	"context"
	"io"
	"maps"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/bucket"
	"github.com/loader/loader/internal/fault"
	"github.com/loader/loader/internal/render"
	"github.com/loader/loader/internal/topic"
	"github.com/loader/loader/reader"
)

// sources adds the input's topics and objects to those that were given.
func (s Shares) sources(in config.Input, given map[string]reader.Source) (map[string]reader.Source, error) {
	sources := map[string]reader.Source{}
	maps.Copy(sources, given)
	for _, name := range in.Files {
		switch _, known := given[name]; {
		case known:
		case topic.IsURL(name):
			t, err := topic.New(name, s.Remote)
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
		if sources[name].Messages != nil && (in.Format == "csv" || in.Encoding != "") {
			return nil, fault.Usage("a message is a JSON object or, with --format lines, plain text, and is in UTF-8")
		}
	}
	return sources, nil
}

// NewWriter returns a writer of a format to out, or one to a topic, which lasts until ctx ends. Key and lines are for that.
func (s Shares) NewWriter(ctx context.Context, out io.Writer, to render.Format, key []string, lines bool) (render.Writer, error) {
	if !topic.IsURL(string(to)) {
		w, err := render.New(out, to)
		if err != nil {
			return nil, fault.Usage("--to: %w", err)
		}
		return w, nil
	}
	t, err := topic.New(string(to), s.Remote)
	if err != nil {
		return nil, err
	}
	return t.Writer(ctx, key, lines)
}
