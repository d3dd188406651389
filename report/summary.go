package report

import "time"

// Summary holds the verdict and the totals.
type Summary struct {
	Verdict   Verdict        `json:"verdict"`
	Coverage  Coverage       `json:"coverage"`
	Instances InstanceCounts `json:"instances"`
	Resources ResourceTotals `json:"resources"`
	Findings  FindingCounts  `json:"findings"`
	Gaps      GapCounts      `json:"gaps"`
	Filtered  FilterCounts   `json:"filtered_out"`
	// OldestCheck is the earliest CheckedAt of the instances that are in sync or drifted.
	OldestCheck time.Time `json:"oldest_check,omitzero"`
}

// InstanceCounts counts instances by status. InSyncSampled is a part of InSync.
type InstanceCounts struct {
	Total         int `json:"total"`
	InSync        int `json:"in_sync"`
	Drifted       int `json:"drifted"`
	NotChecked    int `json:"not_checked"`
	InSyncSampled int `json:"in_sync_sampled"`
}

// ResourceTotals adds up the resources of the instances that were read.
type ResourceTotals struct {
	Checked    int `json:"checked"`
	NotChecked int `json:"not_checked"`
}

// FindingCounts counts findings. Open, Accepted and Equivalent add up to
// Total; the four severities add up to Open; New, Changed and Persisting add
// up to Total if there is a baseline.
type FindingCounts struct {
	Total      int `json:"total"`
	Open       int `json:"open"`
	Accepted   int `json:"accepted"`
	Equivalent int `json:"equivalent"`
	High       int `json:"high"`
	Medium     int `json:"medium"`
	Low        int `json:"low"`
	Info       int `json:"info"`
	// Gating counts the open findings that --fail-on and --only-new select.
	Gating     int `json:"gating"`
	Patterns   int `json:"patterns"`
	New        int `json:"new"`
	Changed    int `json:"changed"`
	Persisting int `json:"persisting"`
	Resolved   int `json:"resolved"`
	Unverified int `json:"unverified"`
}

// GapCounts counts the rows of Report.Gaps.
type GapCounts struct {
	Total    int `json:"total"`
	Blocking int `json:"blocking"`
	Accepted int `json:"accepted"`
}

// FilterCounts counts what the scope filters left out. The instances of a set
// that was left out by name are never listed, so they are not counted.
type FilterCounts struct {
	StackSets int `json:"stack_sets"`
	Instances int `json:"instances"`
}
