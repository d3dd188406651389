package awssim

import (
	"math/rand/v2"
	"time"
)

// Unknowns has a switch for each behavior that AWS's documentation leaves open.
// The size of a quota's burst is one more: see Quotas.
type Unknowns struct {
	RepeatedID      RepeatedID
	DetectionQueues bool // under managed execution a detection queues, and is not refused
	Unchecked       Unchecked
	Cancelled       Counted // where cancelled instances appear in the drift counts
	Suspended       Counted // the same for suspended accounts' instances
	SuspendedResult SuspendedResult

	HideUnknownRows      bool // ListStackInstanceResourceDrifts omits UNKNOWN rows
	KeepLastOperation    bool // LastOperationId goes on naming the last deployment
	FailureMarksInstance bool // a failed check shows in the instance's detailed status and reason

	DetailsLag    time.Duration // how long a running detection has no drift details
	ListLag       time.Duration // how far the lists of operations and of results are behind
	LagOmitsRows  bool          // unfinished results are left out, and not listed as PENDING or RUNNING
	ReversedLists bool          // operations are listed oldest first, and results last first

	// Backdate, unless zero, dates a check and its rows this long before its
	// detection was created, and not at the check's end.
	Backdate time.Duration

	CheckClearsStatus bool // a check that succeeds overwrites the detailed status and reason, whatever they were
	SkipsReinstated   bool // a set's detection skips an active account's instance that says SKIPPED_SUSPENDED_ACCOUNT
	TargetsWhenOff    TargetsWhenOff
	TerseSCP          bool // an SCP's refusal ends at "with an explicit deny"
	FurtherActions    bool // a call is refused if one of its FurtherActions is denied

	OmitsDefaults   bool // DescribeStackSet does not list the parameters that were left at their default
	RefusesImported bool // a stack in IMPORT_COMPLETE cannot be checked
}

// TargetsWhenOff is the reply to ListStackSetAutoDeploymentTargets for a set with NoAutoDeployment.
type TargetsWhenOff int

// The replies with automatic deployment off.
const (
	TargetsListed TargetsWhenOff = iota
	TargetsEmpty
	TargetsRefused // a ValidationError
)

// checkDate is the time that AWS puts on a check which ends at end.
func (u *Unknowns) checkDate(created, end time.Time) time.Time {
	if u.Backdate > 0 {
		return created.Add(-u.Backdate)
	}
	return end
}

// RepeatedID is the reply to a DetectStackSetDrift whose id was used before.
// None of them starts a second detection.
type RepeatedID int

// The replies to a repeated id.
const (
	RepeatSucceeds RepeatedID = iota
	RepeatAlreadyExists
	RepeatInProgress // while the operation lasts; afterwards it already exists
)

// Unchecked is what an instance shows once its check has failed or was cancelled.
type Unchecked int

// What a failed or cancelled instance shows.
const (
	KeepsOldResult Unchecked = iota // the old status and time
	BecomesUnknown                  // UNKNOWN, at a fresh time
	GetsFreshTime                   // the old status, at a fresh time
)

// Counted is where an instance that was not checked appears in a detection's counts.
type Counted int

// Where an instance is counted.
const (
	CountedInTotalOnly Counted = iota
	CountedAsFailed
	CountedNowhere
)

// SuspendedResult is a suspended account's row in ListStackSetOperationResults.
type SuspendedResult int

// The rows that a suspended account may get.
const (
	SuspendedCancelled SuspendedResult = iota
	SuspendedFailed
	SuspendedSucceeded
	SuspendedOmitted
)

// RandomUnknowns sets every switch from a seed.
func RandomUnknowns(seed uint64) Unknowns {
	r := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // repeatable on purpose
	flip := func() bool { return r.IntN(2) == 0 }
	lag := func() time.Duration { return time.Duration(r.IntN(3)) * 5 * time.Second }
	return Unknowns{
		RepeatedID: RepeatedID(r.IntN(3)), DetectionQueues: flip(), Unchecked: Unchecked(r.IntN(3)),
		Cancelled: Counted(r.IntN(3)), Suspended: Counted(r.IntN(3)), SuspendedResult: SuspendedResult(r.IntN(4)),
		HideUnknownRows: flip(), KeepLastOperation: flip(), FailureMarksInstance: flip(),
		DetailsLag: lag(), ListLag: lag(), LagOmitsRows: flip(), ReversedLists: flip(),
		Backdate:          []time.Duration{0, 0, time.Millisecond, 2 * time.Second}[r.IntN(4)],
		CheckClearsStatus: flip(), SkipsReinstated: flip(), TargetsWhenOff: TargetsWhenOff(r.IntN(3)),
		TerseSCP: flip(), FurtherActions: flip(), OmitsDefaults: flip(), RefusesImported: flip(),
	}
}
