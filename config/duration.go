package config

import (
	"fmt"
	"time"
)

// Duration is written as 500ms, 30s, 5m or 1h. The zero Duration is not set, and UnmarshalText does not accept it.
type Duration time.Duration

// Or returns the duration, or fallback if it is not set.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == 0 {
		return fallback
	}
	return time.Duration(d)
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a length of time (try 30s or 5m)", text)
	}
	*d = Duration(parsed)
	return nil
}
