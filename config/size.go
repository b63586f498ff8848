package config

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Size is a number of bytes, written as 512KB, 128MB or 1.5GB. The units are powers of 1,024.
// The zero Size is not set, and UnmarshalText does not accept it.
type Size int

// sizeUnits gives each unit, as written before any "B" or "iB", the power of 1,024 that is its index.
var sizeUnits = []string{"", "K", "M", "G", "T"}

// MarshalText implements encoding.TextMarshaler. It uses the largest unit that leaves a whole number.
func (s Size) MarshalText() ([]byte, error) {
	power := 0
	for s != 0 && s%1024 == 0 && power < len(sizeUnits)-1 {
		s /= 1024
		power++
	}
	return fmt.Appendf(nil, "%d%sB", s, sizeUnits[power]), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	size, ok := parseSize(string(text))
	if !ok {
		return fmt.Errorf("%q is not a size (try 512MB or 2GB)", text)
	}
	*s = size
	return nil
}

func parseSize(text string) (Size, bool) {
	text = strings.ToUpper(strings.TrimSpace(text))
	number := strings.TrimRight(text, " KMGTIB")
	unit := strings.TrimSpace(text[len(number):])
	unit = strings.TrimSuffix(unit, "B")
	unit = strings.TrimSuffix(unit, "I")

	power := slices.Index(sizeUnits, unit)
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || power < 0 {
		return 0, false
	}
	n *= math.Pow(1024, float64(power))
	return Size(n), n >= 1 && n < 1<<60
}
