package judge

import (
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// requireProofs runs last, when no gap blocks. That nothing objects does not
// make a pass: it needs each of these, and no decision can stand in for one.
// The fourth, that each check is recent, is in checkTooOld.
func (j *judge) requireProofs() {
	if slices.ContainsFunc(j.out.Gaps, func(g report.Gap) bool { return g.Blocking }) {
		return
	}
	lacking := gapList{}
	require := func(proved bool, kind report.GapKind, detail string) {
		if !proved {
			lacking.add(cause{kind: kind, detail: detail}, nil, observed.Where{})
		}
	}
	if j.state.Plan != nil {
		unmatched := j.state.UnmatchedFilter(j.hasInstance)
		require(unmatched == "", report.GapFilterUnmatched, "The scope is not the one that was asked for: "+unmatched+".")
		require(j.state.LastAt.Sub(j.state.SearchedAt()) <= observed.MaxAge, report.GapSearchTooOld,
			"The accounts and StackSets were listed more than 24 hours before the audit ended, so newer ones may be missing.")
	}
	require(j.somethingChecked || j.nothingToCheck(), report.GapNothingChecked, "Not one stack instance was checked, so the audit says nothing about drift.")
	j.out.Gaps = append(j.out.Gaps, lacking.rows()...)
}

// nothingToCheck reports whether there are sets, and each is known to have no instance.
func (j *judge) nothingToCheck() bool {
	return len(j.out.StackSets) > 0 && !slices.ContainsFunc(j.out.StackSets, func(s report.StackSet) bool { return s.Outcome != report.SetNoInstances })
}

// hasInstance reports whether a set that was listed has one there. An empty account or Region stands for any.
func (j *judge) hasInstance(at observed.Where) bool {
	if j.occupied == nil {
		j.occupied = map[observed.Where]bool{}
		for _, f := range j.state.Found() {
			for _, i := range j.state.Set(f.ID).Population.Seen() {
				j.occupied[i.Where], j.occupied[observed.Where{Account: i.Account}], j.occupied[observed.Where{Region: i.Region}] = true, true, true
			}
		}
	}
	return j.occupied[at]
}

const tooOld = "age"

// checkTooOld doubts a check that was made too long before the audit ended.
func (s *setJudge) checkTooOld(checkedAt time.Time) []cause {
	if s.d.Age(checkedAt, s.state.LastAt) <= observed.MaxAge {
		return nil
	}
	return []cause{{kind: report.GapStaleResult, key: tooOld, detail: "The check was made more than 24 hours before the audit ended.", remedy: advice.DetectAgain}}
}
