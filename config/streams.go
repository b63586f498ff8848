package config

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// Remote says how to reach Kafka and S3.
type Remote struct {
	KafkaTLS      bool   `koanf:"kafka-tls"`
	KafkaCA       string `koanf:"kafka-ca"`
	KafkaCert     string `koanf:"kafka-cert"`
	KafkaKey      string `koanf:"kafka-key"`
	KafkaSASL     string `koanf:"kafka-sasl"`
	KafkaUser     string `koanf:"kafka-user"`
	KafkaPassword string `koanf:"kafka-password"`
	S3Endpoint    string `koanf:"s3-endpoint"`
}

// Streaming says how to read a topic.
type Streaming struct {
	Follow         bool     `koanf:"follow"`
	Group          string   `koanf:"group"`
	BatchMessages  int      `koanf:"batch-messages"`
	BatchTime      Duration `koanf:"batch-time"`
	SessionTimeout Duration `koanf:"session-timeout"`
	AllowGaps      bool     `koanf:"allow-gaps"`
}

// Counting makes a job count the distinct values of a field, in place of loading rows.
type Counting struct {
	Field     string   `koanf:"field"`
	Time      string   `koanf:"time"`
	Every     string   `koanf:"every"`
	Algo      string   `koanf:"algo"`
	Precision int      `koanf:"precision"`
	Lateness  string   `koanf:"lateness"`
	Idle      Duration `koanf:"idle"`
	To        string   `koanf:"to"`
}

// IsTopic tells a topic's URL from a file's name.
func IsTopic(name string) bool { return strings.HasPrefix(name, "kafka://") }

// FromTopic reports whether the job's source is a topic.
func (s *Settings) FromTopic() bool { return len(s.Files) == 1 && IsTopic(s.Files[0]) }

func (s *Settings) validateStreams() error {
	switch {
	case len(s.Files) > 1 && slices.ContainsFunc(s.Files, IsTopic):
		return errors.New("a topic cannot be read together with files or other topics")
	case s.FromTopic() && s.To == s.Files[0]:
		return errors.New("--to cannot be the topic that is read")
	case (s.KafkaCert == "") != (s.KafkaKey == ""):
		return errors.New("--kafka-cert and --kafka-key go together")
	case (s.KafkaSASL == "") != (s.KafkaUser == ""):
		return errors.New("--kafka-sasl and --kafka-user go together")
	case time.Duration(s.BatchTime) > time.Minute:
		return errors.New("--batch-time can be at most 1m")
	}
	return errors.Join(
		oneOf("kafka-sasl", strings.ToLower(s.KafkaSASL), "plain", "scram-sha-256", "scram-sha-512"),
		oneOf("algo", s.Algo, "hll", "linear", "exact"),
		between("batch-messages", s.BatchMessages, 1<<24))
}
