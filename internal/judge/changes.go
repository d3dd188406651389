package judge

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

// matchEarlier pairs one subject's findings with the baseline's. Values come
// before ids, since an id holds a position in a list, and items move.
func (j *judge) matchEarlier(earlier []report.EarlierFinding, findings []report.Finding) {
	type identity struct{ id, account, region, nestedPath, logicalID, path, change, expected, actual string }
	sameValues := func(f report.EarlierFinding) identity {
		return identity{id: f.ID, expected: f.Expected, actual: f.Actual}
	}
	sameItem := func(f report.EarlierFinding) identity {
		// Hidden values only look the same, and so does one property of two items.
		if f.Redacted || !lastIndex.MatchString(f.Path) {
			return sameValues(f)
		}
		return identity{"", f.Account, f.Region, f.NestedPath, f.LogicalID, lastIndex.ReplaceAllString(f.Path, "/"), f.DifferenceType, f.Expected, f.Actual}
	}
	sameID := func(f report.EarlierFinding) identity { return identity{id: f.ID} }
	matched := map[string]bool{}
	for _, identify := range []func(report.EarlierFinding) identity{sameValues, sameItem, sameID} {
		unmatched := map[identity][]*report.EarlierFinding{}
		for n, f := range earlier {
			if !matched[f.ID] {
				unmatched[identify(f)] = append(unmatched[identify(f)], &earlier[n])
			}
		}
		for n, f := range findings {
			if len(unmatched) == 0 || j.was[f.ID] != nil {
				continue
			}
			if key := identify(asEarlier(&findings[n])); len(unmatched[key]) > 0 {
				was := unmatched[key][0]
				j.was[f.ID], matched[was.ID], j.moved[was.ID], unmatched[key] = was, true, was.ID != f.ID, unmatched[key][1:]
			}
		}
	}
}

var lastIndex = regexp.MustCompile(`/\d+$`)

// markChanges dates each finding, and compares it with the baseline's. A
// released bundle may hold a baseline that does not fit, which excuses nothing.
func (j *judge) markChanges() {
	fits := j.inputs.Baseline.Fits(j.state.Run, j.state.Identity, j.state.LastAt) == nil
	for i := range j.out.Findings {
		f := &j.out.Findings[i]
		f.FirstSeen = j.out.Run.StartedAt
		switch was := j.was[f.ID]; {
		case j.inputs.Baseline == nil:
		case was == nil || !fits:
			f.Change = report.ChangeNew
		default:
			f.FirstSeen, f.Change = was.FirstSeen, report.ChangePersisting
			if was.Expected != f.Expected || was.Actual != f.Actual || was.Document != f.Document || was.State == report.StateEquivalent && f.State != was.State {
				f.Change = report.ChangeChanged
			}
			if was.ID != f.ID {
				f.Note = strings.TrimSpace(fmt.Sprintf("%s It has moved in its list: the baseline has it at %s, as %s.", f.Note, was.Path, was.ID))
			}
			news := j.inputs.Baseline.News[was.ID]
			if news.Change == report.ChangeNew || news.Change == report.ChangeChanged {
				f.Change = news.Change
			}
			f.Lapsed = lapsed(was, f) || news.Lapsed && f.State == report.StateOpen
		}
	}
}

// lapsed reports whether an acceptance has ended since the baseline. It may
// have been made after the baseline was sealed, which then knows nothing of it.
func lapsed(was *report.EarlierFinding, f *report.Finding) bool {
	if f.State != report.StateOpen {
		return false
	}
	expired := func(d *report.Decision) bool { return d != nil && d.Status == report.DecisionExpired }
	return was.State == report.StateAccepted || expired(f.Decision) && (!expired(was.Decision) || was.Decision.Expires < f.Decision.Expires)
}
