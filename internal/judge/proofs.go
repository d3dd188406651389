package judge

import (
	"slices"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// requireProofs runs last, when no gap blocks. That nothing objects does not
// make a pass: it needs each of these, and no decision can stand in for one.
// The fourth, that each check is recent, is the doubt checkTooOld.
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
		unmatched := j.state.UnmatchedFilter(j.inputs.Baseline.Names(), j.hasInstance)
		require(unmatched == "", report.GapFilterUnmatched, "The scope is not the one that was asked for: "+unmatched+".")
		require(j.state.LastAt.Sub(j.state.SearchedAt()) <= observed.MaxAge, report.GapSearchTooOld,
			"The accounts and StackSets were listed more than 24 hours before the audit ended, so newer ones may be missing.")
	}
	require(j.somethingChecked || j.nothingToCheck() || j.out.Run.Partial, report.GapNothingChecked, "Not one stack was checked, so the audit says nothing about drift.")
	j.out.Gaps = append(j.out.Gaps, lacking.rows()...)
}

// nothingToCheck reports whether there are sets, and each is known to have no instance, and there is no other stack.
func (j *judge) nothingToCheck() bool {
	return len(j.out.StackSets) > 0 && len(j.out.Stacks) == 0 && !slices.ContainsFunc(j.out.StackSets, func(s report.StackSet) bool { return s.Outcome != report.SetNoInstances })
}

// hasInstance reports whether a set that was listed has, or may have, one there.
// An empty account or Region stands for any.
func (j *judge) hasInstance(at observed.Where) bool {
	if j.occupied == nil {
		j.occupied, j.partlyListed = map[observed.Where]bool{}, map[string]bool{}
		for _, f := range j.state.Found() {
			set := j.state.Set(f.ID)
			for _, i := range set.Population.Seen() {
				j.occupied[i.Where], j.occupied[observed.Where{Account: i.Account}], j.occupied[observed.Where{Region: i.Region}] = true, true, true
			}
			if set.Population.InPart && set.Description != nil {
				for _, region := range set.Description.Regions {
					j.occupied[observed.Where{Region: region}], j.partlyListed[region] = true, true
				}
			}
		}
	}
	return j.occupied[at] || j.partlyListed[at.Region] && !j.filter.Includes(at)
}

const tooOld = "age"

var checkTooOld = cause{kind: report.GapStaleResult, key: tooOld, detail: "The check was made more than 24 hours before the audit ended.", remedy: advice.DetectAgain}
