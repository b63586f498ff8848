// Package retry spaces out tries.
package retry

import (
	"context"
	"time"
)

// Backoff spaces out the tries after a failure that may pass. Its zero value is ready, and starts it again.
type Backoff struct{ delay time.Duration }

// Next returns how long to wait: 250 ms at first, and then twice as long each time, up to 30 s.
func (b *Backoff) Next() time.Duration {
	b.delay = min(max(2*b.delay, 250*time.Millisecond), 30*time.Second)
	return b.delay
}

// Sleep waits for some time, and reports whether ctx has lasted.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
