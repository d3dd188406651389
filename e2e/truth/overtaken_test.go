package truth_test

import (
	"testing"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
)

const onlyAQueue = "Resources:\n  Queue: {Type: AWS::SQS::Queue}\n"

// overtake makes a change while a slow audit runs. A quick audit of the first account sees the change, and finishes
// before the slow one. Both must end with the given exit code.
func (r race) overtake(exit int, change func()) {
	r.slowDown()
	slow := r.start("run", "--direct")
	r.later(change)
	r.do("run", "--direct", "--accounts="+first).Exits(exit)
	slow().Exits(exit)
}

func inFirstAccount(org *awssim.Org, name, template string) *awssim.StackSet {
	set := awssim.StackSet{Name: name, SelfManaged: true, Accounts: []string{first}}
	return org.Deploy(awssim.FromTemplate(template).Set(set))
}

const readPolicy = `{"Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"*"}]}`

// declaresReadPolicy puts a policy on a role that is in another stack.
const declaresReadPolicy = onlyAQueue + "  Read:\n    Type: AWS::IAM::Policy\n" +
	"    Properties: {PolicyName: read, Roles: [app], PolicyDocument: " + readPolicy + "}\n"

// withExtras deploys the set base, which has a role, and the set extras. addByHand puts the policy on the role.
func withExtras(org *awssim.Org, template string) (extras *awssim.StackSet, addByHand func()) {
	base := inFirstAccount(org, "base", onlyAQueue+"  Role: {Type: AWS::IAM::Role, Properties: {RoleName: app}}\n")
	extras = inFirstAccount(org, "extras", template)
	return extras, func() {
		base.Instance(first, east).Changes = []awssim.Change{awssim.PutInline("Role", "read", readPolicy)}
	}
}

func TestASlowAuditDoesNotBringBackADeclarationThatALaterOneSawGo(t *testing.T) {
	org, web := withWeb()
	extras, addByHand := withExtras(org, declaresReadPolicy)
	play(t, org, func(w *clitest.World) {
		r := race{World: w, web: web}.begin(0)
		r.overtake(3, func() {
			extras.Use(awssim.FromTemplate(onlyAQueue))
			addByHand()
		})
		r.do("gate", "base").Exits(3)
	})
}

func TestASlowAuditDoesNotBringBackADeclarationThatWasRolledBack(t *testing.T) {
	org, web := withWeb()
	extras, addByHand := withExtras(org, onlyAQueue)
	play(t, org, func(w *clitest.World) {
		r := race{World: w, web: web}.begin(0)
		r.later(func() { extras.Use(awssim.FromTemplate(declaresReadPolicy)) })
		r.slowDown()
		slow := r.start("run")
		r.later(func() {
			extras.Use(awssim.FromTemplate(onlyAQueue))
			addByHand()
		})
		r.do("gate", "extras").Exits(0)
		r.do("gate", "base").Exits(3)
		slow().Exits(3)
		r.later(func() {})
		r.do("recheck").Exits(3)
	})
}

func TestAResumedRunDoesNotTrustADeclarerThatALaterAuditSawGo(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]func(*awssim.Org){
		"instance": func(org *awssim.Org) { org.Set("extras").Remove(first, east) },
		"set":      func(org *awssim.Org) { org.RemoveSet("extras") },
	} {
		t.Run(name, func(t *testing.T) {
			org, web := withWeb()
			_, addByHand := withExtras(org, declaresReadPolicy)
			play(t, org, func(w *clitest.World) {
				r := race{World: w, web: web}.begin(0)
				r.later(func() { org.Denials = []awssim.Denial{{Action: detect, Set: "base"}} })
				r.do("run").Exits(4)
				r.later(func() {
					org.Denials = nil
					remove(org)
					addByHand()
				})
				r.do("run", "--accounts="+first).Exits(3)
				r.later(func() {})
				r.do("run", "--resume").Exits(3)
				says(w, r.do("list", "--state=open").Stdout, "base: Role")
			})
		})
	}
}

func TestASlowAuditDoesNotBringBackAnInstanceWhoseRemovalWasAccepted(t *testing.T) {
	org, web := withWeb()
	extras, addByHand := withExtras(org, declaresReadPolicy)
	play(t, org, func(w *clitest.World) {
		r := race{World: w, web: web}.begin(0)
		quick := func() *clitest.Result { return r.do("run", "--direct", "--accounts="+first) }
		r.slowDown()
		slow := r.start("run")
		r.later(func() { extras.Remove(first, east) })
		quick().Exits(3)
		r.id = r.openIDs()[0]
		r.accept()
		quick().Exits(0)
		quick().Exits(0)
		slow()
		says(w, r.do("status").Stdout, "4 in sync")
		r.later(addByHand)
		r.do("gate", "base").Exits(3)
	})
}

func TestASlowAuditDoesNotBringBackASetThatALaterOneSawGo(t *testing.T) {
	org, web := withWeb()
	inFirstAccount(org, "job", onlyAQueue)
	play(t, org, func(w *clitest.World) {
		r := race{World: w, web: web}.begin(0)
		says(w, r.do("status").Stdout, "4 in sync")
		r.overtake(3, func() { org.RemoveSet("job") })
		says(w, r.do("status").Stdout, "3 in sync")
	})
}

func TestAResumedRunKeepsTheStatusFromALaterCheck(t *testing.T) {
	t.Parallel()
	for want, drift := range map[string][2][]awssim.Drift{
		"1 in sync, 1 drifted": {nil, queueDrift()}, "2 in sync, 0 drifted": {queueDrift(), nil},
	} {
		t.Run(want, func(t *testing.T) {
			org, web := withWeb()
			org.AddStack(first, east, "net").Drift = drift[0]
			org.AddStack(second, east, "net")
			org.Denials = []awssim.Denial{{Action: "cloudformation:DetectStackDrift", Account: second}}
			play(t, org, func(w *clitest.World) {
				r := race{World: w, web: web}
				r.Dir = r.Path("audits")
				r.do("init", withRole, "--stacks=*").Exits(0)
				r.do("run").Exits(4)
				r.later(func() { org.Denials, org.Stack(first, east, "net").Drift = nil, drift[1] })
				r.do("run", "--accounts="+first)
				r.later(func() {})
				r.do("run", "--resume")
				says(w, r.do("status").Stdout, "Stacks      "+want)
			})
		})
	}
}

func TestASlowAuditKeepsTheTemplateThatALaterOneSaw(t *testing.T) {
	t.Parallel()
	version := func(n string) awssim.Template {
		return awssim.FromTemplate("Resources:\n  Queue: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: " + n + "}}\n")
	}
	for has, want := range map[string]int{"1": 2, "2": 1} { // it is outdated, and at version 1 it has diverged too
		t.Run("the outdated stack has version "+has, func(t *testing.T) {
			org, web := withWeb()
			job := inFirstAccount(org, "job", onlyAQueue)
			job.Use(version("1"))
			play(t, org, func(w *clitest.World) {
				r := race{World: w, web: web}.begin(0)
				r.overtake(0, func() { job.Use(version("2")) })
				r.later(func() {
					job.Use(version("3"))
					job.Instance(first, east).Outdated = true
					job.Instance(first, east).Use(version(has))
				})
				r.do("run").Exits(3)
				equal(w, "open findings", len(r.openIDs()), want)
			})
		})
	}
}

func TestASlowAuditDoesNotReportTheRemovalOfAnInstanceThatIsBack(t *testing.T) {
	org, web := withWeb()
	play(t, org, func(w *clitest.World) {
		r := race{World: w, web: web}.begin(0)
		r.later(func() { web.Remove(first, east) })
		r.do("run").Exits(3)
		r.id = r.openIDs()[0]
		r.accept()
		r.overtake(0, func() { web.Add(first, east) })
	})
}
