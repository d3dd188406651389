package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/internal/observed"
)

func (s *State) index() {
	s.indexOnce.Do(func() {
		s.groups, s.findings = map[Subject]*Group{}, map[StackKey][]*Finding{}
		for _, g := range s.Groups {
			s.groups[g.Subject] = g
		}
		for _, f := range s.Live() {
			s.findings[f.Key()] = append(s.findings[f.Key()], f)
		}
	})
}

// Group returns a subject's record, which is blank if it has never been seen.
func (s *State) Group(of Subject) *Group {
	s.index()
	return cmp.Or(s.groups[of], &Group{Subject: of})
}

// FindingsOn returns the live findings of one stack.
func (s *State) FindingsOn(key StackKey) []*Finding {
	s.index()
	return s.findings[key]
}

// FitsOrganization returns an error if s is from another organization, and so cannot be the baseline. id is nil
// until the caller is known.
func (s *State) FitsOrganization(id *observed.Identity) error {
	if own := s.Audit.Organization; own != "" && id != nil && id.Failure == nil && id.Organization != own {
		other := cmp.Or(id.Organization, "none")
		return fmt.Errorf("the baseline is for organization %s, and this audit is of %s", own, other)
	}
	return nil
}

// Precedes returns an error unless s is from an earlier audit than run, as a baseline must be. ended is zero
// while run is still going.
func (s *State) Precedes(run observed.Run, ended time.Time) error {
	switch own := s.Audit; {
	case own.RunID == run.ID: // everything would be known already
		return errors.New("the --baseline is this very audit: give an earlier one")
	case own.StartedAt.After(run.StartedAt), !ended.IsZero() && own.FinishedAt.After(ended):
		return errors.New("the --baseline is from a later audit than this one: give an earlier one")
	}
	return nil
}

// Descriptions returns a function that gives a set's definition by the set's id, or nil if that was never read.
func (s *State) Descriptions() func(id string) *observed.Description {
	byID := map[string]*observed.Description{}
	for _, g := range s.Groups {
		byID[g.ID] = g.Description
	}
	return func(id string) *observed.Description { return byID[id] }
}

// SetRegions returns the Regions of every set that was described.
func (s *State) SetRegions() (all []string) {
	for _, g := range s.Groups {
		if g.Description != nil {
			all = append(all, g.Description.Regions...)
		}
	}
	return all
}

// HasFindings reports whether an instance has live findings. Such an instance must be read, or they could never end.
func (s *State) HasFindings(set observed.Found, at observed.Where) bool {
	return len(s.FindingsOn(StackKey{SubjectOf(set), at})) > 0
}

// WatchedStacks gives the stacks of the instances that have findings, each with its set's name.
func (s *State) WatchedStacks() map[observed.NamedStack]string {
	stacks := map[observed.NamedStack]string{}
	for _, f := range s.Live() {
		if f.Of.Kind == StackSet && f.RootStack != "" {
			stacks[f.Root()] = f.Of.Name
		}
	}
	return stacks
}

// HadOverrides reports whether an instance had parameter overrides when it was last read.
func (s *State) HadOverrides(set observed.Found, at observed.Where) bool {
	stack, _ := s.Group(SubjectOf(set)).Stacks.Get(at)
	return stack.Overridden
}

// HeldInInstance returns the reference values for an instance's unresolved properties.
func (s *State) HeldInInstance(set observed.Found, at observed.Where) observed.References {
	stack, _ := s.Group(SubjectOf(set)).Stacks.Get(at)
	return stack.Held
}

// HeldInStack returns the reference values for a plain stack's unresolved properties.
func (s *State) HeldInStack(name string, at observed.Where) observed.References {
	stack, _ := s.Group(StacksLike(name, at)).Stacks.Get(at)
	return stack.Held
}

// Names lists the sets and plain stacks that have been seen.
func (s *State) Names() (names observed.Names) {
	for _, g := range s.Groups {
		if g.Kind == StackSet {
			names.Sets = append(names.Sets, g.Name)
			continue
		}
		names.Stacks = append(names.Stacks, g.Name)
		for at := range g.Stacks {
			names.Stacks = append(names.Stacks, observed.Unmask(g.Name, at))
		}
	}
	return names
}

// HasAny reports whether an instance or a plain stack is expected in a scope.
func (s *State) HasAny(scope observed.Scope, filter *observed.Filter) bool {
	return slices.ContainsFunc(s.Groups, func(g *Group) bool {
		return slices.ContainsFunc(g.Stacks.Expected(), func(at observed.Where) bool {
			if g.Kind == StackSet {
				return scope.IncludesSet(g.Name) && filter.Includes(at)
			}
			return scope.IncludesStack(observed.Unmask(g.Name, at)) && filter.Includes(at)
		})
	})
}

// ExpectsIn reports whether a set or a plain stack is expected in an account and Region. For a set, an
// empty account matches any.
func (s *State) ExpectsIn(at observed.Where) bool {
	return slices.ContainsFunc(s.Groups, func(g *Group) bool {
		if g.Kind == StackSet {
			return g.Presence.Expected() && g.Region == at.Region && cmp.Or(at.Account, g.Owner) == g.Owner
		}
		stack, known := g.Stacks.Get(at)
		return known && stack.Presence.Expected()
	})
}
