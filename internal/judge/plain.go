package judge

import (
	"cmp"
	"maps"
	"slices"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// plainStacks judges the root stacks outside the sets, by name, with those that only the baseline has.
func (j *judge) plainStacks() {
	if j.state.Plan == nil || len(j.state.Plan.Stacks) == 0 {
		return
	}
	found, known := map[string][]observed.FoundStack{}, map[string][]KnownStack{}
	for _, s := range j.state.PlainStacks() {
		name := stacksLike(s.Name, s.Where).name
		found[name] = append(found[name], s)
	}
	for _, s := range j.population().Stacks {
		name := stacksLike(s.Name, s.Where).name
		known[name] = append(known[name], s)
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(found)), maps.Keys(known))
	for of := range j.earlier { // an imported stack is no longer known, but may have left findings
		if of.kind == plainStacks {
			names = append(names, of.name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		j.newGroup(subject{kind: plainStacks, name: name}, "", &observed.Description{}).judgeStacks(found[name], known[name])
	}
}

func (g *group) judgeStacks(stacks []observed.FoundStack, known []KnownStack) {
	locations, rows := make([]observed.Instance, len(stacks)), map[observed.Where]report.Stack{}
	for n, s := range stacks {
		locations[n].Where = s.Where
		g.assessOwn(s.Where, g.state.StackReads[s.ID])
	}
	g.compareReads(locations)
	for _, s := range stacks {
		rows[s.Where] = g.plainStack(s)
		g.out.Stacks = append(g.out.Stacks, rows[s.Where])
	}
	g.noteRarity(len(stacks))
	g.compareStacks(rows, known)
	g.resolveBaseline(func(f report.EarlierFinding) resolution {
		at := observed.Where{Account: f.Account, Region: f.Region}
		switch row, exists := rows[at]; {
		case f.Kind == report.KindStackRemoved && exists && !observed.NeverCreated(row.StackStatus):
			return fixed("The stack exists again.")
		case f.Kind == report.KindStackRemoved:
			return g.notLookedFor(f)
		case exists && !observed.NeverCreated(row.StackStatus):
			return g.resolveByRead(f, g.assessments[at], row.TemplateDigest)
		}
		switch searched, listed := g.lookUpStack(f.StackName, at); {
		case !searched:
			return g.notLookedFor(f)
		case listed && rows[at].Name == "":
			return cmp.Or(g.ended[f.ID], unverified("The stack is now an instance of a StackSet, and this audit could not check the finding there."))
		}
		return removed("The stack no longer exists.")
	})
}

func (g *group) plainStack(s observed.FoundStack) report.Stack {
	out, read := report.Instance{StackID: s.ID, AWSStatus: s.DriftStatus, Resources: report.ResourceCounts{Basis: report.BasisNone}}, g.state.StackReads[s.ID]
	switch {
	case observed.NeverCreated(s.Status):
		g.settle(s.Where, standing{doubts: []cause{{
			kind: report.GapStackNotCheckable, key: s.Status, remedy: advice.DeleteEmptyStack,
			detail: "The stack is in the state " + s.Status + ": it was never created whole, and AWS does not check it.",
		}}}, &out)
	case !s.Checkable() && !s.Changing():
		g.settle(s.Where, standing{doubts: []cause{notCheckable(s.Status)}}, &out)
	default:
		g.settleOwn(s.Where, read, &out)
	}
	return report.Stack{
		Account: s.Account, Region: s.Region, Name: s.Name, StackID: s.ID, StackStatus: s.Status, Owner: g.owner(s.Tags),
		TemplateDigest: cmp.Or(read, &observed.Read{}).TemplateDigest,
		Status:         out.Status, AWSStatus: out.AWSStatus, Reason: out.Reason, CheckedAt: out.CheckedAt, Resources: out.Resources,
	}
}
