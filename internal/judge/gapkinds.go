package judge

import "github.com/driftaudit/driftaudit/report"

// weight is what a kind of gap means for the run.
type weight int

const (
	limit    weight = iota // no rerun would lift it, so it does not block
	retry                  // blocks; resuming makes the failed calls again
	redetect               // blocks; resuming runs a new detection on the set
)

const (
	thenResume   = ", then finish the run with --resume."
	compensating = "Cover it with another control, such as an AWS Config rule or a periodic manual review."
)

// These remedies change a set's instances.
const (
	redeployInstance = "Deploy the instance again, or remove it from the StackSet" + thenResume
	recreateInstance = "The stack was deleted in its account. Remove the instance with --retain-stacks and create it again" + thenResume
	removeInstances  = "Nothing can be checked in the account. If it is gone for good, remove its instances with --retain-stacks."
)

// throughControlTower replaces them for a set that Control Tower owns, which must not be edited.
var throughControlTower = map[string]string{
	redeployInstance: "Update the account in Control Tower, or re-register its OU" + thenResume,
	recreateInstance: "The stack was deleted in its account. Update the account in Control Tower" + thenResume,
	removeInstances:  "Nothing can be checked in the account. Its instances are Control Tower's to manage: leave them alone.",
}

var gapKinds = map[report.GapKind]struct {
	weight weight
	remedy string
}{
	report.GapAccessDenied:           {retry, "Allow the action for the audit's role, in IAM and in any SCP" + thenResume},
	report.GapRoleUnavailable:        {retry, "Create the audit role in the account and check its trust policy and external id" + thenResume + " To go without the account, limit the search with --admin-accounts or accept this gap in a decision."},
	report.GapOrganizationUnreadable: {retry, "Allow the Organizations action for the caller" + thenResume},
	report.GapRegionUnavailable:      {retry, "Enable the Region for the account" + thenResume + " Or start a new run that leaves it out of --admin-regions."},
	report.GapNoStackSets:            {retry, "Check the account and --call-as. A StackSet is visible only in the account and Region that created it; --role-name searches the other accounts."},
	report.GapStackSetBusy:           {retry, "Let the operation end, or raise --busy-wait" + thenResume},
	report.GapDetectionFailed:        {redetect, "Fix the cause that AWS gives" + thenResume},
	report.GapCheckFailed:            {redetect, "Fix the cause that AWS gives; the check runs with the StackSet's execution role in that account. Then finish the run with --resume."},
	report.GapCheckCancelled:         {redetect, "The detection was stopped, or was someone else's with a low failure tolerance. --resume runs a new one."},
	report.GapStaleResult:            {redetect, "The instance may be newer than the detection. --resume runs a new one."},
	report.GapNoStack:                {redetect, redeployInstance},
	report.GapResourceUnknown:        {redetect, "Let the StackSet's execution role read the resource, or wait if AWS was throttling it" + thenResume},
	report.GapNestedStackFailed:      {retry, "Let the audit role in that account detect drift and read the nested stack's resources, or fix the other cause that AWS gives" + thenResume},
	report.GapUnreadable:             {retry, "The cause may pass: finish the run with --resume."},
	report.GapSuperseded:             {redetect, "Keep other drift checks off the StackSet during the audit. --resume runs a new detection."},
	report.GapCountMismatch:          {redetect, "Instances may have been added or removed during the audit. --resume runs a new detection."},
	report.GapInterrupted:            {retry, "Finish the run with --resume."},
	report.GapTimedOut:               {retry, "Finish the run with --resume. --role-name makes a large audit much quicker."},
	report.GapCredentialsExpired:     {retry, "Sign in again" + thenResume},

	report.GapAccountSuspended:       {limit, removeInstances},
	report.GapNothingComparable:      {limit, "CloudFormation compares none of the stack's resources. " + compensating},
	report.GapResourceNotCompared:    {limit, compensating},
	report.GapNestedStackNotChecked:  {limit, "Run with --role-name, which checks each nested stack on its own."},
	report.GapCoverageUncertain:      {limit, "Run with --role-name, which lists each stack's real resources."},
	report.GapTemplateUnreadable:     {limit, "Compare the stack's template with the StackSet's by hand."},
	report.GapRegionDenied:           {limit, "Nothing, if the Region is meant to be out of use. To require it, name it in --admin-regions."},
	report.GapRegionsAssumed:         {limit, "Allow account:ListRegions, or name the Regions with --admin-regions."},
	report.GapNotVisible:             {limit, "Run from the management account, or give it the audit role and use --role-name."},
	report.GapOwnerTagsUnreadable:    {limit, "Allow organizations:ListTagsForResource, or give owners in decisions."},
	report.GapControlNotChecked:      {limit, "Control Tower does not check it for drift. " + compensating},
	report.GapControlTowerUnreadable: {limit, "Allow the Control Tower action in the management account, or review drift in the Control Tower console."},
	report.GapCloudTrailUnavailable:  {limit, "Allow cloudtrail:LookupEvents for the audit role, or use --no-cloudtrail."},
}
