package judge

import (
	"regexp"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// evidence is what the audit observed of one root stack, through either the set's detection or the audit's own check.
type evidence struct {
	observed.Where
	stackID  string
	outdated bool
	// awsStatus and checkedAt are from the last check, however old. secondTry is as in the report.
	awsStatus string
	checkedAt time.Time
	secondTry bool
	// checkFaults has the reasons why this audit's check is not known to have succeeded.
	checkFaults []cause
	// drifted is true if this audit's check called the stack drifted, and deleted if it found no stack.
	drifted, deleted bool
	// lookedAt is the local time, or an earlier one, at which this audit checked the stack. It is zero if it did not.
	lookedAt time.Time
	tooOld   bool

	// read is nil unless the stack's rows were read. stacks has the root, and then the nested ones.
	read   *observed.Read
	stacks []observed.Results
	// own is the audit's own check of the stack, even if it returned no rows.
	own *observed.Read
	// whyUntrusted is set if the root stack's rows may come from another check.
	whyUntrusted *cause
	// redeployed is set if a deployment during the audit could explain a template or a parameter that differs.
	redeployed *cause
	// memberFailure is why the stack could not be read whole in its own account.
	memberFailure *observed.Failure
}

var superseded = cause{
	kind:   report.GapSuperseded,
	detail: "Another drift detection ran before the resources were read, and may have replaced the results.",
}

// addRead adds a stack's rows, and verifies that they come from the check that ran during checked.
func (e *evidence) addRead(read *observed.Read, checked observed.Window, whyUntrusted *cause) {
	e.read, e.stacks, e.whyUntrusted = read, read.Stacks(checked), whyUntrusted
	switch root := e.stacks[0]; {
	case root.Superseded():
		e.whyUntrusted = &superseded
	case whyUntrusted == nil && root.AllStale():
		e.whyUntrusted = &cause{
			kind: report.GapStaleResult, key: "rows", detail: "AWS's results for the resources are from before this detection.",
		}
	}
	if read.LaterOperations.Deployed() {
		e.redeployed = &cause{
			kind: report.GapSuperseded, key: "template",
			detail: "The stack's template or parameters are not the StackSet's, but a deployment ran while they were compared.",
		}
	}
}

// readBy dates a finding on the template, a parameter or a live item, which was read after the given check. It returns
// the latest time at which that can have been, so only an audit that surely looked afterwards can end the finding.
func (e *evidence) readBy(check time.Time) time.Time {
	if e.read.ReadBy.After(check) {
		return e.read.ReadBy
	}
	return check
}

// addDetection fills in the evidence from a set's detection. unreached is the cause to use if a record is missing.
func (e *evidence) addDetection(d *observed.Detection, i observed.Instance, now time.Time, unreached cause) {
	read := d.Reads[i.Where]
	if read != nil && read.Failure == nil {
		// AWS serves only the latest detection, so rows that came through the admin
		// account count only if no later one was listed afterwards.
		var whyUntrusted *cause
		if !read.Member && read.LaterOperations == nil {
			whyUntrusted = &unreached
		} else if !read.Member && read.LaterOperations.Replaced() {
			whyUntrusted = &superseded
		}
		e.addRead(read, d.Window(), whyUntrusted)
	}
	e.drifted, e.memberFailure = d.ReportedDrifted(i), d.MemberFailure(i.Where)
	switch {
	case e.read != nil && read.Check.Complete():
		e.secondTry, e.checkedAt, e.awsStatus = true, read.Check.StartedAt, read.Check.DriftStatus
		e.drifted = e.drifted || e.awsStatus == observed.Drifted
	case !d.Succeeded(i):
		result := d.Result(i.Where)
		e.checkFaults = detectionFaults(d, i, e.read)
		e.deleted = result.Status == "FAILED" && stackGone.MatchString(result.Reason)
	}
	if len(e.checkFaults) == 0 {
		e.setAge(d.Age(e.checkedAt, now), now)
	} else if e.read != nil {
		e.setAge(d.Age(e.stacks[0].Window.Start, now), now)
	}
}

func (e *evidence) setAge(age time.Duration, now time.Time) {
	e.lookedAt, e.tooOld = now.Add(-age), age > observed.MaxAge
}

func noStack(i observed.Instance) cause {
	return fromReason(report.GapNoStack, "", "The instance has no stack", i.Reason)
}

// detectionFaults returns the reasons why a detection did not check an instance. There is always at least one.
func detectionFaults(d *observed.Detection, i observed.Instance, read *observed.Read) []cause {
	result, op := d.Result(i.Where), d.Operation
	named := observed.ResourceFailures(result.Reason)
	var c cause
	switch {
	case i.StackID == "":
		c = noStack(i)
	case len(named) > 0:
		return resourceFailures(report.GapCheckFailed, "", named)
	case result.Status == "FAILED":
		c = fromReason(report.GapCheckFailed, "", "The check failed", result.Reason)
		if stackGone.MatchString(result.Reason) {
			c.remedy = advice.RecreateInstance
		}
	case result.Status == "CANCELLED":
		c = fromReason(report.GapCheckCancelled, "", "The check was cancelled", result.Reason)
	case result.Status == "SUCCEEDED":
		c = cause{kind: report.GapStaleResult, key: "time", detail: "AWS's time of the check is from before this detection."}
	case op.Status != "SUCCEEDED":
		what := "The detection ended as " + op.Status + " before it reached the instance"
		c = fromReason(report.GapDetectionFailed, "", what, op.Reason)
	default:
		c = cause{
			kind: report.GapStaleResult, key: "result", detail: "AWS listed no final result for the instance in this detection.",
		}
	}
	if read != nil && read.Check != nil {
		c.detail = strings.TrimSuffix(c.detail, ".") + ". A second try did not succeed either."
		if f := read.Check.Failure; f != nil {
			c.detail = strings.TrimSuffix(c.detail, ".") + ": " + f.Error()
		}
	}
	return []cause{c}
}

var (
	stackGone  = regexp.MustCompile(`(?i)\bstack (with id )?\S+ does not exist`)
	stackState = regexp.MustCompile(`\b[A-Z_]+_(IN_PROGRESS|COMPLETE|FAILED)\b`)
)

// addOwnCheck takes the evidence from a check that the audit made itself. ifGone is the remedy for a deleted stack.
func (e *evidence) addOwnCheck(read *observed.Read, now time.Time, unreached cause, ifGone advice.Remedy) {
	if e.own = read; read == nil || read.Check == nil {
		if e.checkFaults = []cause{unreached}; read != nil && read.Failure != nil {
			const what = "The audit role could not be assumed, so the stack was not checked"
			e.checkFaults[0] = failedAs(report.GapRoleUnavailable, what, read.Failure).with(advice.CreateRoleToCheck)
		}
		return
	}
	check := read.Check
	if !check.StartedAt.IsZero() {
		e.awsStatus, e.checkedAt = check.DriftStatus, check.StartedAt
	}
	if read.Answered() {
		var whyUntrusted *cause
		if f := read.InventoryFailure; f != nil {
			whyUntrusted = new(failed(report.GapUnreadable, "The stack's resources could not be listed", f))
		}
		e.addRead(read, observed.Window{}, whyUntrusted)
		e.setAge(now.Sub(read.Began), now)
	}
	e.drifted = check.Complete() && check.DriftStatus == observed.Drifted
	switch f, named := check.Failure, observed.ResourceFailures(check.Reason); {
	case f != nil && f.Code == "ValidationError" && stackState.MatchString(f.Message):
		e.checkFaults = []cause{notCheckable(stackState.FindString(f.Message))}
	case foundNoStack(read):
		e.checkFaults = []cause{fromReason(report.GapCheckFailed, "", "The check failed", f.Message).with(ifGone)}
	case f != nil:
		e.checkFaults = []cause{failed(report.GapCheckFailed, "The check could not be made", f)}
	case len(named) > 0:
		e.checkFaults = resourceFailures(report.GapCheckFailed, "", named)
	case !check.Complete():
		e.checkFaults = []cause{fromReason(report.GapCheckFailed, "", "The check failed", check.Reason)}
	case read.Failure != nil:
		e.checkFaults = []cause{failed(report.GapUnreadable, "The stack's resources could not be read", read.Failure)}
	}
}

// foundNoStack reports whether AWS refused the audit's own check because the stack does not exist.
func foundNoStack(read *observed.Read) bool {
	refused := read != nil && read.Check != nil && read.Check.Failure != nil
	return refused && stackGone.MatchString(read.Check.Failure.Message)
}

func notCheckable(state string) cause {
	return cause{
		kind: report.GapStackNotCheckable, key: state, detail: "AWS does not check a stack in the state " + state + ".",
	}
}

func resourceFailures(kind report.GapKind, nestedPath string, named []observed.ResourceFailure) []cause {
	causes := make([]cause, len(named))
	for n, f := range named {
		causes[n] = fromReason(kind, join(nestedPath, f.Resource), "The resource could not be checked", f.FailureReason)
	}
	return causes
}

// join gives a resource's path: the logical ids that lead to it from the root stack.
func join(nestedPath, logicalID string) string {
	if nestedPath == "" {
		return logicalID
	}
	return nestedPath + "/" + logicalID
}
