// Package retry spaces out the attempts at something that has failed.
package retry

import (
	"context"
	"time"
)

// Backoff gives the delays between attempts. The zero value is ready to use; assign it to start over.
type Backoff struct{ delay time.Duration }

// Next returns how long to wait: 250 ms at first, and then twice as long each time, up to 30 s.
func (b *Backoff) Next() time.Duration {
	b.delay = min(max(2*b.delay, 250*time.Millisecond), 30*time.Second)
	return b.delay
}

// Sleep waits for d and returns true, or returns false as soon as ctx is done.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
