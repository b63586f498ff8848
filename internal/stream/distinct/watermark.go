package distinct

import (
	"math"
	"slices"
	"time"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/stream"
)

// clock is how far the events of one partition have come.
type clock struct {
	at     *int64
	recent [3]int64
	seen   int
	fresh  bool // it has seen an event in the present batch
}

type clocks map[int32]*clock

// observe moves a partition's clock. So that a wild timestamp closes nothing, one event
// can move it by no more than the lateness, and a longer leap takes three in a row.
func (c clocks) observe(partition int32, at, lateness int64) {
	k := c[partition]
	if k == nil {
		k = new(clock)
		c[partition] = k
	}
	k.recent[k.seen%len(k.recent)], k.fresh = at, true
	if k.seen++; k.seen < len(k.recent) {
		return
	}
	agreed := slices.Min(k.recent[:])
	if k.at == nil {
		k.at = new(agreed)
	}
	if *k.at = max(*k.at, agreed); at <= *k.at+lateness {
		*k.at = max(*k.at, at)
	}
}

// fresh yields the clocks that have seen an event since it was last called.
func (c clocks) fresh(yield func(partition int32, at *int64) bool) {
	for partition, k := range c {
		if k.fresh {
			if k.fresh = false; !yield(partition, k.at) {
				return
			}
		}
	}
}

// never is the time up to which windows have closed, before any has.
const never = math.MinInt64

// watermark returns the time up to which windows can close: --lateness behind the slowest partition that is active.
// One is active while it has messages to be read, and for --idle after its last event. Quiet says that none is.
func (r rules) watermark(b stream.Batch, offsets map[int32]catalog.Offset, began time.Time) (closed int64, quiet bool) {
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
