package decision

import (
	"cmp"
	"errors"
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

// Lookup gives the Match and the Sheet for an answer that names only an id.
type Lookup func(id string) (Decision, error)

// NewLookup binds ids to what r shows. Nothing tells when such an answer was
// written, so it never takes a value that has changed since r's baseline.
func NewLookup(r *report.Report, carried []Decision) Lookup {
	shown, known, changed := ShownIn(r), map[string]Decision{}, map[string]bool{}
	add := func(m Match, boundTo []string) {
		known[strings.ToLower(cmp.Or(m.Gap, m.ID, m.PatternID))] = Decision{Match: m, Sheet: &Sheet{BoundTo: boundTo, Listed: true}}
	}
	for _, f := range r.Findings {
		add(Match{ID: f.ID}, shown.Words(Match{ID: f.ID}))
		changed[Match{ID: f.ID}.Target()] = f.Change == report.ChangeChanged
	}
	for _, p := range r.Patterns {
		add(Match{PatternID: p.ID}, shown.Words(Match{PatternID: p.ID}))
	}
	for _, g := range r.Gaps {
		add(Match{Gap: g.ID}, shown.Words(Match{Gap: g.ID}))
	}
	for _, d := range carried {
		if d.FromSheet() && d.Match.Team == "" {
			add(d.Match, shown.Words(d.Match))
			delete(changed, d.Match.Target())
		}
	}
	return func(id string) (Decision, error) {
		d, ok := known[strings.ToLower(id)]
		switch {
		case !ok:
			return d, errors.New("the audit has no finding, pattern or gap with this id")
		case changed[d.Match.Target()]:
			return d, errors.New("its value has changed since the baseline: answer it in the bundle's decisions.xlsx, which shows the new one")
		}
		return d, nil
	}
}
