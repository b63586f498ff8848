package batcher

import "testing"

func TestShareCopiesOnlyWhatIsNotInTheSourceText(t *testing.T) {
	line := []byte("abc,def and more")
	raw := line[:7]
	values := []Value{
		DataValue(Text, raw[4:]),
		DataValue(Text, line[4:11]), // It starts in raw, and ends past it.
		TextValue("abc"),
		IntegerValue(7),
		DataValue(Text, raw[3:3]),
	}
	b := New(nil)
	b.Begin(1, raw, len(values))
	for i, v := range values {
		b.Share(i, v, raw)
	}
	b.End()

	for i, want := range values {
		if got := b.Rows[0].Value(i); !got.Same(want) {
			t.Errorf("value %d is %q, want %q", i, got, want)
		}
	}
	const copied = len("def and") + len("abc") + 8
	if got := len(b.Rows[0].data()); got != len(raw)+copied {
		t.Errorf("the row has %d bytes of data, want %d", got, len(raw)+copied)
	}
}
