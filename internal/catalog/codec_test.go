package catalog

import (
	"encoding/hex"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

var (
	productCodec = NewCodec(&Undo{Columns: ImageColumns{{Name: "sku"}, {Name: "name"}, {Name: "stock"}}}, []string{"sku"})
	restock      = Change{
		Op:     sink.Update,
		Line:   300,
		Old:    []batcher.Value{{}, {}, {Kind: batcher.Null}},
		New:    []batcher.Value{batcher.TextValue("k1"), {}, batcher.IntegerValue(5)},
		Digest: []byte("0123456789abcdef"),
	}
)

func TestAnEntryIsAsTheDocsDescribeIt(t *testing.T) {
	const want = "1a34ff39" + "04" + "ac02" + "000001" + "03026b31" + "00" + "0705" + "30313233343536373839616263646566"
	if got := hex.EncodeToString(productCodec.Append(nil, &restock)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnEntryThatIsCutShortIsDamaged(t *testing.T) {
	entry := productCodec.Append(nil, &restock)[keyHashSize:]
	for length := range len(entry) + 1 {
		if _, ok := productCodec.read(new(Change), entry[:length]); ok != (length == len(entry)) {
			t.Errorf("reading %d of its %d bytes reported %t", length, len(entry), ok)
		}
	}
}

func BenchmarkEncodeAndCompressAChange(b *testing.B) {
	var blocks Blocks
	var encoded Encoded
	for b.Loop() {
		encoded = productCodec.Append(encoded[:0], &restock)
		blocks.Add(sink.Update, encoded)
		if len(blocks.closed) > 0 {
			blocks.Reset()
		}
	}
}
