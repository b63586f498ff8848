package reader

import (
	"fmt"
	"strconv"
	"strings"
)

// Message is a record that came on its own, from a partition of a topic.
type Message struct {
	Partition int32
	Offset    int64
	Value     []byte // nil for a tombstone
}

// A message's line holds its offset plus 1 in the low bits, and its partition above them.
const (
	offsetBits = 46
	offsetMask = 1<<offsetBits - 1
)

// Line returns the number that stands for the message's place where a file's row has its line.
func (m Message) Line() (int64, error) {
	if m.Offset >= offsetMask {
		return 0, fmt.Errorf("offset %d is beyond the limit of 2^%d", m.Offset, offsetBits)
	}
	return int64(m.Partition)<<offsetBits | (m.Offset + 1), nil
}

// MessagePlace returns the partition and offset that a message's line stands for.
func MessagePlace(line int64) (partition int32, offset int64) {
	return int32(line >> offsetBits), line&offsetMask - 1
}

// LocateMessage returns what stands for a message's file and line: its topic's URL with its partition, and its offset.
func LocateMessage(source string, line int64) (file string, offset int64) {
	partition, offset := MessagePlace(line)
	if !strings.Contains(source, "://") { // A pipe has no partitions.
		return source, offset
	}
	return source + "/" + strconv.Itoa(int(partition)), offset
}
