package catalog

import (
	"math"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/image"
)

func appendImage(dst []byte, values []batcher.Value) []byte { return image.Append(dst, values) }

func readImage(values []batcher.Value, data []byte) []batcher.Value {
	values, _ = image.Read(values, data, math.MaxInt)
	return values
}
