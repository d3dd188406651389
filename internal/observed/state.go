package observed

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// State is the sum of a journal's records. A later record replaces an earlier
// one about the same thing.
type State struct {
	Format   int // the journal's
	Run      Run
	Sessions []Session
	End      *End // of the last session
	// LastAt is the time of the last record.
	LastAt time.Time

	Identity  *Identity
	Directory *Directory
	Tags      map[string]*AccountTags
	Plan      *Plan
	Entries   map[string]*Entry
	Searches  map[SearchLocation]*Search
	Tower     *Tower

	searchedAt       map[SearchLocation]time.Time // the zero location stands for the directory
	sets             map[string]*Set
	nonEmptySearches []*Search // those that found a set, in every session
}

// Set is all that was seen of one StackSet.
type Set struct {
	Description *Description
	// Population is the listing made before any detection ended.
	Population Listing[Instance]
	// Relisted is true if Population is newer than every detection's own listing.
	Relisted   bool
	Detections []*Detection
	SetFailure *SetFailure
}

// Remaining is what a resumed run has left to do on a set.
type Remaining int

// What can remain.
const (
	Continue    Remaining = iota // from wherever the work stopped
	ListAgain                    // AWS's lists may only have been behind; if not, DetectAgain
	DetectAgain                  // since checks failed, or their results were replaced
	NothingLeft
)

// NewState returns the state before the first record.
func NewState() *State {
	return &State{
		Tags: map[string]*AccountTags{}, Entries: map[string]*Entry{}, Searches: map[SearchLocation]*Search{}, sets: map[string]*Set{},
		searchedAt: map[SearchLocation]time.Time{},
	}
}

// Apply adds a record that was made at the given time.
func (s *State) Apply(at time.Time, r Record) {
	s.LastAt = at
	switch {
	case r.Run != nil:
		s.Run = *r.Run
	case r.Session != nil:
		s.Sessions, s.End = append(s.Sessions, *r.Session), nil
	case r.End != nil:
		s.End = r.End
	case r.Identity != nil:
		s.Identity = r.Identity
		if n := len(s.Sessions); n > 0 {
			s.Sessions[n-1].CallerARN = r.Identity.ARN
		}
	case r.Directory != nil:
		s.Directory, s.searchedAt[SearchLocation{}] = r.Directory, at
	case r.Tags != nil:
		s.Tags[r.Tags.Account] = r.Tags
	case r.Plan != nil:
		s.Plan = r.Plan
	case r.Entry != nil:
		s.Entries[r.Entry.Account] = r.Entry
	case r.Search != nil:
		s.Searches[r.Search.SearchLocation], s.searchedAt[r.Search.SearchLocation] = r.Search, at
		if len(r.Search.Sets) > 0 {
			s.nonEmptySearches = append(s.nonEmptySearches, r.Search)
		}
	case r.Tower != nil:
		s.Tower = r.Tower
	default:
		s.applyToSet(at, r)
	}
}

func (s *State) applyToSet(at time.Time, r Record) {
	switch {
	case r.Description != nil:
		// Each attempt at a set begins with its description.
		set := s.Set(r.Description.Set)
		set.Description, set.SetFailure = r.Description, nil
	case r.SetFailure != nil:
		s.Set(r.SetFailure.Set).SetFailure = r.SetFailure
	case r.Instances != nil && r.Instances.Operation == "":
		set := s.Set(r.Instances.Set)
		set.Population.add(r.Instances)
		set.Relisted = set.Relisted || r.Instances.Last
		if d := set.Latest(); r.Instances.Last && d != nil && slices.Equal(d.Instances.Rows, set.Population.Rows) {
			set.Population.Rows = d.Instances.Rows // one copy is enough
		}
	case r.Instances != nil:
		d := s.detection(r.Instances.Ref)
		d.Instances.add(r.Instances)
		if d.Instances.Whole {
			set := s.Set(r.Instances.Set)
			set.Population, set.Relisted = Listing[Instance]{Rows: d.Instances.Rows, Whole: true}, false
		}
	case r.Intent != nil:
		d := s.detection(*r.Intent)
		if d.refused = false; d.Operation == nil {
			d.knownAt = at
		}
	case r.Refused != nil:
		s.detection(*r.Refused).refused = true
	case r.Operation != nil:
		d := s.detection(r.Operation.Ref)
		d.Operation, d.knownAt = r.Operation, cmp.Or(d.knownAt, at)
	case r.Results != nil:
		s.detection(r.Results.Ref).Results.add(r.Results)
	case r.Read != nil:
		d := s.detection(r.Read.Ref)
		r.Read.Ref = d.ref
		if !r.Read.Member {
			r.Read.MemberFailure = d.MemberFailure(r.Read.Where)
		}
		d.Reads[r.Read.Where], d.LaterOperations = r.Read, nil
	case r.LaterOperations != nil:
		d := s.detection(r.LaterOperations.Ref)
		d.LaterOperations = r.LaterOperations
		for _, read := range d.Reads {
			read.LaterOperations = cmp.Or(read.LaterOperations, r.LaterOperations)
		}
	}
}

// Set returns what was seen of a set, which may be nothing yet.
func (s *State) Set(id string) *Set {
	if s.sets[id] == nil {
		s.sets[id] = &Set{}
	}
	return s.sets[id]
}

func (s *State) detection(ref Ref) *Detection {
	set := s.Set(ref.Set)
	for _, d := range set.Detections {
		if d.ID == ref.Operation {
			return d
		}
	}
	d := &Detection{ID: ref.Operation, ref: ref, Reads: map[Where]*Read{}}
	set.Detections = append(set.Detections, d)
	return d
}

// Settings returns the settings of the last session.
func (s *State) Settings() Settings {
	if len(s.Sessions) == 0 {
		return Settings{}
	}
	return s.Sessions[len(s.Sessions)-1].Settings
}

// Latest returns the last detection that was intended or adopted, or nil.
func (s *Set) Latest() *Detection {
	if len(s.Detections) == 0 {
		return nil
	}
	return s.Detections[len(s.Detections)-1]
}

// LatestListed returns the detection to judge by: the last that was listed, so
// that a new attempt which fails loses nothing, or else the latest.
func (s *Set) LatestListed() *Detection {
	for _, d := range slices.Backward(s.Detections) {
		if d.Listed() {
			return d
		}
	}
	return s.Latest()
}

// Found is a StackSet, and the way to it.
type Found struct {
	SetSummary
	SearchLocation
	// Owner is the account that the set lives in: the management account for
	// a service-managed set, whoever calls.
	Owner string
}

// ControlTower reports whether Control Tower owns the set.
func (f Found) ControlTower() bool { return strings.HasPrefix(f.Name, "AWSControlTower") }

// Found returns each set once, by the first way in the plan that led to it. A
// set stays found until a later search of the same location lacks it, or its account is
// gone, so one that the caller has lost the right to see must still be audited, or be a gap.
func (s *State) Found() []Found {
	if s.Plan == nil {
		return nil
	}
	var searches []*Search
	for _, account := range s.Plan.Accounts {
		for _, location := range cmp.Or(s.Entries[account], &Entry{}).SearchLocations() {
			searches = append(searches, cmp.Or(s.Searches[location], &Search{}))
		}
	}
	for _, earlier := range s.nonEmptySearches {
		account, member := s.Directory.Account(earlier.Account)
		gone := s.Directory.Known() && (!member || account.Closed())
		if latest := s.Searches[earlier.SearchLocation]; (latest == earlier || latest.Failure != nil) && (!gone || slices.Contains(s.Plan.Accounts, earlier.Account)) {
			searches = append(searches, earlier)
		}
	}
	var found []Found
	seen := map[string]bool{}
	for _, search := range searches {
		for _, set := range search.Sets {
			if !seen[set.ID] {
				seen[set.ID] = true
				found = append(found, Found{set, search.SearchLocation, s.OwnerAt(search.SearchLocation)})
			}
		}
	}
	slices.SortFunc(found, func(a, b Found) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Region, b.Region), cmp.Compare(a.ID, b.ID))
	})
	return found
}

// SearchedAt is the time of the oldest listing, of accounts or of StackSets, that the plan rests on.
func (s *State) SearchedAt() time.Time {
	oldest := cmp.Or(s.searchedAt[SearchLocation{}], s.LastAt)
	for _, account := range s.Plan.Accounts {
		for _, location := range cmp.Or(s.Entries[account], &Entry{}).SearchLocations() {
			if at, ok := s.searchedAt[location]; ok && at.Before(oldest) {
				oldest = at
			}
		}
	}
	return oldest
}

// OwnerAt returns the account whose sets a place shows. It is empty for a
// delegated admin that could not describe its organization.
func (s *State) OwnerAt(location SearchLocation) string {
	if location.CallAs == DelegatedAdmin {
		return s.Identity.Management
	}
	return location.Account
}
