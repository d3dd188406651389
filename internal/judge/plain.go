package judge

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// examinePlainStacks judges the root stacks that are in no set, grouped by name. It includes those
// that only the history has.
func (a *audit) examinePlainStacks(t *tally) {
	if a.state.Plan == nil {
		return
	}
	alike := map[history.Subject][]observed.FoundStack{}
	for _, g := range a.previous.Groups {
		if g.Kind == history.PlainStacks {
			alike[g.Subject] = nil
		}
	}
	for _, s := range a.state.PlainStacks() {
		alike[history.StacksLike(s.Name, s.Where)] = append(alike[history.StacksLike(s.Name, s.Where)], s)
	}
	for _, of := range slices.SortedFunc(maps.Keys(alike), history.Subject.Compare) {
		g, rows := a.newGroup(of, "", t), map[observed.Where]report.Stack{}
		for _, s := range alike[of] {
			rows[s.Where] = g.examinePlainStack(s)
			t.report.Stacks = append(t.report.Stacks, rows[s.Where])
		}
		g.countPeers()
		g.comparePlainStacks(rows)
	}
}

func (g *group) examinePlainStack(s observed.FoundStack) report.Stack {
	e, read := &evidence{Where: s.Where, stackID: s.ID, awsStatus: s.DriftStatus}, g.state.StackReads[s.ID]
	switch {
	case observed.NeverCreated(s.Status):
		e.deleted, e.checkFaults = true, []cause{{
			kind: report.GapNothingComparable, key: s.Status, remedy: advice.DeleteEmptyStack,
			detail: "The stack is in the state " + s.Status + ": it was never created whole, and AWS does not check it.",
		}}
	case !s.Checkable() && !s.Changing():
		e.checkFaults = []cause{notCheckable(s.Status)}
	default:
		// A stack that has gone since its listing does not count as deleted, because another may have taken its name.
		e.addOwnCheck(read, g.state.LastAt, g.tally.gaps.end, advice.SearchAgain)
	}
	x, templateDigest := g.expectations(s.Where), cmp.Or(read, &observed.Read{}).TemplateDigest
	r := examineStack(e, x)
	g.require(r, x)
	r.record = history.Stack{
		ID: s.ID, OwnerTag: g.owner(s.Tags), NeverCreated: observed.NeverCreated(s.Status), Held: r.record.Held,
	}
	r.record.Template = cmp.Or(templateDigest, x.earlier.Template)
	row := g.add(r, templateDigest)
	return report.Stack{
		Account: s.Account, Region: s.Region, Name: s.Name, StackID: s.ID, StackStatus: s.Status,
		Owner: r.record.OwnerTag, TemplateDigest: templateDigest,
		Status: row.Status, AWSStatus: row.AWSStatus, Reason: row.Reason, CheckedAt: row.CheckedAt, Resources: row.Resources,
	}
}

// comparePlainStacks compares the stacks that were found with those that the history expects.
func (g *group) comparePlainStacks(now map[observed.Where]report.Stack) {
	for _, at := range g.was.Stacks.Expected() {
		was, _ := g.was.Stacks.Get(at)
		row, exists := now[at]
		// A stack still counts as missing if an attempt to create it again failed.
		if exists && (was.NeverCreated || !observed.NeverCreated(row.StackStatus)) {
			g.compareTemplates(report.SubjectStack, at, was.Template, row.TemplateDigest)
			g.endByListing(g.key(at), history.Fixed, report.KindStackRemoved)
			continue
		}
		searched, listed := g.lookUpStack(observed.Unmask(g.of.Name, at), at)
		_, isMember := g.state.Directory.Account(at.Account) // a closed account's stacks may still exist
		why := absence{history.Missing, g.whyInactive(at.Account)}
		switch {
		case g.mayHaveAppeared(at):
			continue
		case !searched && why.explanation == "":
			g.expectStack(g.key(at), g.tally.gaps)
			continue
		case !searched && (isMember || !g.includes(g.key(at))):
			continue
		case listed && !exists:
			why = absence{history.Moved, "The stack is now an instance of a StackSet."}
		case was.NeverCreated:
			why = absence{history.Retired, "The stack had never been created whole."}
		}
		g.recordStackRemoval(report.SubjectStack, at, why, report.Finding{
			Kind: report.KindStackRemoved, StackID: was.ID, Expected: "a stack",
			Note: "An earlier audit saw the stack, and its account is still active.",
		})
	}
	for at, row := range now {
		was, known := g.was.Stacks.Get(at)
		wasSearched := g.isNewAccount(at.Account) ||
			slices.ContainsFunc(g.previous.Reaches, func(r history.SearchedScope) bool { return r.ListedStack(row.Name, at) })
		isNew := (!known || !was.Presence.Expected()) && wasSearched && !g.isUnlistedInstance(row.Name, at)
		if isNew || was.Presence == history.Missing && !observed.NeverCreated(row.StackStatus) {
			g.tally.changes.add(report.SubjectStack, report.Added, g.key(at), "")
		}
	}
}

// isUnlistedInstance reports whether what looks like a plain stack is really an instance of a known set, which this
// audit could not find or list. It is false if the stack replaces one that an earlier audit took for a plain stack too.
func (a *audit) isUnlistedInstance(name string, at observed.Where) bool {
	return strings.HasPrefix(name, "StackSet-") && slices.ContainsFunc(a.previous.Groups, func(set *history.Group) bool {
		_, hadInstance := set.Stacks.Get(at)
		namedAfterSet := set.Kind == history.StackSet && strings.HasPrefix(name, "StackSet-"+set.Name+"-")
		isReplaced := func(g *history.Group) bool {
			was, known := g.Stacks.Get(at)
			isAlike := g.Kind == history.PlainStacks && strings.HasPrefix(g.Name, "StackSet-"+set.Name+"-")
			if !isAlike || !known || was.Presence != history.Present {
				return false
			}
			_, listed := a.lookUpStack(observed.Unmask(g.Name, at), at)
			return !listed
		}
		if !hadInstance || !namedAfterSet || slices.ContainsFunc(a.previous.Groups, isReplaced) {
			return false
		}
		found, isFound := a.scope.isFound[set.Subject]
		listed := isFound && a.state.Set(found.ID).Population.Whole
		return !listed && !a.setIsGone(set)
	})
}
