// Package history records what a chain of audits has seen. Each bundle stores a State, and Next makes it from the
// baseline's State and what this audit examined and found.
package history

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/driftaudit/driftaudit/report"

	"github.com/driftaudit/driftaudit/internal/order"
)

// Position orders audits. It is the time of an audit's latest check by AWS's
// clock, in milliseconds, or one more than its baseline's if that is greater.
// So it rises along every chain of bundles, and no local clock matters.
type Position int64

// State is everything that a chain of audits has seen. The zero State is the one before the first audit.
type State struct {
	Audit    Audit    `json:"audit"`
	Position Position `json:"position"`
	// Reaches record where the audits have searched. UsedRole is true once any of them had --role-name.
	Reaches  []SearchedScope `json:"reaches,omitempty"`
	UsedRole bool            `json:"used_role,omitempty"`
	// ComparedTypes lists the resource types that CloudFormation has been seen to compare, sorted.
	ComparedTypes []string   `json:"compared_types,omitempty"`
	Accounts      []Account  `json:"accounts,omitempty"` // sorted by id
	Groups        []*Group   `json:"groups,omitempty"`
	Findings      []*Finding `json:"findings,omitempty"`
	// Fixed has the ids of all findings that were ever fixed, sorted. An id stays after its record is dropped.
	Fixed []string `json:"fixed,omitempty"`
	// UndoneFixes has the past year's fixes of findings that came back afterwards.
	UndoneFixes []report.Fix        `json:"undone_fixes,omitempty"`
	Gaps        []*Gap              `json:"gaps,omitempty"`
	Trend       []report.HistoryRow `json:"trend,omitempty"`
	// Run describes the latest audit, and Full the latest full audit, if there has been one.
	Run  report.Run `json:"run,omitzero"`
	Full *FullAudit `json:"full,omitempty"`

	indexOnce sync.Once
	groups    map[Subject]*Group
	findings  map[StackKey][]*Finding
}

// Audit describes the audit that a State was made by.
type Audit struct {
	RunID        string    `json:"run_id"`
	AsOf         string    `json:"as_of"`
	StartedAt    time.Time `json:"started_at,omitzero"`
	FinishedAt   time.Time `json:"finished_at,omitzero"`
	Organization string    `json:"organization,omitempty"`
	// Filters has each flag that narrowed its scope, with its values.
	Filters []string `json:"filters,omitempty"`
	Recheck bool     `json:"recheck,omitempty"`
	// Spot is true for a spot check: a recheck, or an audit with more filters than its workspace, such as a gate.
	Spot bool `json:"spot,omitempty"`
}

// Day is the date on which the audit ended.
func (a Audit) Day() string { return a.FinishedAt.UTC().Format(time.DateOnly) }

// Examined is what one audit looked at.
type Examined struct {
	Audit Audit
	// LatestCheck is by AWS's clock, and is zero if nothing was checked.
	LatestCheck   time.Time
	Searched      SearchedScope
	UsedRole      bool
	ComparedTypes []string
	Accounts      []Account
	// Groups has only what this audit saw of each group.
	Groups []*Group
	// Examinations has, by id, the earlier findings whose parts were examined.
	Examinations  map[string]Examination
	Interruptions Interruptions
	// Unplanned is set if the audit started from an older baseline than it is judged with. The audit could not plan for
	// the records from this position on.
	Unplanned Position
	// InScope reports whether the audit's filters include an earlier finding.
	InScope func(*Finding) bool
	// Includes reports whether the audit was meant to check a stack.
	Includes func(StackKey) bool
	// SkipsCheck reports whether its flags leave a live check out.
	SkipsCheck func(name string) bool
	// LookedAt returns the local time at which the audit checked a stack, which may be zero. For a key with no set or
	// stack, it returns when the audit searched.
	LookedAt func(StackKey) time.Time
}

// Found is what one audit found.
type Found struct {
	Findings []*Finding
	Gaps     []*Gap
}

// Next returns the state after an audit. It changes none of its arguments.
func Next(previous *State, examined Examined, found Found) *State {
	next := &State{
		Audit:         examined.Audit,
		Position:      previous.Position + 1,
		Reaches:       nextReaches(previous.Reaches, examined),
		UsedRole:      previous.UsedRole || examined.UsedRole,
		ComparedTypes: union(previous.ComparedTypes, examined.ComparedTypes),
		Findings:      nextFindings(previous, examined, found.Findings),
		Gaps:          nextGaps(previous, examined, found.Gaps),
		Trend:         previous.Trend,
		Full:          previous.lastFull(),
	}
	if !examined.LatestCheck.IsZero() {
		next.Position = max(next.Position, Position(examined.LatestCheck.UnixMilli()))
	}
	var fixed []string
	for _, f := range next.Findings {
		if next.Position = max(next.Position, f.Since); f.Reason == report.ResolvedFixed {
			fixed = append(fixed, f.ID)
		}
	}
	next.Fixed, next.UndoneFixes = union(previous.Fixed, fixed), undoneFixes(previous, next)
	next.Accounts = nextAccounts(previous, examined.Accounts, examined.Unplanned)
	next.Groups = nextGroups(previous, examined, next.Findings)
	return next
}

// NextPosition is the earliest position that an audit with this baseline can have.
// Anything that such an audit sees for the first time is dated from this position.
func (s *State) NextPosition() Position { return s.Position + 1 }

// IsAtOrAfter reports whether p is at or after other. It is false if other is zero, which means not set.
func (p Position) IsAtOrAfter(other Position) bool { return other != 0 && p >= other }

func union[T cmp.Ordered](a, b []T) []T {
	return slices.Clone(order.Distinct(slices.Concat(a, b)))
}

// Clone returns a state whose findings and gaps can be decided anew, without any change to this one's.
func (s *State) Clone() *State {
	c := &State{
		Audit: s.Audit, Position: s.Position, Reaches: s.Reaches, UsedRole: s.UsedRole, ComparedTypes: s.ComparedTypes,
		Accounts: s.Accounts, Groups: s.Groups, Fixed: s.Fixed, UndoneFixes: s.UndoneFixes,
		Trend: s.Trend, Run: s.Run, Full: s.Full,
	}
	for _, f := range s.Findings {
		c.Findings = append(c.Findings, new(*f))
	}
	for _, g := range s.Gaps {
		c.Gaps = append(c.Gaps, new(*g))
	}
	return c
}
