package judge

import (
	"regexp"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// With --direct, and for plain stacks, the audit checks each stack itself.
// Nothing else can stand in for that check, so whatever it lacks blocks.

// assessOwn assesses a stack that the audit checked itself, if that gave rows.
func (g *group) assessOwn(at observed.Where, read *observed.Read) {
	if !read.Answered() {
		return
	}
	var distrust *cause
	if f := read.InventoryFailure; f != nil {
		distrust = new(failed(report.GapUnreadable, "The stack's resources could not be listed", f))
	}
	a := assessStack(read, observed.Window{}, false, distrust)
	a.old = g.state.LastAt.Sub(read.Began) > observed.MaxAge
	g.assessments[at] = a
}

// settleOwn gives such a stack its status, and marks its read for a resumed run if anything blocks.
func (g *group) settleOwn(at observed.Where, read *observed.Read, out *report.Instance) {
	a := g.assessments[at]
	if read != nil && read.Check != nil && !read.Check.StartedAt.IsZero() {
		out.AWSStatus, out.CheckedAt = read.Check.DriftStatus, read.Check.StartedAt
	}
	s := g.ownCheck(read, a)
	if a != nil {
		s = g.judgeRead(at, a, s, out)
	}
	if g.settle(at, s, out); read != nil && g.blocked[at] {
		g.leftovers.Reads[read] = true
	}
}

func (g *group) ownCheck(read *observed.Read, a *stackAssessment) standing {
	doubted := func(c cause) standing { return standing{doubts: []cause{c}} }
	switch {
	case read == nil:
		return doubted(g.stopCause)
	case read.Check == nil && read.Failure != nil:
		c := failedAs(report.GapRoleUnavailable, "The audit role could not be assumed, so the stack was not checked", read.Failure)
		c.remedy = advice.CreateRoleToCheck
		return doubted(c)
	case read.Check == nil:
		return doubted(g.stopCause)
	case read.Check.Failure != nil:
		return doubted(g.checkRefused(read.Check.Failure))
	}
	check := read.Check
	s := standing{drifted: check.Complete() && check.DriftStatus == observed.Drifted}
	switch named := observed.ResourceFailures(check.Reason); {
	case len(named) > 0:
		s.doubts = resourceFailures(report.GapCheckFailed, "", named)
	case !check.Complete():
		s.doubts = []cause{because(report.GapCheckFailed, "", "The check failed", check.Reason)}
	case read.Failure != nil:
		s.doubts = []cause{failed(report.GapUnreadable, "The stack's resources could not be read", read.Failure)}
	default:
		s.doubts = unexpectedStatus(check.DriftStatus, a)
	}
	return s
}

var (
	stackGone  = regexp.MustCompile(`(?i)\bstack (with id )?\S+ does not exist`)
	stackState = regexp.MustCompile(`\b[A-Z_]+_(IN_PROGRESS|COMPLETE|FAILED)\b`)
)

func (g *group) checkRefused(f *observed.Failure) cause {
	switch state := stackState.FindString(f.Message); {
	case f.Code == "ValidationError" && state != "":
		return notCheckable(state)
	case stackGone.MatchString(f.Message):
		c := because(report.GapCheckFailed, "", "The check failed", f.Message)
		if c.remedy = advice.RecreateInstance; g.subject.kind == plainStacks {
			c.remedy = advice.SearchAgain
		}
		return c
	}
	return failed(report.GapCheckFailed, "The check could not be made", f)
}

func notCheckable(state string) cause {
	return cause{kind: report.GapStackNotCheckable, key: state, blocks: true, detail: "AWS does not check a stack in the state " + state + "."}
}
