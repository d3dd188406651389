package years

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftaudit/driftaudit/report"
)

const defaultCases = 25

var (
	firstSeed = flag.Uint64("seed", 1, "the first case's seed; 0 draws a fresh one")
	cases     = flag.Int("cases", 0, "how many cases to play, on consecutive seeds (default: each test's own number)")
	playFor   = flag.Duration("for", 0, "play each test for this long, and ignore -cases")
	tally     = flag.Bool("tally", false, "play on after a violation, and count them by kind")
	tellStory = flag.Bool("story", false, "tell each case's story, even if it holds")
)

// situations must each arise on the default seeds. Otherwise the test could pass without exercising the
// code that might be wrong.
var situations = []string{
	driftAppears, driftChanges, driftSpreads, driftMoves, driftFixed, driftReturns,
	accountAppears, setAppears, accountReinstated, checkFails, rowMissing, searchDenied, roleMissing,
	mistypedFilter, wrongBaseline, timedOut, interrupted, resumedSoon, resumedLate,
	answeredInSheet, answeredInYAML, answeredInList, givenAgain, answersDisagree,
	passed, string(harmless), string(belowFailOn), string(knownToBaseline), string(accepted), string(gapAccepted),
	string(skipped), string(impossible), flagOmitted, carriedCounts, hiddenReopens, pinnedInYAML,
	calledFixed, comparedAccess, comparedOrder,
	roleAges, templateChanges, stackDeleted, stackRetained, stackImported, stackAppears, stackRemade,
	instanceReturns, setDeleted, setRemade, accountDeparts, accountReturns, accountMoves,
	grantFound, parameterFound, documentReopens, findingCarried, oldRoleBlocks, fixedByTemplate,
	removalOf + string(report.SubjectStackSet), removalOf + string(report.SubjectInstance),
	removalOf + string(report.SubjectStack),
	removalGoesOn, removalCarried, removalSettled, removalWithAccount, seenBeforeBaseline,
	string(report.Added), string(report.Removed), string(report.TemplateChanged),
}

func TestYears(t *testing.T) {
	s := explore(t, defaultCases, situations, (*years).playQuarters)
	if s.isDefault && s.counts[passed] < s.counts[judged]/5 {
		t.Error("too few commands passed for the oracle to prove anything")
	}
}

// explore plays a case on each seed. On the default seeds, each of the situations must arise.
func explore(t *testing.T, defaultCases int, situations []string, act func(*years)) *search {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // the heap is tiny, and the SDK allocates much
	// cobra keeps every command's flags in a global map, so the heap grows during a long search.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(6 << 30))
	s := &search{
		first: *firstSeed, cases: cmp.Or(*cases, defaultCases), began: time.Now(),
		test: t.Name(), counts: map[string]int{}, seeds: map[string][]uint64{},
	}
	if s.first == 0 {
		s.first = rand.Uint64N(1e12)
	}
	var players sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		players.Go(func() {
			for seed, ok := s.next(); ok && !t.Failed(); seed, ok = s.next() {
				t.Run(fmt.Sprint(seed), func(t *testing.T) { s.record(t, seed, play(t, seed, act)) })
			}
		})
	}
	players.Wait()

	t.Logf("%d cases from seed %d:\n%s", s.played, s.first, s.table())
	for _, kind := range slices.Sorted(maps.Keys(s.seeds)) {
		t.Errorf("%d cases, first seed %d: %s", len(s.seeds[kind]), slices.Min(s.seeds[kind]), kind)
	}
	s.isDefault = s.first == 1 && s.played >= defaultCases
	for _, situation := range situations {
		if s.isDefault && s.counts[situation] == 0 {
			t.Errorf("this never arose: %s", situation)
		}
	}
	return s
}

// search hands out seeds, and adds up the results of their cases.
type search struct {
	test      string
	first     uint64
	cases     int
	began     time.Time
	isDefault bool // all the default seeds were played

	mu             sync.Mutex
	issued, played int
	counts         map[string]int      // by situation
	seeds          map[string][]uint64 // by kind of violation
}

func (s *search) next() (seed uint64, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seed = s.first + uint64(s.issued)
	s.issued++
	if *playFor > 0 {
		return seed, time.Since(s.began) < *playFor
	}
	return seed, s.issued <= s.cases
}

func (s *search) record(t *testing.T, seed uint64, c *caseLog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.played++
	for situation, n := range c.counts {
		s.counts[situation] += n
	}
	for kind := range c.violations {
		s.seeds[kind] = append(s.seeds[kind], seed)
	}
	story := strings.Join(c.lines, "\n")
	if len(c.violations) > 0 && !*tally {
		t.Errorf("\n%s\n\nTo replay: go test ./e2e/years -run %s -seed %d -cases 1", story, s.test, seed)
	} else if *tellStory {
		t.Log("\n" + story)
	}
}

func (s *search) table() string {
	var b strings.Builder
	for _, situation := range slices.Sorted(maps.Keys(s.counts)) {
		fmt.Fprintf(&b, "%6d  %s\n", s.counts[situation], situation)
	}
	return b.String()
}
