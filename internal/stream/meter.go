package stream

import (
	"sync"
	"time"

	"github.com/loader/loader/internal/platform/fault"
)

// Meter follows a stream. Its zero value is ready, and it can be read at any time. Nil counts nothing.
type Meter struct {
	mu      sync.Mutex
	now     Reading
	samples []sample // of the last few seconds
}

// Reading is a stream as it stands.
type Reading struct {
	Messages int64 `json:"messages"`
	// Rate is messages a second, over the last few.
	Rate float64 `json:"messages_per_second"`
	// Lag is how many of the topic's offsets have yet to be read.
	Lag   int64  `json:"lag"`
	Error string `json:"error,omitempty"`
}

type sample struct {
	at       time.Time
	messages int64
}

const rateSpan = 5 * time.Second

// Add counts messages that have been dealt with.
func (m *Meter) Add(messages int) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now.Messages += int64(messages)
	if n := len(m.samples); n == 0 || time.Since(m.samples[n-1].at) > rateSpan/50 {
		m.samples = append(m.samples, sample{time.Now(), m.now.Messages})
	}
	for len(m.samples) > 2 && time.Since(m.samples[1].at) > rateSpan {
		m.samples = m.samples[1:]
	}
}

func (m *Meter) count(messages int, lag int64) {
	if m.Add(messages); m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.now.Lag, m.now.Error = lag, ""
	}
}

func (m *Meter) fail(err error) {
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.now.Error, m.samples = fault.Redact(err.Error()), nil
	}
}

// Now returns the present reading.
func (m *Meter) Now() Reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.now
	if len(m.samples) > 0 {
		now.Rate = float64(now.Messages-m.samples[0].messages) / max(time.Since(m.samples[0].at).Seconds(), 1e-3)
	}
	return now
}
