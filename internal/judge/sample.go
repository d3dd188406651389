package judge

import (
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// sample sums up the instances of a group that were read, so that the unread ones can be judged by them.
type sample struct {
	usable *result // a trusted read that compared something
	empty  bool    // a trusted read compared nothing
	// insufficient is true if every instance of the group was to be read.
	insufficient bool
	whyUnusable  *cause // why a read cannot be used as a sample
}

func (s *setJudge) samples(instances []observed.Instance) map[observed.SampleGroup]sample {
	all := map[observed.SampleGroup]sample{}
	for key, peers := range s.detection.SampleGroups(instances) {
		m := sample{insufficient: s.detection.MustReadAll(peers, s.state.Run.Scope)}
		for _, i := range peers {
			e, x := s.evidenceOf(i), s.expectations(i.Where)
			x.nested = nil // each instance accounts for its own
			switch r := examineStack(e, x); {
			case s.detection.NeedsOwnRead(i) && m.whyUnusable == nil:
				m.whyUnusable = new(s.whyUnread(i))
			case !e.read.UsableAsSample():
			case e.whyUntrusted != nil, r.hasFailedRootResource():
				m.whyUnusable = &r.statusGaps[0]
			case r.rootCompared == 0:
				m.empty = true
			case m.usable == nil:
				m.usable = r
			}
		}
		all[key] = m
	}
	return all
}

// hasFailedRootResource reports whether a resource of the root stack has failed.
func (r *result) hasFailedRootResource() bool {
	return slices.ContainsFunc(r.statusGaps, func(c cause) bool {
		inRoot := c.logicalID != "" && !strings.Contains(c.logicalID, "/")
		return inRoot && r.parts[part{resourcePart, c.logicalID}] == partFailed
	})
}

// judgeBySample judges an instance whose check succeeded, but whose rows were not read, by its group's sample.
func (s *setJudge) judgeBySample(
	r *result, i observed.Instance, x *expectations, samples func() map[observed.SampleGroup]sample,
) {
	if !r.hasDriftStatus() {
		r.statusGaps = []cause{unexpectedStatus(r.awsStatus)}
		return
	}
	if s.detection.NeedsOwnRead(i) {
		r.statusGaps = []cause{s.whyUnread(i)}
		return
	}
	if x.hasRole && r.memberFailure == nil && s.laterOperations == nil { // it was to be read in its own account
		r.statusGaps = []cause{s.unreached}
		return
	}
	r.nestedUnread(x)
	r.counts.NotChecked, r.resources = 0, nil
	switch m := samples()[i.SampleGroup()]; {
	case m.insufficient, !m.empty && m.usable == nil && m.whyUnusable == nil:
		r.statusGaps = []cause{s.unreached}
	case m.empty && len(r.statusGaps) == 0: // otherwise the nested stacks may have resources that can be compared
		r.statusGaps = []cause{nothingComparable}
	case m.empty:
	case m.usable == nil:
		r.statusGaps = []cause{*m.whyUnusable}
	default:
		for _, c := range m.usable.gaps {
			if c.key == "" && (c.kind == report.GapResourceNotCompared || c.kind == report.GapCoverageUncertain) {
				r.gaps = append(r.gaps, c)
			}
		}
	}
	if len(r.statusGaps) == 0 {
		r.counts.Basis = report.BasisSampled
	}
}

// whyUnread returns the reason why an instance that had to be read has no rows.
func (s *setJudge) whyUnread(i observed.Instance) cause {
	if f := s.detection.AdminFailure(i.Where); f != nil {
		return failed(report.GapUnreadable, "The instance's resources could not be read", f)
	}
	return s.unreached
}
