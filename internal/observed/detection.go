package observed

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Detection is all that was seen of one drift detection on a set. The rules
// that observing and judging must agree on are its methods.
type Detection struct {
	ID              string
	Operation       *Operation // nil until AWS has confirmed it
	Instances       Listing[Instance]
	Results         Listing[Result]
	Reads           map[Where]*Read
	LaterOperations *LaterOperations // nil if there was a read since

	refused bool
}

// MayBeRunning reports whether the detection was sent and not seen to end.
func (d *Detection) MayBeRunning() bool {
	return d != nil && (d.Operation == nil && !d.refused || d.Operation != nil && !d.Operation.Finished)
}

// Listed reports whether the detection has ended and both of its listings are whole.
func (d *Detection) Listed() bool {
	return d != nil && d.Operation != nil && d.Operation.Finished && d.Instances.Whole && d.Results.Whole
}

// Result returns an instance's result, whose status is empty if there is none.
func (d *Detection) Result(at Where) Result {
	result, _ := d.Results.Find(at)
	return result
}

// MemberFailure tells why an instance's rows or resources could not be read in
// its own account. It is nil if they were, or if that was not tried.
func (d *Detection) MemberFailure(at Where) *Failure {
	switch read := d.Reads[at]; {
	case read == nil:
		return nil
	case read.Member:
		return cmp.Or(read.Failure, read.InventoryFailure)
	default:
		return read.MemberFailure
	}
}

// AdminFailure tells why the last way to read an instance, through the admin
// account, failed. It is nil if that worked, or was not tried.
func (d *Detection) AdminFailure(at Where) *Failure {
	if read := d.Reads[at]; read != nil && !read.Member {
		return read.Failure
	}
	return nil
}

// Fresh reports whether a time by AWS's clock is from this detection or later.
func (d *Detection) Fresh(t time.Time) bool {
	start := d.Operation.StartedAt
	return !start.IsZero() && !t.Before(start)
}

// Later reports whether a time by AWS's clock is from after this detection.
// It allows for a little difference between the clocks of Regions.
func (d *Detection) Later(t time.Time) bool {
	end := d.Operation.EndedAt
	return !end.IsZero() && t.After(end.Add(5*time.Second))
}

// Succeeded reports whether this detection checked the instance, all of it. Only
// then is the instance's drift status known to be this detection's.
func (d *Detection) Succeeded(i Instance) bool {
	result := d.Result(i.Where)
	return result.Status == "SUCCEEDED" && i.StackID != "" && d.Fresh(i.CheckedAt) && len(ResourceFailures(result.Reason)) == 0
}

// RollsUpInSync reports whether this detection called the instance in sync.
func (d *Detection) RollsUpInSync(i Instance) bool { return d.Succeeded(i) && i.DriftStatus == InSync }

// RollsUpDrifted reports whether this detection called the instance drifted.
// A failed check may have renewed the time and kept an old status, so it does not count.
func (d *Detection) RollsUpDrifted(i Instance) bool {
	status := d.Result(i.Where).Status
	return i.DriftStatus == Drifted && d.Fresh(i.CheckedAt) && status != "FAILED" && status != "CANCELLED"
}

// Suspended reports whether the instance is out of reach because its account is.
func (d *Detection) Suspended(i Instance, directory *Directory) bool {
	account, _ := directory.Account(i.Account)
	skipped := i.DetailedStatus == "SKIPPED_SUSPENDED_ACCOUNT"
	if account.Closed() || skipped && account.State != "ACTIVE" {
		return true
	}
	// A reinstated account keeps the mark until its next deployment, and its check can fail like any other.
	if d.Listed() && account.State == "ACTIVE" && i.StackID != "" {
		if r := d.Result(i.Where); r.Status == "FAILED" && !strings.Contains(strings.ToLower(r.Reason), "suspend") {
			return false
		}
	}
	// An account that was reinstated, or is about to close, can still be checked.
	return (skipped || account.State == "PENDING_CLOSURE") && (!d.Listed() || !d.Succeeded(i))
}

// Contradicts reports whether a read shows a fault, in the instance's own
// stack, that an in-sync roll-up should have shown.
func (d *Detection) Contradicts(r *Read) bool {
	return slices.ContainsFunc(r.Rows, func(row Row) bool {
		return d.Fresh(row.CheckedAt) && (row.Drifted() || row.Unknown())
	})
}

// SampleGroup is a group of instances for which one sample can stand. An instance
// that missed a deployment may have another template, so it is sampled apart.
type SampleGroup struct {
	Region  string
	Current bool
}

// SampleGroup returns the instance's group.
func (i Instance) SampleGroup() SampleGroup { return SampleGroup{i.Region, i.Current()} }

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

// TiesOut reports whether AWS's totals agree with the listings. AWS does not
// say where it counts cancelled and skipped instances, so an instance that did
// not pass may be in any total or in none.
func (d *Detection) TiesOut(directory *Directory) bool {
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
