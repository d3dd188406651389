package history

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"
	"unique"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// Group is the record of a set, or of the plain stacks of one name. It stays
// after they are gone, so that an empty scope can be told from a mistyped one.
type Group struct {
	Subject
	// The other fields, except FirstSeen and Stacks, are used only for a set.
	ID             string `json:"id,omitempty"`
	ServiceManaged bool   `json:"service_managed,omitempty"`
	TemplateDigest string `json:"template_digest,omitempty"`
	// Row and Description are from the last audit that had them.
	Row         report.StackSet       `json:"row,omitzero"`
	Description *observed.Description `json:"description,omitempty"`
	OwnerTag    string                `json:"owner_tag,omitempty"`
	FirstSeen   Position              `json:"first_seen,omitempty"`
	Presence    Presence              `json:"presence,omitempty"`
	// ListedAt is the local time at which an audit last described the set and listed it, or saw that it was gone.
	ListedAt time.Time `json:"listed_at,omitzero"`
	// Unlisted is true if the set may have instances that no audit has listed.
	Unlisted bool   `json:"unlisted,omitempty"`
	Stacks   Stacks `json:"stacks,omitempty"`
}

// Presence records whether a set or a stack existed when an audit last looked for it.
type Presence string

// The presences. A set or a stack that is Retired or Moved is no longer expected.
const (
	Present Presence = ""
	// Missing lasts until the set or stack is back, or its removal is accepted. That holds even if the absence has an
	// explanation, such as a suspended account, because the explanation may stop being true.
	Missing Presence = "missing"
	Retired Presence = "retired" // its removal was accepted, or it never held anything
	Moved   Presence = "moved"   // a plain stack was imported into a set
)

// Expected reports whether an audit must still look for it.
func (p Presence) Expected() bool { return p == Present || p == Missing }

// Definition has the digests of a stack's template and of its parameters' values. The latter are
// encoded by name, as a URL query.
type Definition struct {
	Template   string `json:"template,omitempty"`
	Parameters string `json:"parameters,omitempty"`
}

// Stack is the record of one root stack.
type Stack struct {
	Presence  Presence `json:"presence,omitempty"`
	FirstSeen Position `json:"first_seen,omitempty"`
	// ListedAt is the local time at which an audit last listed the stack, or saw that it was gone.
	ListedAt time.Time `json:"listed_at,omitzero"`
	// ReadBy is the time, by AWS's clock, by which it was last read in its own account. StatusAt is the local time of its
	// last check, or of the listing if the check failed. Both are whole minutes, so that many stacks have equal records.
	ReadBy   time.Time `json:"read_by,omitzero"`
	StatusAt time.Time `json:"status_at,omitzero"`
	// Status, Reason and Resources are from the last audit that included it.
	Status    report.Status         `json:"status,omitempty"`
	Reason    report.GapKind        `json:"reason,omitempty"`
	Resources report.ResourceCounts `json:"resources,omitzero"`
	// Definition is what an instance is compared with if it becomes outdated. A plain stack has only a Template.
	Definition
	// Overridden is true if an instance had parameter overrides.
	Overridden bool `json:"overridden,omitempty"`
	// Held has the values that cannot be resolved from the template, as they were first seen.
	Held observed.References `json:"held,omitempty"`
	// Declares lists, separated by spaces, the items that the instance declares on other stacks' resources. It is empty if
	// the instance has diverged from its set. See observed.Live.
	Declares string `json:"gives,omitempty"`
	// The rest are only for a plain stack.
	ID           string `json:"id,omitempty"`
	OwnerTag     string `json:"owner_tag,omitempty"`
	NeverCreated bool   `json:"never_created,omitempty"`
}

// Stacks holds a group's stacks. Nearly all instances of a set have equal records, which share their memory.
type Stacks map[observed.Where]unique.Handle[Stack]

// Get returns the record of a stack.
func (s Stacks) Get(at observed.Where) (Stack, bool) {
	if handle, ok := s[at]; ok {
		return handle.Value(), true
	}
	return Stack{}, false
}

// Set replaces the record of a stack.
func (s Stacks) Set(at observed.Where, stack Stack) { s[at] = unique.Make(stack) }

// Expected lists the places of the stacks that an audit must look for, sorted.
func (s Stacks) Expected() []observed.Where {
	all := slices.SortedFunc(maps.Keys(s), observed.Where.Compare)
	return slices.DeleteFunc(all, func(at observed.Where) bool { return !s[at].Value().Presence.Expected() })
}

// alikeStacks is how equal records are stored.
type alikeStacks struct {
	Stack
	Accounts map[string][]string `json:"accounts"` // by Region
}

// MarshalJSON writes each distinct record once, with its places.
func (s Stacks) MarshalJSON() ([]byte, error) {
	var all []*alikeStacks
	byRecord := map[unique.Handle[Stack]]*alikeStacks{}
	for _, at := range slices.SortedFunc(maps.Keys(s), observed.Where.Compare) {
		alike := byRecord[s[at]]
		if alike == nil {
			alike = &alikeStacks{s[at].Value(), map[string][]string{}}
			byRecord[s[at]], all = alike, append(all, alike)
		}
		alike.Accounts[at.Region] = append(alike.Accounts[at.Region], at.Account)
	}
	return json.Marshal(all)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *Stacks) UnmarshalJSON(data []byte) error {
	var all []alikeStacks
	err := json.Unmarshal(data, &all)
	*s = Stacks{}
	for _, alike := range all {
		record := unique.Make(alike.Stack)
		for region, accounts := range alike.Accounts {
			for _, account := range accounts {
				(*s)[observed.Where{Account: account, Region: region}] = record
			}
		}
	}
	return err
}

func nextGroups(previous *State, examined Examined, findings []*Finding) []*Group {
	groups := map[Subject]*Group{}
	for _, was := range previous.Groups {
		groups[was.Subject] = was
	}
	hasFindings := map[StackKey]bool{}
	for _, f := range findings {
		hasFindings[f.Key()] = hasFindings[f.Key()] || f.Ending == ""
	}
	for _, now := range examined.Groups {
		g, was := *now, previous.Group(now.Subject)
		g.FirstSeen = cmp.Or(was.FirstSeen, previous.NextPosition())
		g.Stacks = make(Stacks, len(now.Stacks))
		maps.Copy(g.Stacks, was.Stacks)
		for at, handle := range now.Stacks {
			stack := handle.Value()
			stack.FirstSeen = previous.NextPosition()
			if known, ok := was.Stacks.Get(at); ok {
				stack.FirstSeen = known.FirstSeen
			}
			g.Stacks.Set(at, stack)
		}
		// The record of a stack that is no longer expected is needed to end its findings. A spot check keeps it too, or
		// else a slower audit that listed the stack earlier would take it for a new one.
		maps.DeleteFunc(g.Stacks, func(at observed.Where, stack unique.Handle[Stack]) bool {
			return !stack.Value().Presence.Expected() && !hasFindings[StackKey{g.Subject, at}] && !examined.Audit.Spot
		})
		groups[g.Subject] = &g
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b *Group) int { return a.Compare(b.Subject) })
}
