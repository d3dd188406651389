package truth_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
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

// race is a workspace in which audits overlap.
type race struct {
	*clitest.World
	web *awssim.StackSet
	// change is one of readAfterTheCheck. The first audit found it in stack, as the finding id.
	change func(*awssim.Instance, int)
	stack  *awssim.Instance
	id     string
}

// begin creates the workspace, and makes its first audit.
func (r race) begin(exit int) race {
	r.Dir = r.Path("audits")
	r.do("init", withRole).Exits(0)
	r.do("run").Exits(exit)
	return r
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
				r := race{World: w, web: web, change: change, stack: web.Instance(first, east)}.begin(3)
				r.id = r.openIDs()[0]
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

// later changes the organization some minutes after the last step, and before the next.
func (r race) later(change func()) {
	time.Sleep(3 * time.Minute)
	r.Sim.Update(func(*awssim.Org) { change() })
	time.Sleep(time.Minute)
}

func (r race) set(value int) { r.later(func() { r.change(r.stack, value) }) }

func (r race) accept() {
	r.do("decide", r.id, "--accept", "--owner=ops", "--reason=known", "--expires=2000-12-31").Exits(0)
}

// slowDown makes the check of another stack, and so each audit of the whole set, take 25 minutes.
func (r race) slowDown() {
	r.Sim.Update(func(*awssim.Org) { r.web.Instance(third, east).CheckTime = 25 * time.Minute })
}

// openIDs returns the ids of the open findings, in their short form.
func (r race) openIDs() []string {
	list := r.do("list", "--state=open").Exits(0)
	return regexp.MustCompile(`(?m)^F-\w+`).FindAllString(list.Stdout, -1)
}

func (r race) wantOpen() {
	r.T.Helper()
	same(r.World, "open findings", r.openIDs(), r.id)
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
		r.accept()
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

func TestAValueThatChangesWhileTwoAuditsReadItsStackIsOpen(t *testing.T) {
	eachRace(t, func(r race) {
		r.accept()
		var slowed atomic.Bool
		waiting := make(chan struct{})
		r.Sim.Update(func(org *awssim.Org) {
			org.CheckTime = time.Second
			org.Hook = func(c awssim.Call) { // the first audit has read the old value by the time of this call
				if strings.HasPrefix(c.Action, "sqs:") && c.Account == first && slowed.CompareAndSwap(false, true) {
					close(waiting)
					time.Sleep(20 * time.Second)
				}
			}
		})
		older := r.start("run", "--direct")
		<-waiting
		r.Sim.Update(func(*awssim.Org) { r.change(r.stack, 2) })
		r.slowDown()
		newer := r.start("run", "--direct")
		older().Exits(0)
		newer().Exits(3)
		r.wantOpen()
	})
}

func TestAnEarlierCheckDoesNotCloseALaterGapWhateverAWSsClockSays(t *testing.T) {
	org, web := withWeb()
	org.ClockSkew = 10 * time.Minute
	play(t, org, func(w *clitest.World) {
		r := race{World: w, web: web}.begin(0)
		r.slowDown()
		audit := r.start("run", "--direct")
		r.later(func() { org.Denials = []awssim.Denial{{Action: "iam:*", Account: first}} })
		r.do("run", "--direct", "--accounts="+first).Exits(4)
		audit().Exits(4)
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
		was := divergedTemplate(w, next(3, "--direct"))
		aDayLater(w, func() { web.Resources, web.Failures = queueWith(`{"DelaySeconds":2}`), []awssim.Failure{{}} })
		now := divergedTemplate(w, next(4, acceptID(w, was.ID)))
		equal(w, "state", now.State, report.StateOpen)
		equal(w, "checked later", now.CheckedAt.After(was.CheckedAt), true)
	})
}
