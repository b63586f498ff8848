// Package sketch counts distinct values, in ways that can be merged and stored.
//
// A sketch's count depends only on the set of values that went in:
// not on their order, nor on how they were split and merged.
package sketch

import (
	"errors"
	"fmt"
)

// Algo is an algorithm for counting distinct values.
type Algo string

// The algorithms: HyperLogLog and linear counting estimate, and Exact keeps every value.
const (
	HLL    Algo = "hll"
	Linear Algo = "linear"
	Exact  Algo = "exact"
)

// Kind describes sketches that can be merged with each other.
type Kind struct {
	Algo Algo
	// Precision is the base 2 logarithm of the number of HLL's registers, or of Linear's bits.
	Precision int
}

// NewKind fills in the defaults, under which HLL and Linear both take 16 KiB.
func NewKind(algo Algo, precision int) (Kind, error) {
	var limits precisionLimits
	switch algo {
	case Exact:
		if precision != 0 {
			return Kind{}, errors.New("--algo exact takes no --precision")
		}
		return Kind{Algo: Exact}, nil
	case Linear:
		limits = precisionLimits{least: 8, usual: 17, most: 28}
	default:
		algo = HLL
		limits = precisionLimits{least: 4, usual: 14, most: 18}
	}

	if precision == 0 {
		precision = limits.usual
	}
	if precision < limits.least || precision > limits.most {
		return Kind{}, fmt.Errorf("--precision must be from %d to %d for %s", limits.least, limits.most, algo)
	}
	return Kind{Algo: algo, Precision: precision}, nil
}

type precisionLimits struct{ least, usual, most int }

// Sketch stands for a set of values.
type Sketch interface {
	Add(value []byte)
	// Merge adds the values of a sketch of the same Kind, as Append encoded it.
	Merge(encoded []byte) error
	// Count returns the number of values. If the sketch is saturated, there are probably more.
	Count() (n int64, saturated bool)
	// Append appends the encoding, which docs/storage.md describes.
	Append(dst []byte) []byte
	// Split encodes the sketch in shards. A value is in just one shard, and in the same one for any sketch.
	// The bytes are valid only during the call.
	Split(visit func(shard int, encoded []byte))
	// Size returns about how many bytes it holds.
	Size() int
}

// New returns an empty sketch.
func (k Kind) New() Sketch {
	if k.Algo == Exact {
		return new(exact)
	}
	return &hashed{kind: k}
}

// The first byte of an encoding. These numbers are stored, and must not change.
const (
	formatHashes = iota + 1
	formatHLL
	formatLinear
	formatValues
)

var errDamaged = errors.New("the sketch is damaged, or of another kind")
