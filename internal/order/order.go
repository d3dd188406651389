// Package order holds what the packages cmp and slices lack for sorting.
package order

import (
	"cmp"
	"slices"
)

// Distinct returns the values in order, each once, in a new slice.
func Distinct[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// TrueFirst compares two booleans so that true sorts before false.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
