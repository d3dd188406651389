package job

import (
	"slices"
	"sync"

	"github.com/driftaudit/driftaudit/internal/bundle"
	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/decision/files"
)

// lookupIn binds a list of ids to the bundle in dir, which is read only if there is such a list.
func lookupIn(dir string, carried []decision.Decision) decision.Lookup {
	if dir == "" {
		return nil
	}
	load := sync.OnceValues(func() (decision.Lookup, error) {
		r, _, err := bundle.ReadReport(dir)
		if err != nil {
			return nil, err
		}
		return decision.NewLookup(r, carried), nil
	})
	return func(id string) (decision.Decision, error) {
		lookup, err := load()
		if err != nil {
			return decision.Decision{}, err
		}
		return lookup(id)
	}
}

// warnOfUngivenAnswers tells of what was typed into the decisions.xlsx of these
// bundles and is not among the decisions, since people expect it to count.
func (r Runner) warnOfUngivenAnswers(decisions []decision.Decision, dirs ...string) {
	known := decision.Revisions(decisions)
	for _, dir := range slices.Compact(dirs) {
		if dir == "" {
			continue
		}
		b, err := bundle.Open(dir)
		if err != nil {
			continue // it was read a moment ago, and this is only advice
		}
		path, edited := b.Path(bundle.Worksheet), b.WorksheetEdited()
		b.Close()
		if !edited {
			continue
		}
		typed, _, err := files.Read([]string{path}, lookupIn(dir, nil))
		if err != nil || slices.ContainsFunc(typed, func(d decision.Decision) bool {
			return d.FromSheet() && d.Sheet.Revision > known[d.Match.Target()]
		}) {
			r.Warn(path + " has been typed into, and its answers count only if you give it with --decisions")
		}
	}
}
