package judge

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// cause is why a part was not compared. Its kind decides the part's outcome. Within a group, causes with the same kind,
// resource, check and key become one gap, which shows the first one's detail.
type cause struct {
	kind      report.GapKind
	logicalID string
	check     string // the live check that it is about, if any
	key       string
	detail    string
	remedy    advice.Remedy // replaces the kind's usual remedy, if set
	value     string        // the stack's value, masked, if the gap should list its stacks' values
}

func (c cause) fails() bool { return c.kind.Outcome() == report.Failed }

// failed returns the cause for a failed call. Its kind is ACCESS_DENIED if the call was refused, and otherwise kind.
func failed(kind report.GapKind, what string, f *observed.Failure) cause {
	if f.Denied() {
		kind = report.GapAccessDenied
	}
	return failedAs(kind, what, f)
}

func failedAs(kind report.GapKind, what string, f *observed.Failure) cause {
	return cause{kind: kind, key: f.Action + " " + f.Code, detail: what + ": " + f.Error()}
}

// failedInMember returns the cause for a failed call in a member account. The shipped role allows these calls, so a
// refusal usually means that the role is out of date.
func failedInMember(what string, f *observed.Failure) cause {
	c := failed(report.GapUnreadable, what, f)
	if f.NotAllowed() {
		c.remedy = advice.UpgradeRoleAndResume
	}
	return c
}

func (c cause) with(remedy advice.Remedy) cause {
	c.remedy = remedy
	return c
}

var deniedAction = regexp.MustCompile(`not authorized to perform:? ([\w-]+:\w+)`)

// fromReason returns the cause for a failure whose reason AWS gave as text.
func fromReason(kind report.GapKind, logicalID, what, reason string) cause {
	c := cause{kind: kind, logicalID: logicalID, detail: what + "."}
	if reason == "" {
		return c
	}
	c.key, c.detail = observed.VariableParts.ReplaceAllString(reason, "*"), what+": "+reason
	if m := deniedAction.FindStringSubmatch(reason); m != nil {
		c.key, c.detail = m[1], what+", since "+m[1]+" was denied: "+reason
		if strings.Contains(reason, "service control policy") {
			c.remedy = advice.ExemptFromSCP(m[1])
		}
	}
	return c
}

// endCause returns the cause for the work that was left when the run ended early.
func endCause(state *observed.State) cause {
	switch cmp.Or(state.End, &observed.End{}).Reason {
	case observed.TimedOut:
		return cause{kind: report.GapTimedOut, detail: "The run reached its --timeout"}
	case observed.CredentialsExpired:
		return cause{kind: report.GapCredentialsExpired, detail: "The credentials expired and could not be reloaded"}
	}
	return cause{kind: report.GapInterrupted, detail: "The run was interrupted"}
}
