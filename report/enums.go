package report

// Later versions may add values to every type in this file.

// Verdict is the audit's result in a word.
type Verdict string

// The verdicts.
const (
	VerdictClean      Verdict = "CLEAN"
	VerdictFindings   Verdict = "FINDINGS"
	VerdictIncomplete Verdict = "INCOMPLETE"
)

// Coverage is LIMITED if there is any gap or any sampling.
type Coverage string

// The degrees of coverage.
const (
	CoverageFull    Coverage = "FULL"
	CoverageLimited Coverage = "LIMITED"
)

// Status is the drift status that the audit gives an instance.
type Status string

// The three statuses.
const (
	InSync     Status = "IN_SYNC"
	Drifted    Status = "DRIFTED"
	NotChecked Status = "NOT_CHECKED"
)

// Basis tells what the audit saw of an instance's resources.
type Basis string

// The bases.
const (
	BasisRead    Basis = "READ"    // its own rows were read
	BasisSampled Basis = "SAMPLED" // AWS's fresh status for it, and the rows of another instance
	BasisNone    Basis = "NONE"
)

// SetOutcome tells whether a set was audited, or why not.
type SetOutcome string

// The outcomes.
const (
	SetAudited     SetOutcome = "AUDITED"
	SetNoInstances SetOutcome = "NO_INSTANCES"
	SetOutOfScope  SetOutcome = "OUT_OF_SCOPE"
	SetNotAudited  SetOutcome = "NOT_AUDITED"
)

// Comparison tells whether CloudFormation compared a template's resource.
type Comparison string

// The comparisons.
const (
	Compared            Comparison = "COMPARED"
	NotCompared         Comparison = "NOT_COMPARED"
	ComparisonUncertain Comparison = "UNCERTAIN"
)

// FindingKind is the sort of difference.
type FindingKind string

// The kinds of finding.
const (
	KindModified         FindingKind = "MODIFIED"
	KindDeleted          FindingKind = "DELETED"
	KindOutdatedInstance FindingKind = "OUTDATED_INSTANCE"
	KindTemplateDiverged FindingKind = "TEMPLATE_DIVERGED"
	KindMissingInstance  FindingKind = "MISSING_INSTANCE"
	KindOrphanedInstance FindingKind = "ORPHANED_INSTANCE"
	KindControlTower     FindingKind = "CONTROL_TOWER"

	KindUndeclaredGrant   FindingKind = "UNDECLARED_GRANT"
	KindParameterDiverged FindingKind = "PARAMETER_DIVERGED"
	KindInstanceRemoved   FindingKind = "INSTANCE_REMOVED"
	KindStackSetRemoved   FindingKind = "STACK_SET_REMOVED"
	KindStackRemoved      FindingKind = "STACK_REMOVED"
)

// State tells whether a finding still needs an answer.
type State string

// The states.
const (
	StateOpen       State = "OPEN"
	StateAccepted   State = "ACCEPTED"
	StateEquivalent State = "EQUIVALENT"
)

// Severity ranks findings. INFO never affects the exit code.
type Severity string

// The severities.
const (
	SeverityHigh   Severity = "HIGH"
	SeverityMedium Severity = "MEDIUM"
	SeverityLow    Severity = "LOW"
	SeverityInfo   Severity = "INFO"
)

// Rank orders severities, from 0 for INFO to 3 for HIGH. An unfamiliar one ranks as HIGH.
func (s Severity) Rank() int {
	switch s {
	case SeverityInfo:
		return 0
	case SeverityLow:
		return 1
	case SeverityMedium:
		return 2
	default:
		return 3
	}
}

// Change compares a finding with the baseline.
type Change string

// The changes.
const (
	ChangeNew        Change = "NEW"
	ChangeChanged    Change = "CHANGED"
	ChangePersisting Change = "PERSISTING"
)

// Resolution tells why a baseline finding is gone.
type Resolution string

// The resolutions.
const (
	ResolvedFixed   Resolution = "FIXED"
	ResolvedRemoved Resolution = "REMOVED"
)

// DecisionStatus tells how a decision stands on the day of the report.
type DecisionStatus string

// The statuses of a decision.
const (
	DecisionActive        DecisionStatus = "ACTIVE"
	DecisionExpired       DecisionStatus = "EXPIRED"        // an acceptance past its last day
	DecisionOverdue       DecisionStatus = "OVERDUE"        // a promotion or revert past its due date
	DecisionValueChanged  DecisionStatus = "VALUE_CHANGED"  // what the person saw has changed, spread or come back
	DecisionConflicting   DecisionStatus = "CONFLICTING"    // lost to a stricter answer of the same rank
	DecisionAgainstPolicy DecisionStatus = "AGAINST_POLICY" // an acceptance that accepts nothing
	DecisionUnused        DecisionStatus = "UNUSED"
)

// GapKind is the cause of a gap, and the reason of a NOT_CHECKED instance.
type GapKind string

// Gaps that block, unless they are accepted.
const (
	GapAccessDenied           GapKind = "ACCESS_DENIED"
	GapRoleUnavailable        GapKind = "ROLE_UNAVAILABLE"
	GapOrganizationUnreadable GapKind = "ORGANIZATION_UNREADABLE"
	GapRegionUnavailable      GapKind = "REGION_UNAVAILABLE"
	GapNoStackSets            GapKind = "NO_STACK_SETS"
	GapStackSetBusy           GapKind = "STACK_SET_BUSY"
	GapDetectionFailed        GapKind = "DETECTION_FAILED"
	GapCheckFailed            GapKind = "CHECK_FAILED"
	GapCheckCancelled         GapKind = "CHECK_CANCELLED"
	GapStaleResult            GapKind = "STALE_RESULT"
	GapNoStack                GapKind = "NO_STACK"
	GapResourceUnknown        GapKind = "RESOURCE_UNKNOWN"
	GapNestedStackFailed      GapKind = "NESTED_STACK_FAILED"
	GapUnreadable             GapKind = "UNREADABLE"
	GapSuperseded             GapKind = "SUPERSEDED"
	GapCountMismatch          GapKind = "COUNT_MISMATCH"
	GapInterrupted            GapKind = "INTERRUPTED"
	GapTimedOut               GapKind = "TIMED_OUT"
	GapCredentialsExpired     GapKind = "CREDENTIALS_EXPIRED"
)

// Gaps that block and cannot be accepted. Each is a proof that a pass needs,
// and appears only if no other gap blocks.
const (
	GapFilterUnmatched GapKind = "FILTER_UNMATCHED"
	GapSearchTooOld    GapKind = "SEARCH_TOO_OLD"
	GapNothingChecked  GapKind = "NOTHING_CHECKED"
)

// Gaps that do not block.
const (
	GapAccountSuspended       GapKind = "ACCOUNT_SUSPENDED"
	GapNothingComparable      GapKind = "NOTHING_COMPARABLE"
	GapResourceNotCompared    GapKind = "RESOURCE_NOT_COMPARED"
	GapNestedStackNotChecked  GapKind = "NESTED_STACK_NOT_CHECKED"
	GapCoverageUncertain      GapKind = "COVERAGE_UNCERTAIN"
	GapTemplateUnreadable     GapKind = "TEMPLATE_UNREADABLE"
	GapRegionDenied           GapKind = "REGION_DENIED"
	GapRegionsAssumed         GapKind = "REGIONS_ASSUMED"
	GapNotVisible             GapKind = "NOT_VISIBLE"
	GapOwnerTagsUnreadable    GapKind = "OWNER_TAGS_UNREADABLE"
	GapControlNotChecked      GapKind = "CONTROL_NOT_CHECKED"
	GapControlTowerUnreadable GapKind = "CONTROL_TOWER_UNREADABLE"
	GapCloudTrailUnavailable  GapKind = "CLOUDTRAIL_UNAVAILABLE"
	GapRoleOutdated           GapKind = "ROLE_OUTDATED"
)

// Gaps that block only where something may have gone unseen.
const (
	GapGrantUncertain    GapKind = "GRANT_UNCERTAIN"
	GapStackNotCheckable GapKind = "STACK_NOT_CHECKABLE"
)
