package truth_test

import (
	"context"
	"testing"
	"time"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
)

const keySuffix = "-1111-1111-1111-111111111111"

// aliasFrom returns a template whose alias takes its target from an SSM parameter. The audit cannot resolve that, so it
// holds the alias to the target that it first saw.
func aliasFrom(parameter string) awssim.Template {
	return awssim.FromTemplate(onlyAQueue + "  Alias:\n    Type: AWS::KMS::Alias\n" +
		"    Properties: {AliasName: alias/app, TargetKeyId: '{{resolve:ssm:" + parameter + "}}'}\n")
}

// aliasRace is a race with one more set, job, which is in the first two accounts.
type aliasRace struct {
	race
	org *awssim.Org
	job *awssim.StackSet
}

func playAliasRace(t *testing.T, before awssim.Template, steps func(aliasRace)) {
	t.Helper()
	org, web := withWeb()
	org.References = map[string]string{"ssm:/old": "11111111" + keySuffix, "ssm:/new": "22222222" + keySuffix}
	job := org.Deploy(before.Set(awssim.StackSet{Name: "job", SelfManaged: true, Accounts: []string{first, second}}))
	play(t, org, func(w *clitest.World) { steps(aliasRace{race{World: w, web: web}.begin(0), org, job}) })
}

func (r aliasRace) deploy(parameter string) { r.later(func() { r.job.Use(aliasFrom(parameter)) }) }

func (r aliasRace) retarget() {
	r.later(func() {
		r.job.Instance(first, east).Changes = []awssim.Change{awssim.RetargetedAlias("Alias", "66666666"+keySuffix)}
	})
}

func (r aliasRace) denyKMS() {
	r.later(func() { r.org.Denials = []awssim.Denial{{Action: "kms:*", Account: first}} })
}

func (r aliasRace) allowAll() { r.later(func() { r.org.Denials = nil }) }

// wantTargetHeld wants the alias to be reported when someone retargets it, and to pass when that is undone.
func (r aliasRace) wantTargetHeld() {
	r.T.Helper()
	r.retarget()
	r.do("run").Exits(3)
	says(r.World, r.do("list").Stdout, "Alias")
	r.later(func() { r.job.Instance(first, east).Changes = nil })
	r.do("run").Exits(0)
}

func TestASlowAuditKeepsTheValuesThatALaterOneFirstSaw(t *testing.T) {
	t.Parallel()
	for name, before := range map[string]awssim.Template{
		"a new resource": awssim.FromTemplate(onlyAQueue), "a new source": aliasFrom("/old"),
	} {
		t.Run(name, func(t *testing.T) {
			playAliasRace(t, before, func(r aliasRace) {
				r.overtake(0, func() { r.job.Use(aliasFrom("/new")) })
				r.wantTargetHeld()
			})
		})
	}
}

func TestAFirstSeenValueOutlastsAGateThatRanDuringItsAudit(t *testing.T) {
	t.Parallel()
	for name, gate := range map[string]func(aliasRace){
		"the gate is interrupted": func(r aliasRace) {
			time.Sleep(5 * time.Minute)
			ctx, stop := context.WithTimeout(r.T.Context(), 3*time.Second)
			defer stop()
			r.Command(ctx, "gate", "job").Exits(130)
		},
		"the gate is refused": func(r aliasRace) {
			r.denyKMS()
			r.do("gate", "job").Exits(4)
			r.allowAll()
		},
	} {
		t.Run(name, func(t *testing.T) {
			playAliasRace(t, awssim.FromTemplate(onlyAQueue), func(r aliasRace) {
				r.deploy("/new")
				r.slowDown()
				slow := r.start("run")
				gate(r)
				slow()
				r.wantTargetHeld()
			})
		})
	}
}

func TestAValueIsStillHeldAfterARollbackDuringAnAudit(t *testing.T) {
	playAliasRace(t, aliasFrom("/old"), func(r aliasRace) {
		r.deploy("/new")
		r.slowDown()
		slow := r.start("run")
		r.deploy("/old")
		r.do("gate", "job").Exits(0)
		slow().Exits(0)
		r.wantTargetHeld()
	})
}

func TestAResumedRunKeepsWhatItFirstSawAfterAnAuditOfAnotherAccount(t *testing.T) {
	playAliasRace(t, awssim.FromTemplate(onlyAQueue), func(r aliasRace) {
		r.deploy("/new")
		r.denyKMS()
		r.do("run").Exits(4)
		r.allowAll()
		r.do("run", "--direct", "--stack-sets=job", "--accounts="+second)
		r.do("run", "--resume").Exits(0)
		r.wantTargetHeld()
	})
}

// threeAudits makes a change between the starts of two slow audits. A third audits only the second account, and
// finishes first. The later of the slow two must end with the given exit code.
func (r aliasRace) threeAudits(exit int, change func()) {
	r.deploy("/old")
	r.Sim.Update(func(*awssim.Org) { r.web.Instance(third, east).CheckTime = 14 * time.Minute })
	older := r.start("run", "--direct")
	r.later(change)
	newer := r.start("run", "--direct")
	r.later(func() {})
	r.do("run", "--direct", "--accounts="+second).Exits(0)
	older().Exits(0)
	newer().Exits(exit)
}

func TestAnAuditOfAnotherAccountDoesNotReorderTwoOthers(t *testing.T) {
	t.Parallel()
	t.Run("a removal", func(t *testing.T) {
		playAliasRace(t, awssim.FromTemplate(onlyAQueue), func(r aliasRace) {
			r.threeAudits(3, func() { r.job.Remove(first, east) })
		})
	})
	t.Run("a deployment", func(t *testing.T) {
		playAliasRace(t, awssim.FromTemplate(onlyAQueue), func(r aliasRace) {
			r.threeAudits(0, func() { r.job.Use(aliasFrom("/new")) })
			r.wantTargetHeld()
		})
	})
}

func TestAValueThatTwoAuditsFirstSawDifferentlyIsOpenUntilSomeoneAcceptsIt(t *testing.T) {
	playAliasRace(t, awssim.FromTemplate(onlyAQueue), func(r aliasRace) {
		r.deploy("/new")
		r.slowDown()
		slow := r.start("run")
		r.retarget()
		r.do("gate", "job").Exits(0)
		slow().Exits(3)
		r.later(func() {})
		r.do("recheck").Exits(3)
		r.id = r.openIDs()[0]
		r.accept()
		r.do("run").Exits(0)
	})
}
