package judge

import (
	"cmp"
	"strconv"

	"github.com/driftaudit/driftaudit/internal/judge/rules"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/digest"
	"github.com/driftaudit/driftaudit/report"
)

// subject is what findings are about, under a name that is the same in every
// audit, even for a set that was deleted and made again.
type subject struct {
	kind                subjectKind
	owner, region, name string
}

type subjectKind int

const (
	instancesOfSet subjectKind = iota + 1
	plainStacks                // of one name, with their own account and Region masked
	controls                   // Control Tower's landing zone, controls and baselines
)

func instancesOf(f observed.Found) subject { return subject{instancesOfSet, f.Owner, f.Region, f.Name} }

func stacksLike(name string, at observed.Where) subject {
	return subject{kind: plainStacks, name: rules.MaskAt(name, at.Account, at.Region)}
}

// stackName is the name of the subject's plain stack at a location.
func (s subject) stackName(at observed.Where) string {
	return rules.Unmask(s.name, at.Account, at.Region)
}

func subjectOf(f report.EarlierFinding) subject {
	switch {
	case f.Kind == report.KindControlTower:
		return subject{kind: controls}
	case f.StackName != "":
		return stacksLike(f.StackName, observed.Where{Account: f.Account, Region: f.Region})
	}
	return subject{instancesOfSet, f.OwningAccount, f.AdminRegion, f.StackSet}
}

// addFinding gives a finding its id. The id holds no UUID, physical id or
// property's value, so it stays the same from one quarter to the next.
func (j *judge) addFinding(s subject, f report.Finding) {
	tuple := []string{s.owner, s.region, cmp.Or(f.StackName, s.name), f.Account, f.Region, f.NestedPath, f.LogicalID, string(f.Kind), f.Path, f.DifferenceType}
	if s.kind == controls {
		tuple = controlTuple(f.LogicalID, f.PhysicalID)
	}
	if f.Kind == report.KindUndeclaredGrant { // two managed policies may share a name
		tuple = append(tuple, f.Actual)
	}
	f.ID = digest.ID("F", tuple...)
	if j.ids[f.ID]++; j.ids[f.ID] > 1 {
		f.ID = digest.ID("F", append(tuple, strconv.Itoa(j.ids[f.ID]))...)
		j.ids[f.ID]++
	}
	j.out.Findings = append(j.out.Findings, f)
}

func (s subject) compare(other subject) int {
	return cmp.Or(cmp.Compare(s.name, other.name), cmp.Compare(s.owner, other.owner), cmp.Compare(s.region, other.region))
}
