package kafka

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/loader/loader/config"
)

// securityOptions returns the client's options for the login and for TLS.
func securityOptions(remote config.Remote) ([]kgo.Opt, error) {
	var options []kgo.Opt
	if mechanism := saslMechanism(remote); mechanism != nil {
		options = append(options, kgo.SASL(mechanism))
	}
	if remote.KafkaTLS || remote.KafkaCA != "" || remote.KafkaCert != "" {
		secure, err := tlsConfig(remote)
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(secure))
	}
	return options, nil
}

// saslMechanism returns nil if there is no login.
func saslMechanism(remote config.Remote) sasl.Mechanism {
	switch strings.ToLower(remote.KafkaSASL) {
	case "plain":
		return plain.Auth{User: remote.KafkaUser, Pass: remote.KafkaPassword}.AsMechanism()
	case "scram-sha-256":
		return scram.Auth{User: remote.KafkaUser, Pass: remote.KafkaPassword}.AsSha256Mechanism()
	case "scram-sha-512":
		return scram.Auth{User: remote.KafkaUser, Pass: remote.KafkaPassword}.AsSha512Mechanism()
	}
	return nil
}

func tlsConfig(remote config.Remote) (*tls.Config, error) {
	secure := new(tls.Config)
	if remote.KafkaCA != "" {
		pem, err := os.ReadFile(remote.KafkaCA)
		if err != nil {
			return nil, fmt.Errorf("--kafka-ca: %w", err)
		}
		secure.RootCAs = x509.NewCertPool()
		if !secure.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--kafka-ca: %s holds no PEM certificate", remote.KafkaCA)
		}
	}
	if remote.KafkaCert != "" {
		pair, err := tls.LoadX509KeyPair(remote.KafkaCert, remote.KafkaKey)
		if err != nil {
			return nil, fmt.Errorf("--kafka-cert: %w", err)
		}
		secure.Certificates = []tls.Certificate{pair}
	}
	return secure, nil
}
