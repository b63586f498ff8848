package distinct

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/stream"
	"github.com/loader/loader/internal/stream/kafka"
	"github.com/loader/loader/internal/testenv/testdb"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
)

// feed stands for a topic of two partitions.
type feed struct {
	*testing.T
	*Follower
	next, ends map[int32]int64
	emitted    []string
	late       int64
}

func eachFeed(t *testing.T, test func(f *feed)) {
	job := newJob(t, config.Tuning{}, config.Counting{Lateness: "10s", Idle: config.Duration(time.Hour)})
	run := func(t *testing.T, job Job) {
		f := &feed{T: t, next: map[int32]int64{}, ends: map[int32]int64{0: 0, 1: 0}}
		f.Follower = must(Follow(job, into(&f.emitted)))
		test(f)
	}
	t.Run("memory", func(t *testing.T) { run(t, job) })
	testdb.Each(t, func(t *testing.T, db testdb.DB) { run(t, stored(t, db, job)) })
}

func (f *feed) batch() stream.Batch {
	return stream.Batch{Name: "kafka://b/t", Topic: "t", Extent: kafka.Extent{Ends: f.ends}, Next: f.next}
}

// send adds an event at each time, each from a user of its own.
func (f *feed) send(partition int32, times ...int64) *feed {
	b, from := f.batch(), f.next[partition]
	for _, at := range times {
		b.Messages = append(b.Messages, reader.Message{Partition: partition, Offset: f.next[partition], Value: []byte(event{2*f.next[partition] + int64(partition), at}.String())})
		f.next[partition]++
	}
	if f.ends[partition] = max(f.ends[partition], f.next[partition]); from == 0 {
		from = -1
	}
	b.Hooks.Before = func(ctx context.Context, tx sink.Tx, _ *catalog.Run) error {
		return catalog.Advance(ctx, tx, b.Topic, partition, from, catalog.Offset{Next: f.next[partition]})
	}
	f.late += must(f.Add(f.Context(), b)).Late
	return f
}

func (f *feed) want(last bool, windows string) {
	f.Helper()
	b := f.batch()
	b.Last, f.emitted = last, nil
	if err := f.Advance(f.Context(), b); err != nil || strings.Join(f.emitted, " ") != windows {
		f.Fatalf("got %v (%v), want %s", f.emitted, err, windows)
	}
}

func TestAWindowClosesBehindTheSlowestPartition(t *testing.T) {
	eachFeed(t, func(f *feed) {
		f.send(0, 1, 2, 3, 130, 131, 132).want(false, "")
		f.send(1, 4, 5, 6, 69).want(false, "")
		f.send(1, 59, 60, 70).want(false, "0:7/7")
		if f.send(1, 7); f.job.Table == "" {
			f.want(false, "")
		} else {
			f.want(false, "0:8/8+1")
		}
		if f.want(true, "60:3/3? 120:3/3?"); f.late != 1 {
			f.Errorf("%d events were late", f.late)
		}
	})
}

func TestAWildTimeClosesNothing(t *testing.T) {
	eachFeed(t, func(f *feed) {
		future := time.Now().Add(time.Hour).Unix()
		for partition := range int32(2) {
			f.send(partition, 9000, 1, 2, 9000, 9001, 3, future, future, future, 9000).want(false, "")
		}
		f.send(0, 4).send(1, 5).want(false, "")
		f.send(0, 600, 601, 602).send(1, 600, 601, 602).want(false, "0:8/8")
	})
}

func TestOneEventAWindowAheadClosesNothing(t *testing.T) {
	eachFeed(t, func(f *feed) {
		f.send(0, 48, 49, 50, 119).send(1, 48, 49, 50, 119).want(false, "")
	})
}

func TestAPartitionWhoseEventsHaveNoUseHoldsNothingUp(t *testing.T) {
	eachFeed(t, func(f *feed) {
		f.began = time.Now().Add(-2 * f.idle)
		f.send(1, time.Now().Add(time.Hour).Unix()).send(0, 1, 2, 3, 100, 101, 102).want(false, "0:3/3")
	})
}

func TestTheDatabaseIsFreeWhileAWindowIsPutOut(t *testing.T) {
	eachFeed(t, func(f *feed) {
		emit := f.emit
		f.emit = func(windows []Window) error {
			if f.emit = emit; f.job.Table != "" {
				f.send(0, 4)
			}
			return emit(windows)
		}
		if f.send(0, 1, 2, 3).want(true, "0:3/3?"); f.job.Table != "" {
			f.want(true, "0:4/4?")
		}
		f.want(true, "")
	})
}

func TestAnIdlePartitionHoldsNothingUpUnlessItHasMessages(t *testing.T) {
	eachFeed(t, func(f *feed) {
		f.idle, f.ends[1] = time.Nanosecond, 1
		f.send(0, 1, 2, 3, 100, 101, 102).want(false, "")
		f.send(1, 4).want(false, "0:4/4 60:3/3?")
		f.want(false, "")
		f.send(0, 103).want(false, "60:4/4?")
		f.want(true, "")
		f.send(0, 130, 131, 132).want(false, "60:4/4 120:3/3?")
	})
}
