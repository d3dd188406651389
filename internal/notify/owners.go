package notify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/text/date"
	"github.com/driftaudit/driftaudit/internal/text/digest"
	"github.com/driftaudit/driftaudit/internal/text/team"
	"github.com/driftaudit/driftaudit/report"
)

// noticeDays is how long before its last day an acceptance is announced.
const noticeDays = report.ExpiryNoticeDays

// ownerItems holds everything in a report that concerns one owner.
type ownerItems struct {
	owner                          string
	newFindings, overdue, expiring []*report.Finding
	blocking, expiringGaps         []ownerGap
	// accepted has its accepted gaps, cut down to its own accounts and Regions.
	accepted   []report.Gap
	notChecked int
	keys       []string
}

// includeItem records the key of a current item, and reports whether the item goes into the message. A new
// item always does. If isReminder is true, an old item does too, unless options.OnlyNew is set. An item is
// new if its key is not in options.Announced. If that map is nil, isNew decides.
func (p *ownerItems) includeItem(options Options, isReminder, isNew bool, keyParts ...string) bool {
	key := digest.ID("n", append(keyParts, team.Key(p.owner))...)
	if p.keys = append(p.keys, key); options.Announced != nil {
		isNew = !options.Announced[key]
	}
	return isNew || isReminder && !options.OnlyNew
}

// ownerGap is the part of a gap that affects one owner.
type ownerGap struct {
	report.Gap      // with only that owner's accounts and Regions
	shared     bool // true if it affects other owners, whose accounts its text may quote
}

// itemsByOwner holds each owner's items, by team.Key.
type itemsByOwner map[string]*ownerItems

// of returns an owner's items, and creates them if necessary. If the owner's name is spelled in several
// ways, it keeps the spelling that sorts first, so that the result does not depend on the order of the rows.
func (all itemsByOwner) of(owner string) *ownerItems {
	key := team.Key(owner)
	if all[key] == nil {
		all[key] = &ownerItems{owner: owner}
	}
	if all[key].owner = min(all[key].owner, owner); key == "" {
		all[key].owner = ""
	}
	return all[key]
}

// splitByOwner returns each owner's items in a report, sorted by owner.
func splitByOwner(r *report.View, options Options) []*ownerItems {
	all, lastDay := itemsByOwner{}, date.AddDays(r.Run.AsOf, noticeDays)
	expiring := func(d *report.Decision) bool { return d.Accepts() && d.Expires <= lastDay }
	all.of("")
	since := cmp.Or(r.Run.Baseline, &report.Baseline{}).AsOf
	newlyExpiring := func(d *report.Decision) bool { return d.Expires > date.AddDays(since, noticeDays) }
	for i := range r.Findings {
		f := &r.Findings[i]
		if r.Run.Partial && r.LastSeen(f) != "" {
			continue // a team may recheck often, and that is no reason to remind the others
		}
		p := all.of(f.AssignedTo)
		if f.IsOpen() && r.InScope(f) && p.includeOpenFinding(options, isNewSinceBaseline(r, f), f) {
			p.newFindings = append(p.newFindings, f)
		}
		if f.Overdue && p.includeItem(options, true, f.Due >= since, "overdue", f.ID, f.Due) {
			p.overdue = append(p.overdue, f)
		}
		d := f.Decision
		endsSoon := f.State == report.StateAccepted && expiring(d)
		if endsSoon && p.includeItem(options, true, newlyExpiring(d), "expiring", f.ID, d.Expires) {
			p.expiring = append(p.expiring, f)
		}
	}
	all.countNotChecked(r)
	for i := range r.Gaps {
		g := &r.Gaps[i]
		shares := g.Shares
		if len(shares) == 0 {
			shares = []report.GapShare{{Accounts: g.Accounts, Regions: g.Regions}}
		}
		for _, share := range shares {
			p, own := all.of(share.AssignedTo), ownerGap{*g, len(shares) > 1}
			own.Account, own.Accounts, own.Region, own.Regions = "", share.Accounts, "", share.Regions
			if g.Decision.Accepts() {
				p.accepted = append(p.accepted, own.Gap)
			}
			switch {
			case g.LastSeen != "" && options.Announced == nil: // it was announced by the audit that had it
			case g.Blocking && p.includeItem(options, true, true, "gap", g.ID, fmt.Sprint(own.Accounts, own.Regions)):
				p.blocking = append(p.blocking, own)
			case expiring(g.Decision) &&
				p.includeItem(options, true, newlyExpiring(g.Decision), "expiring", g.ID, g.Decision.Expires):
				p.expiringGaps = append(p.expiringGaps, own)
			}
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b *ownerItems) int { return cmp.Compare(a.owner, b.owner) })
}

func (all itemsByOwner) countNotChecked(r *report.View) {
	for _, in := range r.Instances {
		if in.Status == report.NotChecked {
			all.of(in.AssignedTo).notChecked++
		}
	}
	for _, s := range r.Stacks {
		if s.Status == report.NotChecked {
			all.of(s.AssignedTo).notChecked++
		}
	}
}

func isNewSinceBaseline(r *report.View, f *report.Finding) bool {
	return r.Run.Baseline == nil || f.Lapsed || f.Change != report.ChangePersisting
}

// includeOpenFinding is includeItem for an open finding. Such a finding counts as new again if its value
// changes, it comes back after a fix, its acceptance expires, or it becomes HIGH.
func (p *ownerItems) includeOpenFinding(options Options, isNew bool, f *report.Finding) bool {
	first := f.FirstSeen.UTC().Format(time.RFC3339)
	// A hidden value may have been announced before it had a fingerprint. Gaining one does not count as a change.
	visible, _ := history.SplitDigest(f.Digest)
	wasAnnounced := options.Announced[digest.ID("n", "open", f.ID, visible, first, team.Key(p.owner))]
	include := p.includeItem(options, false, isNew, "open", f.ID, f.Digest, first) && !wasAnnounced
	if f.Severity == report.SeverityHigh {
		// Some people subscribe only to HIGH findings, and a policy may have raised the severity since the last message.
		include = p.includeItem(options, false, isNew, "high", f.ID, first) || include
	}
	newlyExpired := hasExpired(f) && p.includeItem(options, false, isNew, "expired", f.ID, f.Decision.Expires)
	return newlyExpired || include
}

func hasExpired(f *report.Finding) bool {
	return f.Decision != nil && f.Decision.Status == report.DecisionExpired
}
