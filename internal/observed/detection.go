package observed

import (
	"cmp"
	"slices"
	"time"
)

// Detection holds everything recorded about one drift detection on a set. Its methods are the rules that observing and
// judging must both apply in the same way.
type Detection struct {
	ID        string
	Operation *Operation // nil until AWS has confirmed it
	Instances Listing[Instance]
	Results   Listing[Result]
	Reading

	refused bool
	// knownAt is the local time at which the audit started the detection or, if it was adopted, first saw it running.
	knownAt time.Time
}

// Reading holds the reads of a set's instances. They follow either one detection or the audit's own checks.
type Reading struct {
	Reads           map[Where]*Read
	LaterOperations *LaterOperations // nil if there was a read since

	ref    Ref // shared by all the reads, so that they do not each keep a copy of the ids
	latest *Read
}

// MayBeRunning reports whether the detection was sent and not seen to end.
func (d *Detection) MayBeRunning() bool {
	return d != nil && (d.Operation == nil && !d.refused || d.Operation != nil && !d.Operation.Finished)
}

// Listed reports whether the detection has ended, and both its instances and its results were listed to the end.
func (d *Detection) Listed() bool {
	return d != nil && d.Operation != nil && d.Operation.Finished && d.Instances.Whole && d.Results.Whole
}

// Result returns an instance's result, whose status is empty if there is none.
func (d *Detection) Result(at Where) Result {
	result, _ := d.Results.Find(at)
	return result
}

// MemberFailure returns why an instance's rows or resources could not be read in its own account. It is nil if they
// were read, or if that was not tried.
func (d *Reading) MemberFailure(at Where) *Failure {
	switch read := d.Reads[at]; {
	case read == nil:
		return nil
	case read.Member:
		return cmp.Or(read.Failure, read.InventoryFailure)
	default:
		return read.MemberFailure
	}
}

// AdminFailure returns why an instance could not be read through the admin account, which is the last resort. It is nil
// if that worked, or was not tried.
func (d *Detection) AdminFailure(at Where) *Failure {
	if read := d.Reads[at]; read != nil && !read.Member {
		return read.Failure
	}
	return nil
}

// Window is when the detection ran.
func (d *Detection) Window() Window { return Window{d.Operation.StartedAt, d.Operation.EndedAt} }

// Age returns how long ago t was. t is a time in this detection by AWS's clock, and now is by the local clock. The two
// clocks need not agree. The result may be too large, but is never too small.
func (d *Detection) Age(t, now time.Time) time.Duration {
	if d.Operation.Adopted { // it had not ended when it was first seen
		return now.Sub(d.knownAt) + d.Operation.EndedAt.Sub(t)
	}
	return now.Sub(d.knownAt) - t.Sub(cmp.Or(d.Operation.StartedAt, t))
}

// Succeeded reports whether this detection checked the whole instance. Only then is the instance's drift status
// known to come from this detection.
func (d *Detection) Succeeded(i Instance) bool {
	result := d.Result(i.Where)
	checked := result.Status == "SUCCEEDED" && i.StackID != "" && d.Window().Fresh(i.CheckedAt)
	return checked && len(ResourceFailures(result.Reason)) == 0
}

// ReportedInSync reports whether this detection gave the instance the status IN_SYNC.
func (d *Detection) ReportedInSync(i Instance) bool { return d.Succeeded(i) && i.DriftStatus == InSync }

// ReportedDrifted reports whether this detection gave the instance the status DRIFTED. A failed or cancelled check does
// not count, because it may have updated the time and kept an old status.
func (d *Detection) ReportedDrifted(i Instance) bool {
	status := d.Result(i.Where).Status
	return i.DriftStatus == Drifted && d.Window().Fresh(i.CheckedAt) && status != "FAILED" && status != "CANCELLED"
}

// Suspended reports whether the instance cannot be reached because its account is suspended or closed. An instance
// keeps the status SKIPPED_SUSPENDED_ACCOUNT until its next deployment, so that status is ignored if the account is
// active again or this detection has checked the instance.
func (d *Detection) Suspended(i Instance, directory *Directory) bool {
	account, _ := directory.Account(i.Account)
	if account.Closed() || account.State == "ACTIVE" {
		return account.Closed()
	}
	if i.DetailedStatus != "SKIPPED_SUSPENDED_ACCOUNT" && account.State != "PENDING_CLOSURE" {
		return false
	}
	hasFreshResult := d.Listed() && (d.Succeeded(i) || d.ReportedDrifted(i))
	return !hasFreshResult
}

// Current reports whether the instance has the set's present template.
func (i Instance) Current() bool { return i.Status == "CURRENT" }

// Replaced reports whether a later detection has taken this one's place.
func (c *LaterOperations) Replaced() bool {
	return c != nil && slices.ContainsFunc(c.Later, func(o Operation) bool { return o.Action == DetectDrift })
}

// Deployed reports whether a deployment began after the detection.
func (c *LaterOperations) Deployed() bool {
	return c != nil && slices.ContainsFunc(c.Later, func(o Operation) bool { return o.Action != DetectDrift })
}

// TotalsMatch reports whether AWS's totals agree with the listings. AWS does not document which total includes
// cancelled and skipped instances, so an instance whose check did not succeed may be in any total or in none.
func (d *Detection) TotalsMatch(directory *Directory) bool {
	counts := d.Operation.Counts
	if counts == nil {
		return false
	}
	var inSync, drifted, other, withResult int
	for _, i := range d.Instances.Rows {
		succeeded := d.Succeeded(i) && !d.Suspended(i, directory)
		switch {
		case succeeded && i.DriftStatus == InSync:
			inSync++
		case succeeded && i.DriftStatus == Drifted:
			drifted++
		default:
			other++
		}
		if d.Result(i.Where).Status != "" {
			withResult++
		}
	}
	unexplained := counts.InSync - inSync + counts.Drifted - drifted + counts.Failed
	return counts.InSync >= inSync && counts.Drifted >= drifted && unexplained <= other &&
		counts.Total >= inSync+drifted && counts.Total <= len(d.Instances.Rows) && withResult == len(d.Results.Rows)
}

// Settled reports whether listing again could add nothing.
func (d *Detection) Settled(f *Filter) bool {
	if !d.TotalsMatch(f.directory) {
		return d.Operation.Counts == nil && d.Operation.Status != "SUCCEEDED"
	}
	// If there are as many results as AWS counts instances, an instance with no result was created after the detection.
	// Suspended and cancelled instances are not counted here: they may have a result without being in AWS's total,
	// which would hide a missing result.
	results := 0
	for _, i := range d.Instances.Rows {
		if status := d.Result(i.Where).Status; status != "" && status != "CANCELLED" && !d.Suspended(i, f.directory) {
			results++
		}
	}
	allResults := results >= d.Operation.Counts.Total
	return !slices.ContainsFunc(d.Instances.Rows, func(i Instance) bool {
		if !d.Readable(i, f) {
			return false
		}
		switch d.Result(i.Where).Status {
		case "":
			return !allResults
		case "PENDING", "RUNNING":
			return true
		case "SUCCEEDED":
			return !d.Window().Fresh(i.CheckedAt)
		}
		return false
	})
}
