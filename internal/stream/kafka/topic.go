// Package kafka reads and writes Kafka topics.
package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/platform/fault"
)

// Topic is a topic and the way to it.
type Topic struct {
	URL, Name string
	options   []kgo.Opt
}

var form = regexp.MustCompile(`^kafka://([^/@?\s,]+(?:,[^/@?\s,]+)*)/([a-zA-Z0-9._-]{1,249})$`)

// patience is how long a broker may take over a request, retries included.
const patience = 10 * time.Second

// New reads kafka://BROKER[,BROKER]/TOPIC. It does not connect.
func New(url string, r config.Remote) (*Topic, error) {
	match := form.FindStringSubmatch(url)
	if match == nil { // the message leaves out the URL, which may have a password
		return nil, fault.Usage("a topic is written kafka://HOST:PORT/TOPIC, with commas between several brokers (for a login, see --kafka-sasl)")
	}
	t := &Topic{URL: url, Name: match[2], options: []kgo.Opt{
		kgo.SeedBrokers(strings.Split(match[1], ",")...), kgo.ClientID("loader"), kgo.DisableClientMetrics(), kgo.RetryTimeout(patience / 2),
	}}
	switch login := (scram.Auth{User: r.KafkaUser, Pass: r.KafkaPassword}); strings.ToLower(r.KafkaSASL) {
	case "plain":
		t.options = append(t.options, kgo.SASL(plain.Auth{User: r.KafkaUser, Pass: r.KafkaPassword}.AsMechanism()))
	case "scram-sha-256":
		t.options = append(t.options, kgo.SASL(login.AsSha256Mechanism()))
	case "scram-sha-512":
		t.options = append(t.options, kgo.SASL(login.AsSha512Mechanism()))
	}
	if r.KafkaTLS || r.KafkaCA != "" || r.KafkaCert != "" {
		secure, err := tlsConfig(r)
		if err != nil {
			return nil, fault.Usage("%w", err)
		}
		t.options = append(t.options, kgo.DialTLSConfig(secure))
	}
	return t, nil
}

func tlsConfig(r config.Remote) (*tls.Config, error) {
	secure := new(tls.Config)
	if r.KafkaCA != "" {
		pem, err := os.ReadFile(r.KafkaCA)
		if err != nil {
			return nil, fmt.Errorf("--kafka-ca: %w", err)
		}
		if secure.RootCAs = x509.NewCertPool(); !secure.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--kafka-ca: %s holds no PEM certificate", r.KafkaCA)
		}
	}
	if r.KafkaCert != "" {
		pair, err := tls.LoadX509KeyPair(r.KafkaCert, r.KafkaKey)
		if err != nil {
			return nil, fmt.Errorf("--kafka-cert: %w", err)
		}
		secure.Certificates = []tls.Certificate{pair}
	}
	return secure, nil
}

func (t *Topic) client(options ...kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(slices.Concat(t.options, options)...)
	if err != nil {
		return nil, fault.Usage("%s: %w", t.URL, err)
	}
	return client, nil
}

func (t *Topic) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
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
