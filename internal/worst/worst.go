// Package worst picks a few changes that are different problems, for a list that has little room.
package worst

import (
	"slices"
	"strings"
)

// Change is what Pick needs to know of an item.
type Change struct {
	Open               int // how often it occurs unanswered
	Rank               int // higher is worse
	Kind, ResourceType string
	Path               string // of the property, such as /Tags/3/Value
}

// problem is equal for changes to one top-level property of one type, whatever their values and places.
type problem struct{ kind, resourceType, property string }

func (c Change) problem() problem {
	property, _, _ := strings.Cut(strings.TrimPrefix(c.Path, "/"), "/")
	return problem{c.Kind, c.ResourceType, property}
}

// Pick returns the worst open item of each of the n worst problems, and counts
// all open items. Items of one rank keep their order.
func Pick[T any](items []T, n int, describe func(*T) Change) (top []T, open int) {
	type candidate struct {
		Change
		item *T
	}
	var candidates []candidate
	for i := range items {
		if change := describe(&items[i]); change.Open > 0 {
			candidates = append(candidates, candidate{change, &items[i]})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.Rank - a.Rank })
	seen := map[problem]bool{}
	for _, c := range candidates {
		if len(top) < n && !seen[c.problem()] {
			seen[c.problem()] = true
			top = append(top, *c.item)
		}
	}
	return top, len(candidates)
}
