package judge

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/order"
)

// declarers records which stacks declare items on the resources of other stacks, such as a policy that one stack
// attaches to another stack's role.
type declarers struct {
	byItem map[declaredItem][]declarer
	// trusted has the items of each instance that has not diverged from its set. The history stores them.
	trusted map[history.StackKey]string
}

type declaredItem struct{ account, identity string }

// declarer is who declares an item. For an instance that has not diverged, it is the set's administrator account. Any
// other stack has only a name and is not trusted, because a member account could have written it.
type declarer struct{ stackName, administrator string }

// findDeclarers uses this audit's reads. For the instances that it did not read, it uses the history.
func (a *audit) findDeclarers() *declarers {
	g := &declarers{byItem: map[declaredItem][]declarer{}, trusted: map[history.StackKey]string{}}
	for _, set := range a.previous.Groups {
		for at, stack := range set.Stacks {
			if record := stack.Value(); record.Declares != "" && record.Presence == history.Present && a.mayRemain(set, at) {
				g.trusted[history.StackKey{Of: set.Subject, At: at}] = record.Declares
			}
		}
	}
	for _, found := range a.scope.found {
		set, of := a.state.Set(found.ID), history.SubjectOf(found)
		reads, listedAt := set.Direct.Reads, set.Population.At
		if d := set.LatestListed(); d.Listed() {
			reads, listedAt = d.Reads, d.Instances.At
		}
		for at, read := range reads {
			key := history.StackKey{Of: of, At: at}
			earlier, _ := a.previous.Group(of).Stacks.Get(at)
			if a.wentLater(key, listedAt) {
				delete(g.trusted, key)
			} else if g.addInstance(key, read, earlier, a.state.Plan); a.isContested(earlier, read) {
				g.trustOnly(key, earlier.Declares)
			}
		}
	}
	for _, read := range a.state.StackReads {
		g.add(read.Account, declarer{stackName: observed.StackName(read.ID)}, itemsDeclaredBy(read, "", a.state.Plan))
	}
	for key, items := range g.trusted {
		g.add(key.At.Account, declarer{administrator: key.Of.Owner}, strings.Fields(items))
	}
	return g
}

// mayRemain is false if this audit sees that an instance is gone.
func (a *audit) mayRemain(set *history.Group, at observed.Where) bool {
	found, isFound := a.scope.isFound[set.Subject]
	if !isFound {
		return set.Presence == history.Present && !a.setIsGone(set)
	}
	population := &a.state.Set(found.ID).Population
	_, listed := population.Find(at)
	return listed || !population.Whole || !a.scope.filter.ForSet(found.Name).Includes(at)
}

func (g *declarers) addInstance(key history.StackKey, read *observed.Read, earlier history.Stack, plan *observed.Plan) {
	hasTemplate := read.Template != nil && read.Template.Failure == nil
	hasParameters := read.Parameters != nil && read.Parameters.Failure == nil
	if read.Live == nil || !hasTemplate || !hasParameters {
		return
	}
	items := itemsDeclaredBy(read, g.trusted[key], plan)
	delete(g.trusted, key)
	asBefore := read.Outdated && earlier.Template != "" && (read.StackTemplate == earlier.Template || read.Template.Same())
	undiverged := (asBefore || read.Template.Same() && len(read.Parameters.Diverged) == 0) && !hasNestedUpdate(read)
	if len(items) > 0 && undiverged {
		g.trusted[key] = strings.Join(items, " ")
	} else {
		g.add(read.Account, declarer{stackName: "of the StackSet " + key.Of.Name}, items)
	}
}

// trustOnly stops trusting those of an instance's items that are not in the given list.
func (g *declarers) trustOnly(key history.StackKey, items string) {
	isUnlisted := func(item string) bool { return !slices.Contains(strings.Fields(items), item) }
	g.trusted[key] = strings.Join(slices.DeleteFunc(strings.Fields(g.trusted[key]), isUnlisted), " ")
}

// hasNestedUpdate reports whether a nested stack was updated directly, so that it may declare
// things that its set does not.
func hasNestedUpdate(read *observed.Read) bool {
	updated := func(p observed.LivePart) bool {
		return p.Type == observed.NestedStackType &&
			slices.ContainsFunc(p.Held, func(h observed.TrackedValue) bool { return h.Touched })
	}
	return slices.ContainsFunc(read.Stacks(observed.Window{}), func(stack observed.Results) bool {
		return stack.Live != nil && slices.ContainsFunc(stack.Live.Parts, updated)
	})
}

// itemsDeclaredBy lists the items that a stack declares on other stacks' resources. It keeps an earlier item if the
// check for that item did not run or did not succeed.
func itemsDeclaredBy(read *observed.Read, earlier string, plan *observed.Plan) (items []string) {
	stacks := read.Stacks(observed.Window{})
	for _, stack := range stacks {
		if stack.Live != nil {
			items = append(items, stack.Live.Gives...)
		}
	}
	for item := range strings.FieldsSeq(earlier) {
		check, _, _ := strings.Cut(item, ":")
		failed := func(p observed.LivePart) bool { return p.Check == check && (p.Failure != nil || p.Doubts != nil) }
		unanswered := func(stack observed.Results) bool {
			return stack.Live == nil || slices.ContainsFunc(stack.Live.Parts, failed)
		}
		if !plan.Plans(check) || read.LookupFailure != nil || slices.ContainsFunc(stacks, unanswered) {
			items = append(items, item)
		}
	}
	return order.Distinct(items)
}

func (g *declarers) add(account string, by declarer, identities []string) {
	for _, identity := range identities {
		item := declaredItem{account, identity}
		g.byItem[item] = append(g.byItem[item], by)
	}
}

// explain reports whether a set with the same administrator declares an item. If none does, it also returns the names
// of the other stacks that declare it.
func (g *declarers) explain(of history.Subject, account, identity string) (explained bool, others []string) {
	for _, by := range g.byItem[declaredItem{account, identity}] {
		switch by.administrator {
		case "":
			others = append(others, by.stackName)
		case of.Owner:
			return true, nil
		default:
			others = append(others, "of a StackSet in "+by.administrator)
		}
	}
	return false, order.Distinct(others)
}
