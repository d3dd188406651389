package survival

import (
	"errors"
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/clitest"
	"github.com/driftaudit/driftaudit/report"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(800) // the heap is tiny, and the SDK allocates much
	// These are defaults: Run parses the command line over them.
	for name, setting := range map[string]string{"rapid.seed": "200", "rapid.checks": "40", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, setting); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func TestProperty(t *testing.T) {
	t.Parallel()
	cases, complete := 0, 0
	rapid.Check(t, func(rt *rapid.T) {
		s := drawScenario(rt)
		resumed, err := s.holds(t)
		if err != nil {
			rt.Fatalf("%v\n%s", err, s)
		}
		if cases++; resumed.Summary.Gaps.Blocking == 0 {
			complete++
		}
	})
	if t.Logf("%d of %d cases ended with no blocking gap", complete, cases); cases >= 40 && complete < cases/4 {
		t.Error("too few cases were held against the whole truth")
	}
}

// holds plays the scenario with and without its faults and kills, and compares the two.
func (s scenario) holds(t *testing.T) (*report.Report, error) {
	calm := s
	calm.faults, calm.kills, calm.rendered = nil, nil, false
	unbroken, err := calm.play(t)
	if err != nil {
		return nil, fmt.Errorf("the unbroken run: %w", err)
	}
	resumed, err := s.play(t)
	if err != nil {
		return nil, err
	}
	if diff := cmp.Diff(outcome(unbroken), outcome(resumed)); diff != "" {
		return nil, fmt.Errorf("-unbroken +resumed:\n%s\n%s", diff, describeGaps(resumed))
	}
	return resumed, nil
}

// play takes a run through its kills and faults, then ends the faults and
// finishes it. Every report on the way is held against the truth.
func (s scenario) play(t *testing.T) (last *report.Report, err error) {
	org := s.org()
	org.Faults = s.faults
	clitest.Play(t, org, func(w *clitest.World) {
		w.Caller = s.caller()
		r, truth := newRun(w, s.habits), viewpoint{w.Sim, org, w.Caller, s.role}
		for _, k := range s.kills {
			r.killed(k)
			time.Sleep(time.Duration(k.call%3) * 20 * time.Second)
		}
		sessions, story := len(s.kills), ""
		session := func() error {
			sessions++
			if last, err = r.session(w.T.Context()); err != nil {
				return err
			}
			story += fmt.Sprintf("\nsession %d left:\n%s", sessions, describeGaps(last))
			return truth.check(last)
		}
		// Under faults, a session may end in an error and give no report.
		if err = session(); err != nil && (last != nil || len(s.faults) == 0) {
			return
		}
		if len(s.faults) > 0 {
			w.Sim.Update(func(org *awssim.Org) { org.Faults = nil })
			err = session()
		}
		// A check that fails twice, or someone else's detection, needs up to three more.
		for n := 0; n < 3 && err == nil && last.Summary.Gaps.Blocking > 0 && slices.ContainsFunc(org.Sets, passingTrouble); n++ {
			err = session()
		}
		if twice := checkDetections(org, w.Sim.Stats(), sessions); twice != nil {
			err = errors.Join(err, fmt.Errorf("%w%s", twice, story))
		}
	})
	return last, err
}

func rivalled(set *awssim.StackSet) bool { return len(set.Operations) > 0 }

func passingTrouble(set *awssim.StackSet) bool {
	return rivalled(set) || slices.ContainsFunc(set.Instances, func(in *awssim.Instance) bool { return in.Failures != nil && in.Failures[0].Times > 0 })
}

// checkDetections allows a set one detection, or one a session if its checks
// fail or someone else's operation may replace its results.
func checkDetections(org *awssim.Org, stats awssim.Stats, sessions int) error {
	for _, set := range org.Sets {
		allowed := 1
		if rivalled(set) || slices.ContainsFunc(set.Instances, func(in *awssim.Instance) bool {
			return in.Failures != nil && in.Failures[0].Nested == "" || in.Unreadable != nil || in.NoStack || in.RollUp != ""
		}) {
			allowed = sessions
		}
		if n := stats.Detections[set.Name]; n > allowed {
			return fmt.Errorf("%s was detected %d times in %d sessions", set.Name, n, sessions)
		}
	}
	return nil
}
