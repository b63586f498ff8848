package config

import (
	"fmt"
	"time"
)

// Settings is everything that a command can be told. Each has the same name as
// a flag, as a YAML key and, in capitals after LOADER_, as a variable. A zero
// value means the default.
type Settings struct {
	DB         string `koanf:"db"`
	MetricsLog string `koanf:"metrics-log"`
	Tuning     `koanf:",squash"`
	Input      `koanf:",squash"`
	Target     `koanf:",squash"`
	Watching   `koanf:",squash"`
	Serving    `koanf:",squash"`
	Remote     `koanf:",squash"`
	Streaming  `koanf:",squash"`
	Counting   `koanf:",squash"`
}

// Duration is written as 500ms, 30s, 5m or 1h.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a length of time (try 30s or 5m)", text)
	}
	*d = Duration(parsed)
	return nil
}

// Or returns the duration, or usual if it is not set.
func (d Duration) Or(usual time.Duration) time.Duration {
	if d == 0 {
		return usual
	}
	return time.Duration(d)
}
