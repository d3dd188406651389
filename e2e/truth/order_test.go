package truth_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/report"
)

// readAfterTheCheck has a change of each kind that an audit reads only once the stack's check has ended. A value of 0
// undoes the change.
var readAfterTheCheck = map[string]func(in *awssim.Instance, value int){
	"grant": func(in *awssim.Instance, value int) {
		const policy = `{"Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"arn:aws:s3:::b%d/*"}]}`
		if in.Grants = nil; value != 0 {
			in.Grants = []awssim.Grant{awssim.Inlined("Role", "extra", fmt.Sprintf(policy, value))}
		}
	},
	"parameter": func(in *awssim.Instance, value int) {
		if in.Parameters = nil; value != 0 {
			in.Parameters = map[string]string{"Days": fmt.Sprint(value)}
		}
	},
	"template": func(in *awssim.Instance, value int) {
		if in.Resources = nil; value != 0 {
			in.Resources = awssim.DefaultResources()
			in.Resources[1].Properties = fmt.Sprintf(`{"DelaySeconds":%d}`, value)
		}
	},
}

// race is a workspace whose first audit has found one such change in a stack of the set web.
type race struct {
	*clitest.World
	web    *awssim.StackSet
	stack  *awssim.Instance
	change func(*awssim.Instance, int)
	id     string
}

func eachRace(t *testing.T, steps func(r race)) {
	t.Helper()
	t.Parallel()
	for kind, change := range readAfterTheCheck {
		t.Run(kind, func(t *testing.T) {
			org := organization()
			web := org.Deploy(awssim.StackSet{Name: "web", Parameters: map[string]string{"Days": "30"}})
			change(web.Instance(first, east), 1)
			play(t, org, func(w *clitest.World) {
				r := race{w, web, web.Instance(first, east), change, w.Run(withRole).Report.Findings[0].ID}
				w.Dir = w.Path("audits")
				r.do("init", withRole).Exits(0)
				r.do("run").Exits(3)
				steps(r)
			})
		})
	}
}

func (r race) do(args ...string) *clitest.Result { return r.Command(r.T.Context(), args...) }

// start runs a command in the background. The function that it returns waits for the end.
func (r race) start(args ...string) func() *clitest.Result {
	done := make(chan *clitest.Result, 1)
	go func() { done <- r.do(args...) }()
	return func() *clitest.Result { return <-done }
}

// set gives the change another value, some minutes after the last step and before the next.
func (r race) set(value int) {
	time.Sleep(5 * time.Minute)
	r.Sim.Update(func(*awssim.Org) { r.change(r.stack, value) })
	time.Sleep(time.Minute)
}

// slowDown makes the check of another stack, and so each audit of the whole set, take 25 minutes.
func (r race) slowDown() {
	r.Sim.Update(func(*awssim.Org) { r.web.Instance(third, east).CheckTime = 25 * time.Minute })
}

func (r race) wantOpen() {
	r.T.Helper()
	says(r.World, r.do("list", "--state=open").Stdout, r.id[:10])
}

func TestWhatIsReadAfterALongDetectionOutranksARecheckDuringIt(t *testing.T) {
	eachRace(t, func(r race) {
		r.slowDown()
		audit := r.start("run")
		r.set(0)
		r.do("recheck").Exits(0)
		r.set(2)
		audit().Exits(3)
		r.wantOpen()
	})
}

func TestAValueThatWasAcceptedDuringALongDetectionDoesNotCoverTheNext(t *testing.T) {
	eachRace(t, func(r race) {
		r.slowDown()
		audit := r.start("run")
		r.set(2)
		r.do("recheck").Exits(3)
		r.do("decide", r.id, "--accept", "--owner=ops", "--reason=known", "--expires=2000-12-31").Exits(0)
		r.set(3)
		audit().Exits(3)
		r.wantOpen()
	})
}

func TestAnEarlierReadingDoesNotEndWhatALaterOneFound(t *testing.T) {
	eachRace(t, func(r race) {
		r.slowDown()
		bySet := r.start("run")
		r.set(0)
		direct := r.start("run", "--direct") // it reads the stack at once, but is judged last
		r.set(2)
		bySet().Exits(3)
		direct().Exits(3)
		r.wantOpen()
	})
}

func TestALaterRecheckOutranksWhatASlowAuditRead(t *testing.T) {
	eachRace(t, func(r race) {
		r.slowDown()
		audit := r.start("run", "--direct")
		r.set(0)
		r.do("recheck").Exits(0)
		audit().Exits(0)
	})
}

func TestAResumedRunReportsWhatItReadsThoughItsSecondTryFails(t *testing.T) {
	eachRace(t, func(r race) {
		ctx, stop := context.WithTimeout(r.T.Context(), 20*time.Second)
		defer stop()
		r.Command(ctx, "run").Exits(130)
		r.set(0)
		r.do("recheck").Exits(0)
		r.set(2)
		r.Sim.Update(func(*awssim.Org) { r.stack.Failures = []awssim.Failure{{}} })
		r.do("run", "--resume").Exits(4)
		r.wantOpen()
	})
}

// When a stack's check fails, AWS keeps the time of an older check, which says nothing of when the template was read.
func TestATemplateThatChangesAgainIsReportedThoughItsStacksCheckFails(t *testing.T) {
	org := organization()
	web := org.Deploy(awssim.StackSet{Name: "web", Resources: queueWith("{}")}).Instance(first, east)
	play(t, org, func(w *clitest.World) {
		next := chain(w, withRole)
		next(0)
		aDayLater(w, func() { web.Resources = queueWith(`{"DelaySeconds":1}`) })
		was := soleFinding(w, next(3, "--direct"), report.KindTemplateDiverged)
		aDayLater(w, func() { web.Resources, web.Failures = queueWith(`{"DelaySeconds":2}`), []awssim.Failure{{}} })
		now := soleFinding(w, next(4, acceptID(w, was.ID)), report.KindTemplateDiverged)
		equal(w, "state", now.State, report.StateOpen)
		equal(w, "checked later", now.CheckedAt.After(was.CheckedAt), true)
	})
}
