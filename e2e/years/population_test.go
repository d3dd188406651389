package years

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

const fixedByTemplate = "a finding goes as its template changes"

func stackNameIn(id string) string {
	_, rest, _ := strings.Cut(id, "/")
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// checkChanges checks that population_changes lists only real changes. If b and its baseline were both undisturbed, it
// must also list every change to what both looked for.
func (y *years) checkChanges(b *bundle) {
	for _, c := range b.shown.PopulationChanges {
		for _, m := range changedEntities(c) {
			y.count(string(c.Change))
			if why := y.whyUnfounded(b, c.Change, m); why != "" {
				y.violated(string(m.subject)+" is "+string(c.Change)+", but "+why, m)
			}
		}
	}
	if !b.undisturbed || !b.baseline.undisturbed {
		return
	}
	then, now := y.during(b.baseline)[0], y.during(b)[0]
	for _, m := range slices.Concat(b.entities(), b.baseline.entities()) {
		if !b.baseline.looksFor(then, m) || !then.canList(m) || !b.looksFor(now, m) || !now.canList(m) {
			continue
		}
		old, existed := then.revision(m)
		current, exists := now.revision(m)
		var event report.PopulationEvent
		switch {
		case m.subject == report.SubjectInstance && (then.lacks(setEntity(m.name)) || now.lacks(setEntity(m.name))):
			// The change is listed for the whole set, and not for each instance.
		case exists && !existed:
			event = report.Added
		case !exists:
			event = report.Removed
		case old != current && b.digest(m) != "" && b.baseline.digest(m) != "":
			event = report.TemplateChanged
		}
		if event != "" && !b.lists(event, m) {
			y.violated(string(m.subject)+" is not listed as "+string(event), m)
		}
	}
}

// whyUnfounded says why b should not have listed a change, or returns "" if the change is justified.
func (y *years) whyUnfounded(b *bundle, event report.PopulationEvent, m entity) string {
	if event == report.TemplateChanged {
		earlier := b.baseline.last(func(b *bundle) bool { return b.digest(m) != "" })
		if earlier == nil || !y.mayDiffer(earlier, b, m) {
			return "it is the one that was last seen"
		}
		return ""
	}
	present := b.baseline.last(func(b *bundle) bool { return b.found(m) })
	absent := b.baseline.last(func(b *bundle) bool { return y.foundAbsent(b, m) })
	switch {
	case event == report.Added && !b.found(m):
		return "this audit did not see it"
	case event == report.Added && absent == nil:
		return "no earlier audit looked for it in vain"
	case event == report.Added && present != nil && present.began.After(absent.began):
		return "it was there when last looked for"
	case event == report.Removed && !y.foundAbsent(b, m):
		return "this audit did not look for it in vain"
	case event == report.Removed && present == nil:
		return "no earlier audit saw it"
	case event == report.Removed && present != b.baseline && b.baseline.lists(event, m):
		return "the baseline said so already"
	}
	return ""
}

// last gives the latest audit of b's chain that fits, or nil.
func (b *bundle) last(fits func(*bundle) bool) *bundle {
	for b != nil && !fits(b) {
		b = b.baseline
	}
	return b
}

func (b *bundle) found(m entity) bool {
	if m.subject == report.SubjectAccount {
		return slices.ContainsFunc(b.shown.Accounts, func(a report.Account) bool {
			return a.ID == m.account && a.State == "ACTIVE"
		})
	}
	return b.saw(m)
}

// foundAbsent reports whether b had evidence that m was absent: it looked for m or for its set and did not find it, or
// m's account was closed or had left.
func (y *years) foundAbsent(b *bundle, m entity) bool {
	if b.found(m) {
		return false
	}
	setIsMissing := m.subject == report.SubjectInstance && y.foundAbsent(b, setEntity(m.name))
	becameInstance := m.subject == report.SubjectStack && b.isInstance(m)
	if setIsMissing || becameInstance {
		return true
	}
	return slices.ContainsFunc(y.during(b), func(e orgState) bool {
		// The listing of a set that the filters leave out still shows that a stack is one of its instances.
		s, _ := e.stack(m.place())
		imported := m.subject == report.SubjectStack && s.name() == m.name && s.inSet() && b.includes(e, m)
		unlisted := m.subject != report.SubjectAccount && e.lacks(m) && b.includes(e, m) && b.canList(e, m)
		return imported || unlisted || !e.account(m.account).active()
	})
}

// digest returns the digest of a set's or a plain stack's template, or "" if b did not read it.
func (b *bundle) digest(m entity) string {
	set, _ := find(b.shown.StackSets, func(s report.StackSet) bool { return setEntity(s.Name) == m })
	plain, _ := find(b.shown.Stacks, func(s report.Stack) bool {
		return entity{report.SubjectStack, s.Name, s.Account, s.Region} == m
	})
	return set.TemplateDigest + plain.TemplateDigest
}

// templates returns the template revisions that m had while b's audit ran. A stack whose template was
// swapped also has the revision -1.
func (y *years) templates(b *bundle, m entity) set[int] {
	all := set[int]{}
	for _, e := range y.during(b) {
		if revision, exists := e.revision(m); exists {
			all[revision] = true
		}
		if s, _ := e.stack(m.place()); m.subject == report.SubjectStack && s.isSwapped() {
			all[-1] = true
		}
	}
	return all
}

func (y *years) mayDiffer(one, other *bundle, m entity) bool {
	return len(union(y.templates(one, m), y.templates(other, m))) > 1
}

// checkTemplateNote checks that a fixed finding mentions a template change if, and only if, its template
// changed since it was last seen.
func (y *years) checkTemplateNote(b *bundle, f report.EarlierFinding) {
	m := entity{report.SubjectStack, f.StackName, f.Account, f.Region}
	if f.StackSet != "" {
		m = setEntity(f.StackSet)
	}
	seen := b.baseline.last(func(b *bundle) bool {
		return slices.ContainsFunc(b.shown.Findings, func(shown report.Finding) bool { return shown.ID == f.ID })
	})
	if f.LogicalID == "" || seen == nil || seen.digest(m) == "" || b.digest(m) == "" {
		return
	}
	// A stack with a template of its own may have had the change written into that.
	hasOwn := slices.ContainsFunc(y.during(b), func(e orgState) bool {
		s, _ := e.stack(reportedDiff(f.Finding).place)
		return s.isSwapped() || s.retained && !y.templates(seen, m)[s.revision]
	})
	switch says, may := strings.Contains(f.Detail, "template changed"), y.mayDiffer(seen, b, m); {
	case says && (may || hasOwn):
		y.count(fixedByTemplate)
	case says:
		y.violated("FIXED by a template that did not change", reportedDiff(f.Finding))
	case may && seen.undisturbed && b.undisturbed && m.subject == report.SubjectStackSet, seen.digest(m) != b.digest(m):
		y.violated("FIXED as if reverted, though the template changed", reportedDiff(f.Finding))
	}
}
