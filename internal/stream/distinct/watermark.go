package distinct

import (
	"math"
	"slices"
	"time"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/stream"
)

// clock is how far the event time of one partition has come.
type clock struct {
	// at is nil until recent has been filled.
	at *int64
	// recent is a ring of the latest events' times.
	recent [3]int64
	seen   int
	// updated is set if it has seen an event since the last takeUpdates.
	updated bool
}

// clocks has the clock of each partition.
type clocks map[int32]*clock

// observe moves a partition's clock. So that a wild timestamp closes nothing, one event
// can move it by no more than the lateness, and a longer leap takes three in a row.
func (cs clocks) observe(partition int32, at, lateness int64) {
	c := cs[partition]
	if c == nil {
		c = new(clock)
		cs[partition] = c
	}
	c.recent[c.seen%len(c.recent)] = at
	c.seen++
	c.updated = true
	if c.seen < len(c.recent) {
		return
	}

	agreed := slices.Min(c.recent[:])
	if c.at == nil {
		c.at = new(agreed)
	}
	*c.at = max(*c.at, agreed)
	if at <= *c.at+lateness {
		*c.at = max(*c.at, at)
	}
}

// takeUpdates yields the time of each clock that has seen an event since it was last yielded.
func (cs clocks) takeUpdates(yield func(partition int32, at *int64) bool) {
	for partition, c := range cs {
		if !c.updated {
			continue
		}
		c.updated = false
		if !yield(partition, c.at) {
			return
		}
	}
}

// never is the time up to which windows have closed, before any has.
const never int64 = math.MinInt64

// closedIn returns the time up to which a table's windows have closed.
func closedIn(metadata *catalog.TableMetadata) int64 {
	if metadata.Windows.Closed == nil {
		return never
	}
	return *metadata.Windows.Closed
}

// watermark returns the time up to which windows can close: --lateness behind the slowest partition that is active.
// A partition is active while it has messages to be read, and for --idle after its last event or the follower's start.
// If none is, the stream is quiet, and the fastest partition sets the time.
func (f *Follower) watermark(b stream.Batch, offsets map[int32]catalog.Offset) (closed int64, quiet bool) {
	partitions := b.Extent.Ends
	if b.Topic == "" {
		partitions = map[int32]int64{0: 0} // A pipe is one partition.
	}

	slowestActive := int64(math.MaxInt64)
	fastest := never
	quiet = true
	for partition := range partitions {
		offset := offsets[partition]
		at := never
		if offset.EventTime != nil {
			at = *offset.EventTime - f.settings.lateness
		}
		fastest = max(fastest, at)

		idleFor := min(time.Since(offset.SeenAt), time.Since(f.began))
		if b.Extent.Unread(partition, offset.Next) > 0 || idleFor < f.settings.idle {
			slowestActive = min(slowestActive, at)
			quiet = false
		}
	}
	return min(slowestActive, fastest), quiet
}
