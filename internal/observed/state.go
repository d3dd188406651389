package observed

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"
)

// State is the result of applying a journal's records in order. A later record replaces an
// earlier one about the same thing.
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

	StackEntries  map[string]*Entry
	StackSearches map[Where]*StackSearch
	StackReads    map[string]*Read // by the stack's id
	DeletedStacks map[NamedStack]bool

	// searchedAt has the time of each listing. The zero key is for the directory, and a key with
	// no CallAs is for plain stacks.
	searchedAt       map[SearchLocation]time.Time
	sets             map[string]*Set
	nonEmptySearches []*Search // those that found a set, in every session
	words            words
}

// Set is all that was seen of one StackSet.
type Set struct {
	Description *Description
	// Population is the listing made before any detection ended.
	Population Listing[Instance]
	// Relisted is true if Population is newer than every detection's own listing.
	Relisted   bool
	Detections []*Detection
	// Direct holds the instances that were checked in their own accounts, with no detection.
	Direct     Reading
	SetFailure *SetFailure
}

// NewState returns the state before the first record.
func NewState() *State {
	return &State{
		Tags: map[string]*AccountTags{}, Entries: map[string]*Entry{}, Searches: map[SearchLocation]*Search{},
		StackEntries: map[string]*Entry{}, StackSearches: map[Where]*StackSearch{}, StackReads: map[string]*Read{},
		DeletedStacks: map[NamedStack]bool{}, searchedAt: map[SearchLocation]time.Time{}, sets: map[string]*Set{},
		words: words{},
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
	case r.StackEntry != nil:
		s.StackEntries[r.StackEntry.Account] = r.StackEntry
	case r.StackSearch != nil:
		search := *r.StackSearch
		if earlier := s.StackSearches[search.Where]; earlier != nil && search.Failure != nil {
			search.Stacks = earlier.Stacks
		}
		s.StackSearches[search.Where] = &search
		s.searchedAt[SearchLocation{Account: search.Account, Region: search.Region}] = at
	case r.StackRead != nil:
		s.StackReads[r.StackRead.ID] = r.StackRead
	case r.DeletedStack != nil:
		s.DeletedStacks[*r.DeletedStack] = true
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
		set.Population.add(at, r.Instances, s.words.inInstance)
		set.Relisted = set.Relisted || r.Instances.Last
		if d := set.Latest(); r.Instances.Last && d != nil && slices.Equal(d.Instances.Rows, set.Population.Rows) {
			set.Population.Rows = d.Instances.Rows // one copy is enough
		}
	case r.Instances != nil:
		d := s.detection(r.Instances.Ref)
		d.Instances.add(at, r.Instances, s.words.inInstance)
		if d.Instances.Whole {
			set := s.Set(r.Instances.Set)
			set.Population, set.Relisted = Listing[Instance]{Rows: d.Instances.Rows, Whole: true, At: at}, false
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
		s.detection(r.Results.Ref).Results.add(at, r.Results, s.words.inResult)
	case r.Read != nil:
		d := s.reading(r.Read.Ref)
		r.Read.Ref = d.ref
		r.Read.shareWith(s.words, &s.Set(d.ref.Set).Population, d.latest)
		if !r.Read.Member {
			r.Read.MemberFailure = d.MemberFailure(r.Read.Where)
		}
		d.Reads[r.Read.Where], d.latest, d.LaterOperations = r.Read, r.Read, nil
	case r.LaterOperations != nil:
		d := s.reading(r.LaterOperations.Ref)
		d.LaterOperations = r.LaterOperations
		for _, read := range d.Reads {
			read.LaterOperations = cmp.Or(read.LaterOperations, r.LaterOperations)
		}
	}
}

// Set returns what was seen of a set, which may be nothing yet.
func (s *State) Set(id string) *Set {
	if s.sets[id] == nil {
		s.sets[id] = &Set{Direct: Reading{ref: Ref{Set: id}, Reads: map[Where]*Read{}}}
	}
	return s.sets[id]
}

func (s *State) reading(ref Ref) *Reading {
	if ref.Operation == "" {
		return &s.Set(ref.Set).Direct
	}
	return &s.detection(ref).Reading
}

func (s *State) detection(ref Ref) *Detection {
	set := s.Set(ref.Set)
	for _, d := range set.Detections {
		if d.ID == ref.Operation {
			return d
		}
	}
	d := &Detection{ID: ref.Operation, Reading: Reading{ref: ref, Reads: map[Where]*Read{}}}
	set.Detections = append(set.Detections, d)
	return d
}

// Reads yields every read, of instances and plain stacks alike, in no order.
func (s *State) Reads() iter.Seq[*Read] {
	all := slices.Collect(maps.Values(s.StackReads))
	for _, set := range s.sets {
		all = slices.AppendSeq(all, maps.Values(set.Direct.Reads))
		for _, d := range set.Detections {
			all = slices.AppendSeq(all, maps.Values(d.Reads))
		}
	}
	return slices.Values(all)
}

// Settings returns the settings of the last session.
func (s *State) Settings() Settings {
	if len(s.Sessions) == 0 {
		return Settings{}
	}
	return s.Sessions[len(s.Sessions)-1].Settings
}

// Begun reports whether anything was checked, or was about to be.
func (s *Set) Begun() bool { return len(s.Detections)+len(s.Direct.Reads) > 0 }

// ForgetDetections drops the results and the reads of the set's detections.
func (s *Set) ForgetDetections() {
	for _, d := range s.Detections {
		d.Results, d.Reading = Listing[Result]{}, Reading{}
	}
}

// Latest returns the last detection that was intended or adopted, or nil.
func (s *Set) Latest() *Detection {
	if len(s.Detections) == 0 {
		return nil
	}
	return s.Detections[len(s.Detections)-1]
}

// LatestListed returns the detection to judge by. That is the last one whose results were listed, so that a failed new
// attempt does not discard earlier results. If none was listed, it is the latest one.
func (s *Set) LatestListed() *Detection {
	for _, d := range slices.Backward(s.Detections) {
		if d.Listed() {
			return d
		}
	}
	return s.Latest()
}
