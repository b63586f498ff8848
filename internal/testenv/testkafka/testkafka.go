// Package testkafka gives tests empty topics: on the brokers that LOADER_TEST_KAFKA lists,
// or else on franz-go's fake cluster, which speaks the real protocol on loopback.
package testkafka

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Topic is a topic that lasts for one test.
type Topic struct {
	URL, Name string
	// SessionTimeout is the least that the brokers allow.
	SessionTimeout time.Duration
	Admin          *kadm.Client

	t       testing.TB
	brokers []string
	client  *kgo.Client
}

func (k *Topic) check(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

// Fake starts a cluster for one test, and returns its brokers.
func Fake(t testing.TB, options ...kfake.Opt) []string {
	defaults := []kfake.Opt{kfake.NumBrokers(2), kfake.GroupMinSessionTimeout(time.Second)}
	return newCluster(t, append(defaults, options...)...).ListenAddrs()
}

// New makes a topic.
func New(t testing.TB, partitions int32) *Topic {
	t.Helper()
	k := &Topic{t: t, Name: "loader_test_" + strings.ToLower(rand.Text()), SessionTimeout: 6 * time.Second}
	k.brokers = strings.Split(os.Getenv("LOADER_TEST_KAFKA"), ",")
	if k.brokers[0] == "" {
		k.brokers = Fake(t, kfake.ListenFn(listen))
		k.SessionTimeout = time.Second
	}
	k.URL = "kafka://" + strings.Join(k.brokers, ",") + "/" + k.Name
	k.Create(partitions)
	t.Cleanup(func() { _, _ = k.Admin.DeleteTopic(context.Background(), k.Name) })
	return k
}

// Create makes the topic unless it exists, and waits until so many partitions can be read.
func (k *Topic) Create(partitions int32) {
	k.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		k.client = k.Client() // an older one may know the id of a topic that was deleted
		k.Admin = kadm.NewClient(k.client)
		_, refusal := k.Admin.CreateTopic(k.t.Context(), partitions, -1, nil, k.Name)
		ends, err := k.Admin.ListEndOffsets(k.t.Context(), k.Name)
		if err == nil && ends.Error() == nil && len(ends[k.Name]) >= int(partitions) {
			return
		}
		if time.Now().After(deadline) {
			k.t.Fatalf("cannot make a topic: %v, %v", refusal, err)
		}
	}
}

// Client returns a client that produces to the topic, in the partition that each record names.
func (k *Topic) Client(options ...kgo.Opt) *kgo.Client {
	k.t.Helper()
	options = append(options,
		kgo.SeedBrokers(k.brokers...),
		kgo.DefaultProduceTopic(k.Name),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
	)
	client, err := kgo.NewClient(options...)
	k.check(err)
	k.t.Cleanup(client.Close)
	return client
}

// Send publishes messages to a partition.
func (k *Topic) Send(partition int32, values ...string) {
	k.t.Helper()
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Partition: partition, Value: []byte(value)}
	}
	k.Produce(records...)
}

// Produce publishes records.
func (k *Topic) Produce(records ...*kgo.Record) {
	k.t.Helper()
	k.check(k.client.ProduceSync(k.t.Context(), records...).FirstErr())
}

// Expire removes a partition's messages before an offset, as the topic's retention would.
func (k *Topic) Expire(partition int32, before int64) {
	k.t.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(k.Name, partition, before, -1)
	deleted, err := k.Admin.DeleteRecords(k.t.Context(), offsets)
	k.check(err)
	k.check(deleted.Error())
}

// AddPartition adds one, and waits until it can be read.
func (k *Topic) AddPartition() {
	k.t.Helper()
	before, err := k.Admin.ListEndOffsets(k.t.Context(), k.Name)
	k.check(err)
	_, err = k.Admin.CreatePartitions(k.t.Context(), 1, k.Name)
	k.check(err)
	k.Create(int32(len(before[k.Name]) + 1))
}
