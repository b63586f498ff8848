package stream

import (
	"sync"
	"time"

	"github.com/loader/loader/internal/platform/fault"
)

// Meter measures a stream's progress. Its zero value is ready, and it is safe for concurrent use.
// A nil Meter counts nothing.
type Meter struct {
	mu      sync.Mutex
	reading Reading
	samples []sample // These cover the last rateSpan, oldest first.
}

// Reading is a stream's progress at one moment.
type Reading struct {
	Messages int64 `json:"messages"`
	// Rate is in messages a second, over the last few seconds.
	Rate float64 `json:"messages_per_second"`
	// Lag is how many of the topic's offsets have yet to be read.
	Lag int64 `json:"lag"`
	// Error is set while a failure is being tried again.
	Error string `json:"error,omitempty"`
}

// sample is the number of messages so far at some time.
type sample struct {
	at       time.Time
	messages int64
}

const (
	rateSpan       = 5 * time.Second
	sampleInterval = rateSpan / 50
)

// Add counts messages that have been dealt with.
func (m *Meter) Add(messages int) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reading.Messages += int64(messages)

	if n := len(m.samples); n == 0 || time.Since(m.samples[n-1].at) > sampleInterval {
		m.samples = append(m.samples, sample{at: time.Now(), messages: m.reading.Messages})
	}
	for len(m.samples) > 2 && time.Since(m.samples[1].at) > rateSpan {
		m.samples = m.samples[1:]
	}
}

// addBatch counts a topic's batch, which also ends any failure.
func (m *Meter) addBatch(messages int, lag int64) {
	if m == nil {
		return
	}
	m.Add(messages)

	m.mu.Lock()
	defer m.mu.Unlock()
	m.reading.Lag = lag
	m.reading.Error = ""
}

// fail shows a failure, and a rate of 0, until the next batch.
func (m *Meter) fail(err error) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reading.Error = fault.Redact(err.Error())
	m.samples = nil
}

// Now returns the present reading.
func (m *Meter) Now() Reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	reading := m.reading
	if len(m.samples) > 0 {
		oldest := m.samples[0]
		elapsed := max(time.Since(oldest.at), time.Millisecond)
		reading.Rate = float64(reading.Messages-oldest.messages) / elapsed.Seconds()
	}
	return reading
}
