// Package judge derives the report from observations, decisions, a baseline
// and a date. It is a pure function of those, so resuming, reporting again and
// verifying are one mechanism.
package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/judge/rules"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/phrase"
	"github.com/driftaudit/driftaudit/report"
)

type judge struct {
	state  *observed.State
	inputs Inputs
	filter *observed.Filter
	out    *report.Report
	gaps   gapList
	// earlier holds the baseline's findings that are still to be accounted for.
	earlier map[subject][]report.EarlierFinding
	ids     map[string]int // how often each finding's id has come up
	// was gives, by id, the baseline finding that each finding carries on. moved marks those that it carries on under another id.
	was   map[string]*report.EarlierFinding
	moved map[string]bool
	// unfinished names what was planned and has no record.
	unfinished []string
	// unreached has the instances of unfinished sets, for an acceptance to be bound to.
	unreached map[string]bool
	foundSets map[KnownSet]bool
	occupied  map[observed.Where]bool // see hasInstance
	remaining map[string]observed.Remaining
	// somethingChecked is true once an instance has a status from a recent check.
	somethingChecked bool
}

// Judge returns the report.
func Judge(state *observed.State, inputs Inputs) *report.Report {
	j := facts(state, inputs)
	r := j.out
	j.setOwners()
	rules.Apply(r)
	decision.Apply(r, inputs.Decisions, inputs.Bind(r, state.Format == 1), inputs.AsOf)
	j.requireProofs()
	j.markChanges()
	advice.Apply(r, func(id string) *observed.Description { return state.Set(id).Description })
	slices.SortFunc(r.Findings, worstFirst)
	sortGaps(r.Gaps)
	Summarize(r)
	return r
}

// Remaining tells what a resumed run has to do on each set, once it has searched again.
func Remaining(state *observed.State) map[string]observed.Remaining {
	return facts(state, Inputs{}).remaining
}

// facts finds statuses, findings and gaps, before any rule or decision.
func facts(state *observed.State, inputs Inputs) *judge {
	j := &judge{
		state: state, inputs: inputs, filter: observed.NewFilter(state.Run.Scope, state.Directory),
		out:  &report.Report{SchemaVersion: report.SchemaVersion, Run: provenance(state, inputs)},
		gaps: gapList{}, earlier: inputs.Baseline.bySubject(), ids: map[string]int{}, unreached: map[string]bool{},
		was: map[string]*report.EarlierFinding{}, moved: map[string]bool{}, foundSets: map[KnownSet]bool{}, remaining: map[string]observed.Remaining{},
	}
	found, total := state.Found(), 0
	for _, f := range found {
		j.foundSets[KnownSet{f.Owner, f.Region, f.Name, f.PermissionModel == observed.ServiceManaged}] = true
		total += len(state.Set(f.ID).Population.Rows)
	}
	j.survey()
	j.out.Instances = make([]report.Instance, 0, total)
	for _, f := range found {
		if state.Run.Scope.IncludesSet(f.Name) {
			j.set(f)
		} else {
			j.out.Summary.Filtered.StackSets++
		}
	}
	j.tower(found)
	j.resolveUnseenSets(found)
	j.accounts()
	if len(j.unfinished) == 0 && len(state.Sessions) > 1 && cmp.Or(state.End, &observed.End{}).Reason != observed.Completed {
		j.unfinished = append(j.unfinished, "the search for what is new since the run was stopped")
	}
	switch {
	case len(j.unfinished) > 0:
		j.stopped()
	case len(j.out.StackSets) == 0:
		j.gaps.add(cause{kind: report.GapNoStackSets, detail: "No StackSet was found in scope, so nothing was audited."}, nil, observed.Where{})
	}
	j.out.Gaps = j.gaps.rows()
	return j
}

// endCause is the reason given to whatever the run did not reach.
func (j *judge) endCause() cause {
	switch cmp.Or(j.state.End, &observed.End{}).Reason {
	case observed.TimedOut:
		return cause{kind: report.GapTimedOut, detail: "The run reached its --timeout"}
	case observed.CredentialsExpired:
		return cause{kind: report.GapCredentialsExpired, detail: "The credentials expired and could not be reloaded"}
	}
	return cause{kind: report.GapInterrupted, detail: "The run was interrupted"}
}

// stopped adds one gap for all that the run did not reach.
func (j *judge) stopped() {
	c := j.endCause()
	c.detail = fmt.Sprintf("%s before it finished: %s.", c.detail, phrase.Some(j.unfinished, 5))
	if end := j.state.End; end != nil && end.Detail != "" {
		c.detail += " " + end.Detail
	}
	g := j.gaps.add(c, nil, observed.Where{})
	g.Count, g.covers = len(j.unfinished), j.unreached
	for _, what := range j.unfinished {
		g.covers[what] = true
	}
}

func worstFirst(a, b report.Finding) int {
	if c := cmp.Or(cmp.Compare(stateOrder(a.State), stateOrder(b.State)), cmp.Compare(b.Severity.Rank(), a.Severity.Rank())); c != 0 {
		return c
	}
	return slices.Compare(
		[]string{a.StackSet, a.StackSetID, a.Account, a.Region, a.NestedPath, a.LogicalID, a.Path, a.ID},
		[]string{b.StackSet, b.StackSetID, b.Account, b.Region, b.NestedPath, b.LogicalID, b.Path, b.ID})
}

func stateOrder(s report.State) int {
	return slices.Index([]report.State{report.StateOpen, report.StateAccepted, report.StateEquivalent}, s)
}
