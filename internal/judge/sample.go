package judge

import (
	"github.com/driftaudit/driftaudit/internal/observed"
)

// sample is what the instances that were read say of their unread peers. All
// of them roll up as in sync.
type sample struct {
	proof        *readAssessment // a trusted read that compared something
	empty        bool            // a trusted read compared nothing
	contradicted bool
	doubt        *cause // why a read is no proof
}

func (s *setJudge) addToSample(i observed.Instance) {
	if !s.d.RollsUpInSync(i) {
		return
	}
	m := s.samples[i.SampleGroup()]
	if m == nil {
		m = &sample{}
		s.samples[i.SampleGroup()] = m
	}
	l := s.assessments[i.Where]
	m.contradicted = m.contradicted || l != nil && s.d.Contradicts(l.read)
	switch {
	case s.d.AdminFailure(i.Where) != nil && m.doubt == nil:
		m.doubt = new(s.unread(i))
	case l == nil || !l.read.Typical():
	case len(l.doubts) > 0:
		m.doubt = &l.doubts[0]
	case len(l.unknown) > 0:
		m.doubt = &l.unknown[0]
	case l.ownCompared == 0:
		m.empty = true
	case m.proof == nil:
		m.proof = l
	}
}

// judgeBySample returns the doubts about an instance that was not read.
func (s *setJudge) judgeBySample(i observed.Instance) []cause {
	m := s.samples[i.SampleGroup()]
	nested := s.nestedUnread(i)
	switch {
	case m.contradicted || s.state.Run.Scope.AllResources:
		return []cause{s.stopCause} // it was to be read
	case m.empty && len(nested) > 0:
		return nested // what can be compared may be inside them
	case m.empty:
		return []cause{nothingComparable()}
	case m.proof == nil && m.doubt != nil:
		return []cause{*m.doubt}
	case m.proof == nil:
		return []cause{s.stopCause}
	}
	for _, limit := range m.proof.limits {
		s.gap(limit, i.Where)
	}
	return nested
}
