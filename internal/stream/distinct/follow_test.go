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

// fakeTopic feeds a follower from two partitions.
type fakeTopic struct {
	t          *testing.T
	follower   *Follower
	isStored   bool
	next, ends map[int32]int64
	emitted    []string
	late       int64
}

func newFakeTopic(t *testing.T, job Job) *fakeTopic {
	topic := &fakeTopic{t: t, isStored: job.Table != "", next: map[int32]int64{}, ends: map[int32]int64{0: 0, 1: 0}}
	topic.follower = must(Follow(job, appendTo(&topic.emitted)))
	return topic
}

// eachFollower runs a test with windows that are kept in memory, and in each database.
func eachFollower(t *testing.T, test func(t *testing.T, topic *fakeTopic)) {
	job := newJob(t, config.Tuning{}, config.Counting{Lateness: "10s", Idle: config.Duration(time.Hour)})
	t.Run("memory", func(t *testing.T) { test(t, newFakeTopic(t, job)) })
	testdb.Each(t, func(t *testing.T, db testdb.DB) { test(t, newFakeTopic(t, withTable(t, job, db))) })
}

func (f *fakeTopic) emptyBatch() stream.Batch {
	return stream.Batch{Name: "kafka://b/t", Topic: "t", Extent: kafka.Extent{Ends: f.ends}, Next: f.next}
}

// newBatch has an event at each time, each from a user of its own.
func (f *fakeTopic) newBatch(partition int32, times ...int64) stream.Batch {
	from := f.next[partition]
	if from == 0 {
		from = -1 // No offset has been stored.
	}

	b := f.emptyBatch()
	for _, at := range times {
		offset := f.next[partition]
		e := event{user: 2*offset + int64(partition), at: at}
		b.Messages = append(b.Messages, reader.Message{Partition: partition, Offset: offset, Value: []byte(e.String())})
		f.next[partition]++
	}
	f.ends[partition] = max(f.ends[partition], f.next[partition])

	b.Hooks.Before = func(ctx context.Context, table sink.Table, _ *catalog.Run) error {
		return catalog.Advance(ctx, table, b.Topic, partition, from, catalog.Offset{Next: f.next[partition]})
	}
	return b
}

func (f *fakeTopic) send(partition int32, times ...int64) {
	report := must(f.follower.Add(f.t.Context(), f.newBatch(partition, times...)))
	f.late += report.Late
}

// want checks what the follower emits while the stream goes on.
func (f *fakeTopic) want(windows string) {
	f.t.Helper()
	f.advance(f.emptyBatch(), windows)
}

// wantAtEnd checks what the follower emits if the stream ends now.
func (f *fakeTopic) wantAtEnd(windows string) {
	f.t.Helper()
	b := f.emptyBatch()
	b.Last = true
	f.advance(b, windows)
}

func (f *fakeTopic) advance(b stream.Batch, want string) {
	f.t.Helper()
	f.emitted = nil
	if err := f.follower.Advance(f.t.Context(), b); err != nil {
		f.t.Fatal(err)
	}
	if got := strings.Join(f.emitted, " "); got != want {
		f.t.Fatalf("got %q, want %q", got, want)
	}
}

func TestAWindowClosesBehindTheSlowestPartition(t *testing.T) {
	eachFollower(t, func(t *testing.T, topic *fakeTopic) {
		topic.send(0, 1, 2, 3, 130, 131, 132)
		topic.want("")
		topic.send(1, 4, 5, 6, 69)
		topic.want("")
		topic.send(1, 59, 60, 70)
		topic.want("0:7/7")

		// Only a stored window can take a late event.
		topic.send(1, 7)
		if topic.isStored {
			topic.want("0:8/8+1")
		} else {
			topic.want("")
		}
		topic.wantAtEnd("60:3/3? 120:3/3?")
		if topic.late != 1 {
			t.Errorf("%d events were late", topic.late)
		}
	})
}

func TestAWildTimeClosesNothing(t *testing.T) {
	eachFollower(t, func(_ *testing.T, topic *fakeTopic) {
		future := time.Now().Add(time.Hour).Unix()
		for partition := range int32(2) {
			topic.send(partition, 9000, 1, 2, 9000, 9001, 3, future, future, future, 9000)
			topic.want("")
		}
		topic.send(0, 4)
		topic.send(1, 5)
		topic.want("")

		topic.send(0, 600, 601, 602)
		topic.send(1, 600, 601, 602)
		topic.want("0:8/8")
	})
}

func TestOneEventAWindowAheadClosesNothing(t *testing.T) {
	eachFollower(t, func(_ *testing.T, topic *fakeTopic) {
		topic.send(0, 48, 49, 50, 119)
		topic.send(1, 48, 49, 50, 119)
		topic.want("")
	})
}

func TestAPartitionWithOnlyFutureEventsHoldsNothingUp(t *testing.T) {
	eachFollower(t, func(_ *testing.T, topic *fakeTopic) {
		topic.follower.began = time.Now().Add(-2 * topic.follower.settings.idle)
		topic.send(1, time.Now().Add(time.Hour).Unix())
		topic.send(0, 1, 2, 3, 100, 101, 102)
		topic.want("0:3/3")
	})
}

func TestTheDatabaseIsFreeWhileAWindowIsEmitted(t *testing.T) {
	eachFollower(t, func(_ *testing.T, topic *fakeTopic) {
		// Another event is stored during the first emit.
		emit := topic.follower.emit
		topic.follower.emit = func(windows []Window) error {
			topic.follower.emit = emit
			if topic.isStored {
				topic.send(0, 4)
			}
			return emit(windows)
		}

		topic.send(0, 1, 2, 3)
		topic.wantAtEnd("0:3/3?")
		if topic.isStored {
			topic.wantAtEnd("0:4/4?")
		}
		topic.wantAtEnd("")
	})
}

func TestAnIdlePartitionHoldsNothingUpUnlessItHasMessages(t *testing.T) {
	eachFollower(t, func(_ *testing.T, topic *fakeTopic) {
		topic.follower.settings.idle = time.Nanosecond
		topic.ends[1] = 1
		topic.send(0, 1, 2, 3, 100, 101, 102)
		topic.want("")

		topic.send(1, 4)
		topic.want("0:4/4 60:3/3?")
		topic.want("")

		topic.send(0, 103)
		topic.want("60:4/4?")
		topic.wantAtEnd("")

		topic.send(0, 130, 131, 132)
		topic.want("60:4/4 120:3/3?")
	})
}
