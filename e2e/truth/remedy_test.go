package truth_test

import (
	"testing"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/report"
)

func TestStackDeletedInItsAccount(t *testing.T) {
	const gone = "Stack with id StackSet-web-1 does not exist"
	org, web := withWeb()
	web.Instance(first, east).Failures = []awssim.Failure{{Reason: gone}}
	org.Faults = []awssim.Fault{{
		Action: "cloudformation:DescribeStackResourceDrifts", Account: first, Kind: awssim.ErrorReply, Code: "ValidationError", Message: gone,
	}}
	play(t, org, func(w *clitest.World) {
		r := w.Run(withRole).Exits(4)
		wantGaps(w, r, "!CHECK_FAILED")
		says(w, r.Report.Gaps[0].Remedy, "create it again")
	})
}

func TestSetDeletedDuringTheAudit(t *testing.T) {
	org, _ := withWeb()
	org.Faults = []awssim.Fault{{Action: detect, Kind: awssim.ErrorReply, Code: "StackSetNotFoundException", Message: "StackSet web not found"}}
	play(t, org, func(w *clitest.World) {
		says(w, soleGap(w, w.Run().Exits(4), report.GapUnreadable).Remedy, "new run")
	})
}

func TestRefusedSecondTryNamesTheAction(t *testing.T) {
	org, web := withWeb()
	web.Instance(first, east).Failures = []awssim.Failure{{Times: 1}}
	org.Denials = []awssim.Denial{{Action: "cloudformation:DetectStackDrift"}}
	play(t, org, func(w *clitest.World) {
		says(w, soleGap(w, w.Run(withRole).Exits(4), report.GapCheckFailed).Detail, "Internal Failure. A second try", "cloudformation:DetectStackDrift")
	})
}
