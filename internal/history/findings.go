package history

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// Finding is the record of one finding. Its values are the ones that were last seen.
type Finding struct {
	report.EarlierFinding
	Of Subject `json:"of"`
	// RootStack is the name of its root stack, which stays the same if that stack joins or leaves a set.
	RootStack   string `json:"root_stack,omitempty"`
	RootStackID string `json:"root_stack_id,omitempty"`
	// Opened is the position since which it has been open without a break, and Since the position since which it
	// has had its current value.
	Opened Position `json:"opened"`
	Since  Position `json:"since"`
	// ChangedOn is the day on which it was first seen with this value, if it had another before.
	ChangedOn string `json:"changed_on,omitempty"`
	// OtherDigests has the digests of the same visible value under other fingerprint keys.
	OtherDigests []string `json:"other_digests,omitempty"`
	// ExaminedAt is when its part was last examined, by AWS's clock. It is zero if AWS gave no time. If ExaminedFrom is
	// set, the part was examined at some time between the two.
	ExaminedAt   time.Time `json:"examined_at,omitzero"`
	ExaminedFrom time.Time `json:"examined_from,omitzero"`
	// Seen is true if the latest audit saw it.
	Seen bool `json:"seen,omitempty"`
	// Missed is true if, since it was last seen, an audit has tried to examine it and failed.
	Missed  bool   `json:"missed,omitempty"`
	Ending  Ending `json:"ending,omitempty"`
	EndedOn string `json:"ended_on,omitempty"`
	// FixTicket is the ticket of the decision that it had when it was seen fixed.
	FixTicket string `json:"fix_ticket,omitempty"`
	// Unreported is true if, since its latest change, there have been only spot checks and audits that left it out. The
	// next full audit must still count that change for --only-new, and list the finding if it has ended.
	Unreported bool `json:"unreported,omitempty"`
	// AcceptedByName is true if it is accepted by a decision that names it, its pattern or its kind.
	AcceptedByName bool `json:"accepted_by_name,omitempty"`

	// Before is its record in the previous state. It is not stored.
	Before *Finding `json:"-"`
}

// Key names the finding's stack or, for a set's removal, the set.
func (f *Finding) Key() StackKey {
	key := StackKey{Of: f.Of}
	if f.Kind != report.KindStackSetRemoved {
		key.At.Account, key.At.Region = f.Account, f.Region
	}
	return key
}

// Root names the root stack that the finding was seen in.
func (f *Finding) Root() observed.NamedStack {
	return observed.NamedStack{Where: f.Key().At, Name: f.RootStack}
}

// Live returns the findings that have not ended, whether they are open, accepted or equivalent.
func (s *State) Live() []*Finding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f *Finding) bool { return f.Ending != "" })
}

// keepEnded is how long the whole record of an ended finding is kept.
const keepEnded = 366 * 24 * time.Hour

func nextFindings(previous *State, examined Examined, found []*Finding) []*Finding {
	earlier := map[string]*Finding{}
	for _, was := range previous.Findings {
		earlier[was.ID] = was
	}
	pairs := pair(previous.Live(), found)
	var next []*Finding
	taken := map[string]bool{}
	for _, f := range found {
		if was := earlier[f.ID]; was != nil && supersedes(was, f) {
			continue
		}
		record := recordFound(previous, examined, f, pairs[f.ID])
		record.Since = max(record.Since, examined.Interruptions[breakKey(f)])
		record.LastSeen, record.Unreported = examined.Audit.Day(), examined.Audit.Spot
		next, taken[f.ID] = append(next, record), true
		if record.Before != nil {
			taken[record.Before.ID] = true
		}
	}
	for _, was := range previous.Findings {
		endedOn, _ := time.Parse(time.DateOnly, was.EndedOn)
		expired := was.Ending != "" && !was.Unreported && examined.Audit.FinishedAt.Sub(endedOn) > keepEnded
		if !taken[was.ID] && !expired {
			next = append(next, recordNotFound(previous, examined, was))
		}
	}
	return next
}

// supersedes reports whether a record was surely made later than f, and shows it as ended or with another value.
func supersedes(record, f *Finding) bool {
	later := !f.ExaminedAt.IsZero() && cmp.Or(record.ExaminedFrom, record.ExaminedAt).After(f.ExaminedAt)
	return later && (record.Ending != "" || Differ(record.Digest, f.Digest))
}

// recordFound returns the record of a finding that this audit found. was is its earlier record, or nil.
func recordFound(previous *State, examined Examined, found, was *Finding) *Finding {
	f := *found
	f.Seen, f.Before, f.Opened, f.Since = true, was, previous.NextPosition(), previous.NextPosition()
	if was == nil {
		_, f.Returned = slices.BinarySearch(previous.Fixed, f.ID)
		if previous.Position > 0 {
			f.Change = report.ChangeNew
		}
		return &f
	}
	f.FirstSeen, f.Returned, f.Change = was.FirstSeen, was.Returned, defaultChange(was, examined)
	if was.ExaminedAt.After(f.ExaminedAt) {
		f.ExaminedFrom, f.ExaminedAt = was.ExaminedFrom, was.ExaminedAt
	}
	digests := append(slices.Clone(was.OtherDigests), was.Digest)
	changed := slices.ContainsFunc(digests, func(d string) bool { return Differ(d, f.Digest) })
	if f.ChangedOn = was.ChangedOn; changed {
		f.ChangedOn = examined.Audit.Day()
	}
	noLongerEquivalent := was.State == report.StateEquivalent && f.State != was.State
	if (changed || noLongerEquivalent) && f.Change != report.ChangeNew {
		f.Change = report.ChangeChanged
	}
	_, hidden := SplitDigest(was.Digest)
	if hidden != "" && !slices.Contains(digests, f.Digest) && f.Change == report.ChangePersisting {
		f.Change = "" // under another key it may have changed, so --only-new must count it
	}
	if was.ID != f.ID {
		moved := fmt.Sprintf("It has moved in its list: the baseline has it at %s, as %s.", was.Path, was.ID)
		f.Note = strings.TrimSpace(f.Note + " " + moved)
		return &f
	}
	f.Opened = was.Opened
	if !changed {
		f.Since, f.OtherDigests = was.Since, slices.DeleteFunc(digests, func(d string) bool { return d == f.Digest })
	}
	return &f
}

// defaultChange returns a finding's Change for when this audit sees no change in it. That is PERSISTING, unless an
// earlier change has still to be reported.
func defaultChange(was *Finding, examined Examined) report.Change {
	if unplanned := was.Since.IsAtOrAfter(examined.Unplanned); unplanned || was.Unreported && was.Change != "" {
		return was.Change
	}
	return report.ChangePersisting
}

// recordNotFound returns the record of an earlier finding that this audit did not find. The finding ends only
// if its part was examined.
func recordNotFound(previous *State, examined Examined, was *Finding) *Finding {
	f, audit := *was, examined.Audit
	f.Seen, f.Before = false, was
	if was.Ending != "" {
		f.Unreported = was.Unreported && audit.Spot
		return &f
	}
	unplanned := was.Since.IsAtOrAfter(examined.Unplanned)
	f.Change, f.OutOfScope = defaultChange(was, examined), !examined.InScope(was)
	f.Unreported = audit.Spot || f.OutOfScope
	f.Missed = was.Missed || !unplanned && !f.OutOfScope && (!audit.Recheck || examined.Includes(was.Key()))
	result, wasExamined := examined.Examinations[was.ID]
	// Unless AWS gave a time for both checks, this one counts as later only if the two audits did not overlap.
	later := !unplanned && !previous.Audit.FinishedAt.After(audit.StartedAt)
	if !result.At.IsZero() && !was.ExaminedAt.IsZero() {
		later = !result.At.Before(was.ExaminedAt)
	}
	switch {
	case wasExamined && later:
		f.Ending, f.Reason, f.Detail = result.Ending, result.Ending.Resolution(), endingDetails[result.Ending]
		f.EndedOn, f.Unreported = audit.Day(), audit.Spot
		f.ExaminedFrom, f.ExaminedAt = time.Time{}, result.At
	case wasExamined:
		f.Detail = "This audit did not find it, but its check may be older than the baseline's."
	case f.OutOfScope:
		f.Detail = "It is outside this audit's scope."
	default:
		f.Detail = "This audit did not examine it."
	}
	return &f
}

var lastIndex = regexp.MustCompile(`/\d+$`)

// pair returns, by id, the earlier record that each finding continues. It matches by value before it matches by id
// alone, because an id includes a position in a list, and the items of a list can move.
func pair(earlier, found []*Finding) map[string]*Finding {
	type identity struct {
		stack                                           StackKey
		id, nestedPath, logicalID, list, change, digest string
	}
	sameValue := func(f *Finding) identity { return identity{id: f.ID, digest: f.Digest} }
	sameItem := func(f *Finding) identity {
		if f.Redacted || !lastIndex.MatchString(f.Path) {
			return sameValue(f)
		}
		list := lastIndex.ReplaceAllString(f.Path, "/")
		return identity{f.Key(), "", f.NestedPath, f.LogicalID, list, f.DifferenceType, f.Digest}
	}
	sameID := func(f *Finding) identity { return identity{id: f.ID} }

	pairs, paired := map[string]*Finding{}, map[string]bool{}
	for _, identify := range []func(*Finding) identity{sameValue, sameItem, sameID} {
		waiting := map[identity][]*Finding{}
		for _, was := range earlier {
			if !paired[was.ID] {
				waiting[identify(was)] = append(waiting[identify(was)], was)
			}
		}
		for _, f := range found {
			if key := identify(f); pairs[f.ID] == nil && len(waiting[key]) > 0 {
				pairs[f.ID], waiting[key] = waiting[key][0], waiting[key][1:]
				paired[pairs[f.ID].ID] = true
			}
		}
	}
	return pairs
}
