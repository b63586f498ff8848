// Package kafka reads and writes Kafka topics.
//
// New parses a topic's URL. The Topic makes a Consumer, which reads batches from the offsets that its caller has
// stored, or a writer, which publishes rows.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/platform/fault"
)

// Topic is a topic, and how to connect to its brokers.
type Topic struct {
	URL, Name string
	options   []kgo.Opt
	// maxMessage is the most bytes in a batch that is published, and so in one message.
	maxMessage int
}

// urlPattern captures the brokers and the topic's name.
var urlPattern = regexp.MustCompile(`^kafka://([^/@?\s,]+(?:,[^/@?\s,]+)*)/([a-zA-Z0-9._-]{1,249})$`)

// requestTimeout is how long a broker may take over a request, retries included.
const requestTimeout = 10 * time.Second

const (
	// defaultMaxMessage is what brokers of every version take by default.
	defaultMaxMessage = 1_000_012
	// minTransfer is the client's own limit on a request or an answer, which only a larger message needs raised.
	minTransfer = 100 << 20
)

// New parses kafka://BROKER[,BROKER]/TOPIC. It does not connect.
func New(url string, remote config.Remote) (*Topic, error) {
	match := urlPattern.FindStringSubmatch(url)
	if match == nil {
		// The message leaves out the URL, which may have a password.
		return nil, fault.Usage("a topic is written kafka://HOST:PORT/TOPIC, " +
			"with commas between several brokers (for a login, see --kafka-sasl)")
	}
	security, err := securityOptions(remote)
	if err != nil {
		return nil, fault.Usage("%w", err)
	}

	maxMessage := cmp.Or(int(remote.KafkaMaxMessage), defaultMaxMessage)
	maxTransfer := int32(max(2*maxMessage, minTransfer))
	options := []kgo.Opt{
		kgo.SeedBrokers(strings.Split(match[1], ",")...),
		kgo.ClientID("loader"),
		kgo.DisableClientMetrics(),
		kgo.RetryTimeout(requestTimeout / 2),
		kgo.BrokerMaxWriteBytes(maxTransfer),
		kgo.BrokerMaxReadBytes(maxTransfer),
	}
	return &Topic{URL: url, Name: match[2], options: append(options, security...), maxMessage: maxMessage}, nil
}

func (t *Topic) newClient(options ...kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(slices.Concat(t.options, options)...)
	if err != nil {
		return nil, fault.Usage("%s: %w", t.URL, err)
	}
	return client, nil
}

// describeError names the topic in a client's error, and puts the common ones in plain words.
func (t *Topic) describeError(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return fmt.Errorf("%s: there is no such topic", t.URL)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s: the broker does not answer", t.URL)
	default:
		return fmt.Errorf("%s: %w", t.URL, err)
	}
}
