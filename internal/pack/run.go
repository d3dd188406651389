package pack

import (
	"slices"

	"github.com/driftaudit/driftaudit/internal/text/team"
	"github.com/driftaudit/driftaudit/report"
)

// withheld stands for a setting that may name what is another team's. Left empty, it would read as not set.
const withheld = "(withheld)"

func withhold(setting string) string {
	if setting == "" {
		return ""
	}
	return withheld
}

func withholdAll(setting []string) []string {
	if len(setting) == 0 {
		return nil
	}
	return []string{withheld}
}

func runOf(owner string, whole *report.Report) report.Run {
	run, p := &whole.Run, &whole.Run.Parameters
	return report.Run{
		Pack: &report.Pack{AssignedTo: owner, AuditVerdict: whole.Summary.Verdict},
		ID:   run.ID, ToolVersion: run.ToolVersion, RulesVersion: run.RulesVersion,
		StartedAt: run.StartedAt, FinishedAt: run.FinishedAt, AsOf: run.AsOf, Resumes: run.Resumes, Baseline: run.Baseline,
		CallerARN: run.CallerARN, CallerKind: run.CallerKind, OrganizationID: run.OrganizationID, ManagementAccount: run.ManagementAccount,
		Simulated: run.Simulated, Endpoints: run.Endpoints, Grants: run.Grants, Partial: run.Partial, Full: run.Full,
		Parameters: report.Parameters{
			Region: p.Region, RoleName: p.RoleName, ExternalIDSet: p.ExternalIDSet, CallAs: p.CallAs, AdminRegions: p.AdminRegions, Regions: p.Regions,
			Direct: p.Direct, Concurrency: p.Concurrency, Rate: p.Rate, BusyWait: p.BusyWait, Timeout: p.Timeout,
			AllResources: p.AllResources, NoCloudTrail: p.NoCloudTrail, NoGrants: p.NoGrants, FailOn: p.FailOn, OnlyNew: p.OnlyNew, OwnerTag: p.OwnerTag,

			Profile: withhold(p.Profile), Policy: withhold(p.Policy), Decisions: withholdAll(p.Decisions), BreakGlassRoles: withholdAll(p.BreakGlassRoles),
			AdminAccounts: withholdAll(p.AdminAccounts), Accounts: withholdAll(p.Accounts), ExcludeAccounts: withholdAll(p.ExcludeAccounts), OUs: withholdAll(p.OUs),
			StackSets: withholdAll(p.StackSets), ExcludeStackSets: withholdAll(p.ExcludeStackSets), Stacks: withholdAll(p.Stacks), ExcludeStacks: withholdAll(p.ExcludeStacks),
		},
	}
}

// historyOf gives the team's own line. The verdicts are the whole audits'.
func historyOf(owner string, whole []report.HistoryRow) (rows []report.HistoryRow) {
	for _, all := range whole {
		own := report.OwnerTotals{}
		if at := slices.IndexFunc(all.Owners, func(t report.OwnerTotals) bool { return team.Key(t.AssignedTo) == team.Key(owner) }); at >= 0 {
			own = all.Owners[at]
		} else if len(all.Owners) == 0 && all.Open+all.NotChecked+all.BlockingGaps > 0 {
			continue // it is not known whose those were
		}
		own.AssignedTo = owner
		rows = append(rows, report.HistoryRow{
			RunID: all.RunID, AsOf: all.AsOf, Verdict: all.Verdict, Filters: withhold(all.Filters), Owners: []report.OwnerTotals{own},
			FindingCounts: report.FindingCounts{Open: own.Open, High: own.High, Overdue: own.Overdue, Accepted: own.Accepted, UnverifiedOpen: own.UnverifiedOpen},
			NotChecked:    own.NotChecked, BlockingGaps: own.BlockingGaps,
		})
	}
	return rows
}
