package sorting

import (
	"strings"
	"testing"
)

// FuzzIntegers checks that whatever is taken for integers is written back as it was.
func FuzzIntegers(f *testing.F) {
	seeds := []string{
		"1\n-20\r\n\n123456789012345678",
		"-0\n",
		"007\n",
		"1234567890123456789\n",
		"-\n",
		"1\r2\r",
		"12345678\n-1234567812345678\r\n",
		strings.Repeat("-10001\n", 12),
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		numbers, ok := parseIntegers(nil, []byte(text))
		if !ok {
			return
		}
		want := text
		if text != "" && !strings.HasSuffix(text, "\n") {
			want += "\n"
		}
		want = strings.ReplaceAll(want, "\r\n", "\n")
		if got := string(formatIntegers(nil, numbers, "\n")); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestABlockOfIntegersNeedsNoAllocation(t *testing.T) {
	block := []byte(strings.Repeat("-123456789012\n7\r\n\n", 100))
	numbers := make([]int64, 0, 300)
	allocations := testing.AllocsPerRun(10, func() {
		if got, ok := parseIntegers(numbers, block); !ok || len(got) != 300 {
			t.Errorf("got %d numbers and %v", len(got), ok)
		}
	})
	if allocations > 0 {
		t.Errorf("got %v allocations", allocations)
	}
}
