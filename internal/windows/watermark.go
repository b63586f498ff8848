package windows

import (
	"math"
	"slices"
	"time"

	"github.com/loader/loader/internal/history"
	"github.com/loader/loader/internal/streams"
)

// clock is how far the events of one partition have come.
type clock struct {
	at     *int64
	recent [3]int64
	seen   int
}

type clocks map[int32]*clock

// observer returns a function that moves the clocks. So that a wild timestamp closes nothing, one event can
// move a clock only by a small step, a leap takes three in a row, and a time that is still to come is ignored.
func (c clocks) observer(r rules) func(partition int32, at int64) {
	step, future := r.lateness+60, time.Now().Add(time.Minute).Unix()
	if r.every.seconds > 0 {
		step = r.lateness + min(r.every.seconds, 60)
	}
	return func(partition int32, at int64) {
		if at > future {
			return
		}
		k := c[partition]
		if k == nil {
			k = new(clock)
			c[partition] = k
		}
		k.recent[k.seen%len(k.recent)] = at
		if k.seen++; k.seen < len(k.recent) {
			return
		}
		agreed := slices.Min(k.recent[:])
		if k.at == nil {
			k.at = new(agreed)
		}
		if *k.at = max(*k.at, agreed); at <= *k.at+step {
			*k.at = max(*k.at, at)
		}
	}
}

// never is the time up to which windows have closed, before any has.
const never = math.MinInt64

// watermark returns the time up to which windows can close: --lateness behind the slowest partition that is active.
// One is active while it has messages to be read, and for --idle after its last. Quiet says that none is.
func (r rules) watermark(b streams.Batch, offsets map[int32]history.Offset, began time.Time) (closed int64, quiet bool) {
	partitions := b.Extent.Ends
	if b.Topic == "" {
		partitions = map[int32]int64{0: 0}
	}
	slowest, fastest, quiet := int64(math.MaxInt64), int64(never), true
	for partition := range partitions {
		o, at := offsets[partition], int64(never)
		if o.EventTime != nil {
			at = *o.EventTime - r.lateness
		}
		if fastest = max(fastest, at); b.Extent.Unread(partition, o.Next) > 0 || min(time.Since(o.SeenAt), time.Since(began)) < r.idle {
			slowest, quiet = min(slowest, at), false
		}
	}
	return min(slowest, fastest), quiet
}
