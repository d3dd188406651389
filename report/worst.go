package report

import "github.com/driftaudit/driftaudit/internal/worst"

// worstPatterns picks up to n open patterns that are different problems, and counts all open patterns.
func worstPatterns(patterns []Pattern, n int) (top []Pattern, open int) {
	return worst.Pick(patterns, n, func(p *Pattern) worst.Change {
		return worst.Change{Open: p.Open, Rank: p.Severity.Rank(), Kind: string(p.Kind), ResourceType: p.ResourceType, Path: p.Path}
	})
}
