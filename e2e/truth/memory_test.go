package truth_test

import (
	"slices"
	"testing"
	"time"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/report"
)

// These tests follow a finding through several audits: it stays open until it is seen to end.

const quarter = 91 * 24 * time.Hour

func grantOf(account, role, path string) string { return line("UNDECLARED_GRANT", account, role, path) }

// adminGrant is the finding that withAdminGrant has.
var adminGrant = grantOf(first, "Role", "/ManagedPolicyArns/AdministratorAccess")

func withAdminGrant() *awssim.Org {
	org, web := withWeb()
	web.Instance(first, east).Grants = []awssim.Grant{awssim.Attached("Role", administrator)}
	return org
}

func TestLeavingOutTheRoleBlocksAndEndsNothing(t *testing.T) {
	play(t, withAdminGrant(), func(w *clitest.World) {
		next := chain(w)
		wantFindings(w, next(3, withRole), adminGrant)
		for range 2 { // the history remembers the role, although the second baseline had none
			r := next(4)
			wantGaps(w, r, "!NOT_EXAMINED")
			says(w, r.Report.Gaps[0].Remedy, "--role-name")
			wantCarried(w, r, adminGrant)
		}
		wantCarried(w, next(3, acceptGaps(w, "NOT_EXAMINED")), adminGrant)
		equal(w, "change", next(3, withRole).Report.Findings[0].Change, report.ChangePersisting)
	})
}

func TestLeavingOutStacksBlocks(t *testing.T) {
	org, _ := withWeb()
	org.AddStack(first, east, "network")
	play(t, org, func(w *clitest.World) {
		next := chain(w, withRole)
		wantVerdict(w, next(0, "--stacks=*"), report.VerdictClean)
		for range 2 {
			r := next(4)
			wantGaps(w, r, "!NOT_EXAMINED")
			says(w, r.Report.Gaps[0].Remedy, "--stacks")
		}
		next(0, "--stack-sets=web")
		next(0, "--exclude-stacks=*")
		wantVerdict(w, next(0, "--stacks=*"), report.VerdictClean)
	})
}

func TestAnAcceptedGapEndsNoFindingUnderIt(t *testing.T) {
	bothRoutes(t, func(t *testing.T, route string) {
		play(t, withAdminGrant(), func(w *clitest.World) {
			next := chain(w, withRole, route)
			seen := next(3)
			time.Sleep(quarter)
			w.Sim.Update(func(org *awssim.Org) { org.Denials = []awssim.Denial{{Action: "iam:*", Account: first}} })
			r := next(3, acceptGaps(w, "ACCESS_DENIED"))
			wantGaps(w, r, "ACCESS_DENIED")
			wantCarried(w, r, adminGrant)
			equal(w, "last seen", r.Report.Unverified[0].LastSeen, seen.Report.Run.AsOf)
			wantVerdict(w, r, report.VerdictFindings)
		})
	})
}

func TestARetainedStackKeepsItsFindings(t *testing.T) {
	t.Parallel()
	removal := line("INSTANCE_REMOVED", first)
	makeAgain := func(org *awssim.Org) {
		web := org.Set("web")
		web.Instances = append(web.Instances, &awssim.Instance{Account: first, Region: east})
	}
	type audit = func(exit int, flags ...string) *clitest.Result
	for name, then := range map[string]func(w *clitest.World, next audit, removed *clitest.Result){
		"until the removal is accepted": func(w *clitest.World, next audit, removed *clitest.Result) {
			wantCarried(w, next(3, decided(w, "id: "+removed.Report.Findings[0].ID)), adminGrant)
			r := next(0)
			wantEnded(w, r, removal, adminGrant)
			wantVerdict(w, r, report.VerdictClean)
		},
		"beyond that, if someone objected": func(w *clitest.World, next audit, removed *clitest.Result) {
			objection := "decisions: [{match: {id: " + removed.Report.Unverified[0].ID + "}, decision: revert}]"
			next(3, decided(w, "id: "+removed.Report.Findings[0].ID), "--decisions", w.Write("revert.yaml", objection))
			r := next(3)
			wantEnded(w, r, removal)
			wantCarried(w, r, adminGrant)
			wantCarried(w, next(3), adminGrant)
		},
		"until its account is closed": func(w *clitest.World, next audit, _ *clitest.Result) {
			w.Sim.Update(func(org *awssim.Org) { org.Account(first).State = "CLOSED" })
			wantEnded(w, next(0), removal, adminGrant)
		},
		"until it is seen to be deleted": func(w *clitest.World, next audit, _ *clitest.Result) {
			w.Sim.Update(func(org *awssim.Org) { org.RemoveStack(first, east, "site") })
			r := next(3)
			wantEnded(w, r, adminGrant)
			wantFindings(w, r, removal)
		},
		"though the instance is made again": func(w *clitest.World, next audit, _ *clitest.Result) {
			w.Sim.Update(makeAgain)
			r := next(3)
			wantFindings(w, r, removal)
			wantCarried(w, r, adminGrant)
			says(w, r.Report.Findings[0].Revert.Text, "delete")
			next(3, decided(w, "id: "+r.Report.Findings[0].ID))
			wantEnded(w, next(0), removal, adminGrant)
		},
		"unless it is deleted first": func(w *clitest.World, next audit, _ *clitest.Result) {
			w.Sim.Update(func(org *awssim.Org) {
				org.RemoveStack(first, east, "site")
				makeAgain(org)
			})
			wantEnded(w, next(0), removal, adminGrant)
		},
	} {
		t.Run(name, func(t *testing.T) {
			org := withAdminGrant()
			org.Set("web").Instance(first, east).StackName = "site"
			org.AddStack(second, east, "network")
			play(t, org, func(w *clitest.World) {
				next := chain(w, withRole)
				next(3)
				w.Sim.Update(func(org *awssim.Org) { org.Retain("web", first, east) })
				removed := next(3)
				wantFindings(w, removed, removal)
				wantCarried(w, removed, adminGrant)
				then(w, next, removed)
			})
		})
	}
}

func TestAnAuditCanPassOnceItsLastSetsRemovalIsAccepted(t *testing.T) {
	bothWays(t, func(t *testing.T, way string) {
		org, _ := withWeb()
		org.Regions = append(org.Regions, west)
		play(t, org, func(w *clitest.World) {
			next, removal := chain(w, way), line("STACK_SET_REMOVED", management)
			next(0)
			w.Sim.Update(func(org *awssim.Org) { org.Set("web").Deleted = true })
			gone := next(3)
			wantFindings(w, gone, removal)
			next(0, decided(w, "id: "+gone.Report.Findings[0].ID))
			wantEnded(w, next(0), removal)
			wantGaps(w, next(0))
			next(0, "--stack-sets=web")
			w.Run(way).Exits(4)  // with no history, nothing explains the empty scope
			if way == withRole { // a member may have a set in the denied Region, and nothing else was checked
				w.Sim.Update(func(o *awssim.Org) { o.Denials = []awssim.Denial{{Account: first, Region: west, SCP: true}} })
				equal(w, "gaps", len(next(4).Gaps(report.GapNothingChecked)), 1)
				next(0, "--admin-regions="+east)
			}
			w.Sim.Update(func(o *awssim.Org) { o.Denials = []awssim.Denial{{Action: "cloudformation:ListStackSets"}} })
			next(4)
		})
	})
}

// laterLook is the drift of one queue, as an older and a newer audit saw it.
type laterLook struct {
	older, newer []awssim.Drift
	open         []string // the values that are open in the end
}

var laterLooks = map[string]laterLook{
	"fixed":   {queueDrift(), nil, nil},
	"drifted": {nil, queueDrift(), []string{"60"}},
	"changed": {
		queueDrift(), []awssim.Drift{awssim.Modified("Queue", "/VisibilityTimeout", "30", "90")}, []string{"90"},
	},
}

func (l laterLook) wins(w *clitest.World, audit, baseline *clitest.Result) {
	w.T.Helper()
	r := w.Command(w.T.Context(), "report", audit.Dir, "--baseline", baseline.Dir, "--out", w.NewDir())
	equal(w, "open values", openValues(r.Exits(3*len(l.open))), l.open)
}

func openValues(r *clitest.Result) (values []string) {
	for f := range r.Report.LiveFindings() {
		values = append(values, f.Actual)
	}
	return values
}

// Each audit is refused one set at first, and is resumed. The baseline begins first, and finishes first.
func TestOfTwoOverlappingAuditsTheLaterLookWins(t *testing.T) {
	t.Parallel()
	for name, look := range laterLooks {
		for whose, baselineWaitsFor := range map[string]string{"the audit's": "other", "the baseline's": "web"} {
			t.Run(name+" in "+whose, func(t *testing.T) {
				org, web := withWeb()
				web.Instance(first, east).Drift = look.older
				org.Deploy(awssim.StackSet{Name: "other"})
				play(t, org, func(w *clitest.World) {
					next := chain(w, withRole, direct) // with --direct, a resumed run keeps the checks that it has
					next(3 * len(look.older))
					w.Sim.Update(func(org *awssim.Org) {
						org.Denials = []awssim.Denial{{Action: "cloudformation:DetectStackDrift", Set: baselineWaitsFor}}
					})
					baseline := next(4)
					w.Sim.Update(func(org *awssim.Org) {
						if org.Denials[0].Set = "other"; baselineWaitsFor == "other" {
							web.Instance(first, east).Drift = look.newer
						}
					})
					audit := w.Run(withRole, direct).Exits(4)
					w.Sim.Update(func(o *awssim.Org) { o.Denials, web.Instance(first, east).Drift = nil, look.newer })
					baseline, audit = resume(w, baseline), resume(w, audit)
					equal(w, "they agree", slices.Equal(openValues(baseline), openValues(audit)), false)
					look.wins(w, audit, baseline)
				})
			})
		}
	}
}

func TestTheLaterLookWinsThoughTheLocalClockIsWrong(t *testing.T) {
	t.Parallel()
	for name, look := range laterLooks {
		t.Run(name, func(t *testing.T) {
			// The newer audit's machine is an hour behind, so by the local clocks it comes first.
			var newer *clitest.Result
			org, web := withWeb()
			org.ClockSkew, web.Instance(first, east).Drift = time.Hour, look.older
			dir := t.TempDir()
			play(t, org, func(w *clitest.World) {
				earlier := w.Run(withRole)
				w.Sim.Update(func(*awssim.Org) { web.Instance(first, east).Drift = look.newer })
				newer = w.Command(w.T.Context(), "run", withRole, "--baseline", earlier.Dir, "--out", dir)
			})

			// AWS's clock cannot go back, so the older audit has a simulator of its own.
			org, web = withWeb()
			web.Instance(first, east).Drift = look.older
			clitest.Play(t, org, func(w *clitest.World) {
				time.Sleep(10 * time.Minute)
				look.wins(w, w.Run(withRole).Exits(3*len(look.older)), newer)
			})
		})
	}
}

func TestASetThatIsMadeAgainAsSelfManagedHasNoPlacementToBreak(t *testing.T) {
	org := organization()
	org.Deploy(awssim.StackSet{Name: "web", OUs: []string{"/Workloads"}}).Remove(second, east)
	org.Account(first).OU = "/Sandbox"
	play(t, org, func(w *clitest.World) {
		next := chain(w, withRole)
		misplaced := []string{line("ORPHANED_INSTANCE", first), line("MISSING_INSTANCE", second)}
		wantFindings(w, next(3), misplaced...)
		w.Sim.Update(func(org *awssim.Org) {
			org.RemoveSet("web")
			org.Deploy(awssim.StackSet{Name: "web", SelfManaged: true})
		})
		wantEnded(w, next(0), misplaced...)
	})
}

func TestAResourceIsGoneOnceOneOfAnotherTypeHasItsLogicalID(t *testing.T) {
	bothRoutes(t, func(t *testing.T, route string) {
		org := withAdminGrant()
		org.Set("web").Instance(first, east).Drift = queueDrift()
		play(t, org, func(w *clitest.World) {
			next := chain(w, withRole, route)
			found := each(next(3).Report.Findings, outlineFinding)
			equal(w, "findings", len(found), 2)
			w.Sim.Update(func(org *awssim.Org) {
				org.RemoveSet("web")
				org.Deploy(awssim.StackSet{Name: "web", Resources: []awssim.Resource{
					{LogicalID: "Role", Type: "AWS::SNS::Topic"},
					{LogicalID: "Queue", Type: "Custom::Queue", Uncompared: true},
				}})
			})
			wantEnded(w, next(0), found...)
		})
	})
}

func TestASetWhoseAccountIsSuspendedWasNotSeenToGo(t *testing.T) {
	org := organization()
	org.Deploy(awssim.StackSet{Name: "team", SelfManaged: true, Admin: first, Accounts: []string{second}})
	play(t, org, func(w *clitest.World) {
		next := chain(w, withRole)
		next(0)
		w.Sim.Update(func(org *awssim.Org) { org.Account(first).State = "SUSPENDED" })
		equal(w, "gaps", len(next(4).Gaps(report.GapNothingChecked)), 1)
	})
}

func TestAPlainStackThatVanishesAfterItsListingKeepsItsFindings(t *testing.T) {
	org, _ := withWeb()
	org.AddStack(first, east, "network").Drift = []awssim.Drift{awssim.Deleted("Bucket")}
	play(t, org, func(w *clitest.World) {
		next := chain(w, withRole, "--stacks=*")
		was := next(3).Report.Findings[0]
		w.Sim.Update(func(org *awssim.Org) {
			org.Faults = []awssim.Fault{{
				Action: "cloudformation:DetectStackDrift", Kind: awssim.ErrorReply,
				Code: "ValidationError", Message: "Stack with id " + was.StackID + " does not exist",
			}}
		})
		r := next(4)
		wantGaps(w, r, "!CHECK_FAILED")
		equal(w, "carried and resolved", []int{len(r.Report.Unverified), len(r.Report.Resolved)}, []int{1, 0})
	})
}
