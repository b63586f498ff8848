package testkafka

import (
	"encoding/binary"
	"hash/crc32"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// NewCompacted makes a topic of one partition that has these messages, and then a batch from which compaction has
// removed so many. Kafka keeps such a batch if it is a producer's last. The fake never does, so its answers are
// replaced.
func NewCompacted(t testing.TB, values []string, removed int) *Topic {
	t.Helper()
	cluster := newCluster(t)
	k := &Topic{t: t, Name: "compacted", brokers: cluster.ListenAddrs()}
	k.URL = "kafka://" + k.brokers[0] + "/" + k.Name
	k.Create(1)
	k.Send(0, values...)
	k.Send(0, make([]string, removed)...)

	kept := int64(len(values))
	end := kept + int64(removed)
	cluster.ControlKey(kmsg.Fetch.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		request := r.(*kmsg.FetchRequest)
		if len(request.Topics) == 0 {
			return nil, nil, false
		}
		switch offset := request.Topics[0].Partitions[0].FetchOffset; {
		case offset < kept:
			return fetchResponse(request, end, encodeBatch(0, kept, values)), nil, true
		case offset < end:
			return fetchResponse(request, end, encodeBatch(kept, end, nil)), nil, true
		}
		return nil, nil, false
	})
	return k
}

func newCluster(t testing.TB, options ...kfake.Opt) *kfake.Cluster {
	cluster, err := kfake.NewCluster(options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return cluster
}

func fetchResponse(request *kmsg.FetchRequest, end int64, batch []byte) kmsg.Response {
	partition := kmsg.NewFetchResponseTopicPartition()
	partition.HighWatermark = end
	partition.LastStableOffset = end
	partition.LogStartOffset = 0
	partition.RecordBatches = batch

	topic := kmsg.NewFetchResponseTopic()
	topic.Topic = request.Topics[0].Topic
	topic.TopicID = request.Topics[0].TopicID
	topic.Partitions = append(topic.Partitions, partition)

	response := request.ResponseKind().(*kmsg.FetchResponse)
	response.Topics = append(response.Topics, topic)
	return response
}

// encodeBatch returns a batch that covers the offsets from first to before end, and has values at the first of them.
func encodeBatch(first, end int64, values []string) []byte {
	batch := kmsg.RecordBatch{
		FirstOffset:     first,
		Magic:           2,
		LastOffsetDelta: int32(end - first - 1),
		NumRecords:      int32(len(values)),
	}
	for i, value := range values {
		record := kmsg.Record{OffsetDelta: int32(i), Value: []byte(value)}
		record.Length = int32(len(record.AppendTo(nil)) - 1) // A length of 0 took one byte.
		batch.Records = record.AppendTo(batch.Records)
	}

	// The length and the checksum each cover what follows them.
	const lengthAt, checksumAt = 8, 17
	encoded := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(encoded[lengthAt:], uint32(len(encoded)-lengthAt-4))
	checksum := crc32.Checksum(encoded[checksumAt+4:], crc32.MakeTable(crc32.Castagnoli))
	binary.BigEndian.PutUint32(encoded[checksumAt:], checksum)
	return encoded
}
