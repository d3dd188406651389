package years

import "slices"

const (
	driftAppears      = "drift appears"
	driftChanges      = "drift changes its value"
	driftSpreads      = "drift spreads"
	driftMoves        = "drift moves in its list"
	driftFixed        = "drift is fixed"
	driftReturns      = "drift comes back"
	accountAppears    = "an account appears"
	setAppears        = "a set appears"
	accountReinstated = "an account is reinstated"
	checkFails        = "a check fails"
	rowMissing        = "a row goes missing"
	searchDenied      = "an SCP denies a search"
	roleMissing       = "a role goes missing"
)

// theme is what a case is mostly about. A fault takes several related changes in
// a row, which would be rare if all were equally likely.
type theme string

const (
	values   theme = "values"
	relapses theme = "relapses"
	growth   theme = "growth"
	checks   theme = "failed checks"
	delays   theme = "slow checks"
	rows     theme = "rows"
	access   theme = "access"
)

var themes = []theme{values, relapses, growth, checks, delays, rows, access}

// changes are what can happen to the organization. Each says what it touched, or
// nothing if it cannot happen now. What hides a stack mostly brings drift with
// it, since a pass over nothing would prove nothing.
var changes = []struct {
	name   string
	theme  theme
	weight int
	make   func(*editor) string
}{
	{driftAppears, values, 2, func(e *editor) string { return e.addDrift(anywhere) }},
	{driftChanges, values, 5, (*editor).changeValue},
	{driftSpreads, values, 4, (*editor).spread},
	{driftMoves, values, 4, (*editor).move},
	{driftFixed, relapses, 6, (*editor).fix},
	{driftReturns, relapses, 12, (*editor).bringBack},
	{"an instance is removed", relapses, 1, (*editor).removeStack},
	{accountAppears, growth, 2, (*editor).addAccount},
	{setAppears, growth, 3, (*editor).addSet},
	{"an account is suspended", growth, 2, (*editor).suspend},
	{accountReinstated, growth, 8, (*editor).reinstate},
	{checkFails, checks, 3, func(e *editor) string { return e.obstruct(anywhere, func(s *stack, _ string) { s.failing = true }) }},
	{"a check is slow", delays, 3, func(e *editor) string { return e.obstruct(anywhere, func(s *stack, _ string) { s.slow = true }) }},
	{"a failure spreads in its set", checks, 6, (*editor).spreadFailure},
	{"a resource cannot be read", rows, 1, func(e *editor) string { return e.obstruct(anywhere, func(s *stack, id string) { s.unreadable = id }) }},
	{rowMissing, rows, 2, func(e *editor) string { return e.obstruct(anywhere, func(s *stack, id string) { s.noRow = id }) }},
	{searchDenied, access, 2, (*editor).denySearch},
	{roleMissing, access, 2, (*editor).removeRole},
	{"all obstacles are lifted", access, 5, (*editor).liftObstacles},
}

// change makes one or two changes at one moment.
func (y *years) change() {
	e := &editor{estate: y.now().clone(), dice: y.dice}
	var urn []int
	for n, c := range changes {
		if c.theme == y.theme {
			c.weight *= 12
		}
		urn = append(urn, slices.Repeat([]int{n}, c.weight)...)
	}
	for times := 1 + y.IntN(2); times > 0; {
		c := changes[pick(y.dice, urn...)]
		if what := c.make(e); what != "" {
			y.count(c.name)
			y.say("%s: %s", c.name, what)
			times--
		}
	}
	y.become(e.estate)
}

// speedUp ends all slowness, which would leave little else to be seen.
func (y *years) speedUp() {
	e := y.now().clone()
	for i, s := range e.stacks {
		if s.slow {
			e.stacks[i].slow = false
			y.say("a check is quick again: %s", s.place)
		}
	}
	y.become(e)
}

func (y *years) become(e estate) {
	y.history = append(y.history, e)
	y.Sim.Update(e.simulate)
}
