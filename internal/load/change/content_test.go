package change_test

import (
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/load/change"
)

func TestDigestsTakenTogetherAreThoseTakenApart(t *testing.T) {
	columns := []batcher.Column{
		{Name: "id", Type: batcher.TypeInteger},
		{Name: "sku", Type: batcher.TypeText},
		{Name: "made", Type: batcher.TypeDate},
		{Name: "price", Type: batcher.TypeDecimal},
		{Name: "address", Hidden: true},
	}
	isLoaded := func(c batcher.Column) bool { return c.Name == "sku" || c.Name == "price" }
	rows := batcher.New(nil)
	text := batcher.TextValue
	null := batcher.Value{Kind: batcher.Null}
	rows.Add(0, nil, batcher.IntegerValue(1), text("a"), text("2024-02-29"), batcher.FloatValue(1.5), text("x"))
	rows.Add(0, nil, batcher.IntegerValue(2), null, text("2024-03-01"), text("2.50"), text("y"))
	rows.Add(0, nil, batcher.IntegerValue(3), text("a"), text("2024-03-01"), text("2.50"), text("z"))

	var got [2]string
	for i := range got {
		all := &change.Digest{Content: change.ContentOf(columns, change.AllColumns)}
		loaded := &change.Digest{Content: change.ContentOf(columns, isLoaded)}
		if i == 0 {
			all.Add(rows)
			loaded.Add(rows)
		} else {
			all.AddWithSubset(loaded, rows)
		}
		got[i] = all.String() + " " + loaded.String()
	}
	if got[0] != got[1] {
		t.Errorf("apart %s, together %s", got[0], got[1])
	}
}
