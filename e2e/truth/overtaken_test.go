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

func TestASlowAuditKeepsTheValuesThatALaterOneFirstSaw(t *testing.T) {
	t.Parallel()
	aliasOf := func(parameter string) string {
		return onlyAQueue + "  Alias:\n    Type: AWS::KMS::Alias\n" +
			"    Properties: {AliasName: alias/app, TargetKeyId: '{{resolve:ssm:" + parameter + "}}'}\n"
	}
	const key = "-1111-1111-1111-111111111111"
	for name, before := range map[string]string{"a new resource": onlyAQueue, "a new source": aliasOf("/old")} {
		t.Run(name, func(t *testing.T) {
			org, web := withWeb()
			org.References = map[string]string{"ssm:/old": "11111111" + key, "ssm:/new": "22222222" + key}
			job := inFirstAccount(org, "job", before)
			stack := job.Instance(first, east)
			play(t, org, func(w *clitest.World) {
				r := race{World: w, web: web}.begin(0)
				r.overtake(0, func() { job.Use(awssim.FromTemplate(aliasOf("/new"))) })
				r.later(func() { stack.Changes = []awssim.Change{awssim.RetargetedAlias("Alias", "66666666"+key)} })
				r.do("run").Exits(3)
				says(w, r.do("list").Stdout, "Alias")
				r.later(func() { stack.Changes = nil })
				r.do("run").Exits(0)
			})
		})
	}
}

func TestASlowAuditDoesNotBringBackADeclarationThatALaterOneSawGo(t *testing.T) {
	const policy = `{"Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"*"}]}`
	org, web := withWeb()
	base := inFirstAccount(org, "base", onlyAQueue+"  Role: {Type: AWS::IAM::Role, Properties: {RoleName: app}}\n")
	extras := inFirstAccount(org, "extras", onlyAQueue+"  Read:\n    Type: AWS::IAM::Policy\n"+
		"    Properties: {PolicyName: read, Roles: [app], PolicyDocument: "+policy+"}\n")
	play(t, org, func(w *clitest.World) {
		r := race{World: w, web: web}.begin(0)
		r.overtake(3, func() {
			extras.Use(awssim.FromTemplate(onlyAQueue))
			base.Instance(first, east).Changes = []awssim.Change{awssim.PutInline("Role", "read", policy)}
		})
		r.do("gate", "base").Exits(3)
	})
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
