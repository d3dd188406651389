package query

import (
	"cmp"
	"slices"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/text/date"
	"github.com/driftaudit/driftaudit/internal/text/team"
	"github.com/driftaudit/driftaudit/report"
)

// FixedDays is how far back a team's fixes are counted.
const FixedDays = 90

// TeamTotals counts one team's findings. Answered and NoReply add up to Open.
type TeamTotals struct {
	AssignedTo   string `json:"assigned_to"`
	Open         int    `json:"open"`
	Overdue      int    `json:"overdue"`
	Answered     int    `json:"answered"`
	Accepted     int    `json:"accepted"`
	Fixed        int    `json:"fixed"`
	NoReply      int    `json:"no_reply"`
	BlockingGaps int    `json:"blocking_gaps"`
}

// Totals counts by team, those with the most open findings first. r is the result of judge.CurrentReport for the state.
func Totals(state *history.State, r *report.Report) []TeamTotals {
	byTeam, since := map[string]*TeamTotals{}, date.AddDays(r.Run.AsOf, -FixedDays)
	of := func(name string) *TeamTotals {
		if byTeam[team.Key(name)] == nil {
			byTeam[team.Key(name)] = &TeamTotals{AssignedTo: name}
		}
		return byTeam[team.Key(name)]
	}
	for _, owner := range r.Owners {
		of(owner.AssignedTo).BlockingGaps = owner.BlockingGaps
	}
	for _, f := range state.Findings {
		t := of(f.AssignedTo)
		counts := map[string]*int{
			Open: &t.Open, Overdue: &t.Overdue, Answered: &t.Answered, Accepted: &t.Accepted, NoReply: &t.NoReply,
		}
		if f.EndedOn >= since {
			counts[Fixed] = &t.Fixed
		}
		for state, count := range counts {
			if Is(f, state) {
				*count++
			}
		}
	}
	all := []TeamTotals{}
	for _, t := range byTeam {
		if t.Open+t.Accepted+t.Fixed+t.BlockingGaps > 0 {
			all = append(all, *t)
		}
	}
	slices.SortFunc(all, func(a, b TeamTotals) int {
		return cmp.Or(b.Open-a.Open, cmp.Compare(a.AssignedTo, b.AssignedTo))
	})
	return all
}
