// Package judge derives the report from observations, decisions, a baseline and a date. It is a pure function of those,
// so resuming, reporting again and verifying all use the same code.
package judge

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/report"
)

// Judge returns the report, and the history that the next audit starts from.
func Judge(state *observed.State, inputs Inputs) (*report.Report, *history.State) {
	a := newAudit(state, inputs)
	t := a.examine()
	r := t.report
	t.findings.rate(r)

	next := history.Next(a.previous, a.examined(t), history.Found{Findings: t.findings.all, Gaps: t.gaps.records()})
	decide(r, next, inputs)
	a.setFixDeadlines(next)
	r.Fixes = next.Fixes()
	advice.Apply(r, next.Descriptions())
	slices.SortFunc(r.Findings, worstFirst)
	if recheck := state.Run.Scope.Recheck; recheck != nil {
		r.Summary.Recheck = countRecheck(recheck.Findings, next, t.gaps)
	}
	Summarize(r)
	next.Conclude(r, TrendRow(r))
	return r, next
}

// decide applies the policy, the ledger and the date to a state, and lists its findings and gaps in the report.
func decide(r *report.Report, state *history.State, inputs Inputs) {
	assignTeams(state, r, inputs.Policy)
	ruling := inputs.Ledger.Rule(state, inputs.terms())
	ruling.Apply()
	setDeadlines(state, inputs)
	fillFromHistory(r, state)
	r.Decisions = ruling.Uses()
}

// Remaining returns the work that is left for a resumed run, once it has searched again.
func (in Inputs) Remaining(state *observed.State) observed.RemainingWork {
	t := newAudit(state, in).examine()
	left := observed.RemainingWork{Sets: map[string]observed.Remaining{}, Reads: t.failedReads}
	for _, set := range t.sets {
		left.Sets[set.found.ID] = set.leftToDo()
	}
	return left
}

// audit holds the inputs that every step of judging reads. None of them changes.
type audit struct {
	state    *observed.State
	inputs   Inputs
	previous *history.State
	scope    *scope
	// searchedAt is the time of the oldest search, or zero if the audit ended before it had a plan.
	searchedAt time.Time
	// comparedTypes has the resource types that CloudFormation compared, in this audit or an earlier one.
	comparedTypes map[string]bool
	// earlier applies today's decisions to the baseline's findings.
	earlier   *decision.Ruling
	declarers *declarers
}

func newAudit(state *observed.State, inputs Inputs) *audit {
	previous := inputs.Previous()
	a := &audit{
		state: state, inputs: inputs, previous: previous, scope: newScope(state),
		comparedTypes: comparedTypes(state), earlier: inputs.Ledger.Rule(previous, inputs.terms()),
	}
	for _, name := range previous.ComparedTypes {
		a.comparedTypes[name] = true
	}
	if state.Plan != nil {
		a.searchedAt = state.SearchedAt()
	}
	a.declarers = a.findDeclarers()
	return a
}

// tally collects the results of examining, before any rule or decision is applied.
type tally struct {
	report   *report.Report
	findings *findingList
	gaps     *gapList
	changes  changeList
	endings  *endings
	// groups has the history's next record for each set, and for the plain stacks of each name.
	groups map[history.Subject]*history.Group
	// checked is true once a stack has a status from a recent check. latestCheck is by AWS's clock.
	checked     bool
	latestCheck time.Time
	// lookedAt has each stack's evidence.lookedAt. It is needed, and filled, only if another audit overlapped this one.
	lookedAt map[history.StackKey]time.Time

	sets []*setJudge
	// failedReads has the audit's own checks in which a part failed.
	failedReads map[*observed.Read]bool
}

// examine decides the outcome of every part that the audit expects.
func (a *audit) examine() *tally {
	t := &tally{
		report:   &report.Report{SchemaVersion: report.SchemaVersion, Run: provenance(a.state, a.inputs)},
		findings: newFindingList(a.state.Run.StartedAt), gaps: newGapList(endCause(a.state)), changes: changeList{},
		endings: newEndings(a.previous), groups: map[history.Subject]*history.Group{}, failedReads: map[*observed.Read]bool{},
		lookedAt: map[history.StackKey]time.Time{},
	}
	t.report.Searches = a.examineSearches(t.gaps)
	total := 0
	for _, set := range a.scope.found {
		total += len(a.state.Set(set.ID).Population.Rows)
	}
	t.report.Instances = make([]report.Instance, 0, total)
	for _, set := range a.scope.found {
		if a.state.Run.Scope.IncludesSet(set.Name) {
			a.examineSet(set, t)
		} else {
			t.report.Summary.Filtered.StackSets++
		}
	}
	a.examinePlainStacks(t)
	a.examineControlTower(t)
	a.requireOmittedFlags(t.gaps)
	a.examineAbsentSets(t)
	a.accountForEarlierFindings(t)
	a.compareAccounts(t.changes)
	a.checkPassConditions(t)
	t.report.PopulationChanges, t.report.Accounts = t.changes.rows(), a.accounts(t.report)
	return t
}

// examined describes what the audit examined, for history.Next.
func (a *audit) examined(t *tally) history.Examined {
	run, scope := &t.report.Run, a.state.Run.Scope
	e := history.Examined{
		Audit: history.Audit{
			RunID: run.ID, AsOf: run.AsOf, StartedAt: run.StartedAt, FinishedAt: run.FinishedAt,
			Organization: cmp.Or(run.OrganizationID, a.previous.Audit.Organization),
			Filters:      scope.Filters(), Recheck: run.Partial, Spot: run.Partial || a.inputs.Workspace != nil && !run.Full,
		},
		LatestCheck: t.latestCheck, Searched: history.ReachOf(t.report, scope), UsedRole: a.hasRole(),
		ComparedTypes: slices.Collect(maps.Keys(a.comparedTypes)), Groups: slices.Collect(maps.Values(t.groups)),
		Examinations: t.endings.examined, Interruptions: a.inputs.Breaks, Unplanned: a.inputs.unplanned(),
		InScope: a.inScope, Includes: a.includes, LookedAt: a.lookedAt(t), SkipsCheck: scope.SkipsCheck,
	}
	for _, account := range t.report.Accounts {
		if member, ok := a.state.Directory.Account(account.ID); ok {
			tags := a.state.Tags[account.ID]
			account.RoleARN, account.StackRegions = "", nil
			e.Accounts = append(e.Accounts, history.Account{
				Account: account, Active: !member.Closed(), TagsRead: tags != nil && tags.Failure == nil,
			})
		}
	}
	return e
}

func (a *audit) hasRole() bool { return a.state.Settings().RoleName != "" }
