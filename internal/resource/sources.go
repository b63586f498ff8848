package resource

import (
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/resource/bucket"
	"github.com/loader/loader/internal/stream/kafka"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/reader/formats"
)

// openRemote has a case for each kind of URL that can be read. It reports false for any other name.
func openRemote(name string, remote config.Remote) (reader.Source, bool, error) {
	switch {
	case config.IsTopic(name):
		topic, err := kafka.New(name, remote)
		if err != nil {
			return nil, true, err
		}
		return formats.FromMessages(name, topic.Read), true, nil
	case bucket.IsURL(name):
		store, key, err := bucket.Open(name, remote.S3Endpoint)
		if err != nil {
			return nil, true, err
		}
		return store.Source(name, key), true, nil
	}
	return nil, false, nil
}
