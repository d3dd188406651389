package judge

import "github.com/driftaudit/driftaudit/internal/observed"

// sample is what the instances that were read say of the unread ones in their group.
type sample struct {
	proof *stackAssessment // a trusted read that compared something
	empty bool             // a trusted read compared nothing
	// insufficient is true if every instance of the group was to be read.
	insufficient bool
	doubt        *cause // why a read is no proof
}

func (s *setJudge) sampleOf(group []observed.Instance) sample {
	m := sample{insufficient: s.d.MustReadAll(group, s.state.Run.Scope)}
	for _, i := range group {
		switch a := s.assessments[i.Where]; {
		case s.d.NeedsOwnRead(i) && m.doubt == nil:
			m.doubt = new(s.unread(i))
		case a == nil || !a.read.Typical():
		case len(a.doubts) > 0:
			m.doubt = &a.doubts[0]
		case len(a.unknown) > 0:
			m.doubt = &a.unknown[0]
		case a.ownCompared == 0:
			m.empty = true
		case m.proof == nil:
			m.proof = a
		}
	}
	return m
}

// judgeBySample returns the doubts about an instance that was not read.
func (s *setJudge) judgeBySample(i observed.Instance) []cause {
	m := s.samples[i.SampleGroup()]
	nested := s.nestedUnread(i)
	switch {
	case m.insufficient:
		return []cause{s.stopCause}
	case m.empty && len(nested) > 0:
		return nested // what can be compared may be inside them
	case m.empty:
		return []cause{nothingComparable()}
	case m.proof == nil && m.doubt != nil:
		return []cause{*m.doubt}
	case m.proof == nil:
		return []cause{s.stopCause}
	}
	s.gap(i.Where, m.proof.limits()...)
	return nested
}
