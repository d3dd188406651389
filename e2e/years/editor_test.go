package years

import (
	"cmp"
	"slices"

	"github.com/driftaudit/driftaudit/internal/awssim"
)

// editor makes the changes of one moment.
type editor struct {
	estate
	dice
	edited []slot // no change undoes another of the same moment
}

// slot is one property of one stack.
type slot struct {
	*stack
	n int
}

func anywhere(slot) bool { return true }

func (s slot) drifted() bool { return s.drift[s.n] != "" }

func (s slot) String() string {
	return difference{s.place, properties[s.n].resource, properties[s.n].path, cmp.Or(s.drift[s.n], "as in the template")}.String()
}

// choose picks one of the slots that fit, if any does.
func (e *editor) choose(fits func(slot) bool) (slot, bool) {
	var all []slot
	for i := range e.stacks {
		for n, p := range properties {
			if s := (slot{&e.stacks[i], n}); p.fits(setNamed(s.set).template) && fits(s) {
				all = append(all, s)
			}
		}
	}
	if len(all) == 0 {
		return slot{}, false
	}
	return pick(e.dice, all...), true
}

func (e *editor) edit(fits func(slot) bool, alter func(slot)) string {
	s, ok := e.choose(func(s slot) bool { return !slices.Contains(e.edited, s) && fits(s) })
	if !ok {
		return ""
	}
	alter(s)
	e.edited = append(e.edited, s)
	return s.String()
}

func (e *editor) newValue(s slot) {
	s.drift[s.n] = pick(e.dice, where(properties[s.n].values, func(v value) bool { return v.text != s.drift[s.n] })...).text
}

func (e *editor) addDrift(fits func(slot) bool) string {
	return e.edit(func(s slot) bool { return !s.drifted() && fits(s) }, e.newValue)
}

func (e *editor) changeValue() string {
	return e.edit(func(s slot) bool { return s.drifted() && len(properties[s.n].values) > 1 }, e.newValue)
}

func (e *editor) spread() string {
	from, ok := e.choose(slot.drifted)
	return e.edit(func(s slot) bool { return ok && s.set == from.set && s.n == from.n && !s.drifted() },
		func(s slot) { s.drift[s.n] = from.drift[s.n] })
}

func (e *editor) move() string {
	return e.edit(func(s slot) bool { return s.drifted() && properties[s.n].isList() }, func(s slot) {
		s.index = 1 - s.index
		if e.chance(50) {
			e.newValue(s)
		}
	})
}

func (e *editor) fix() string {
	return e.edit(slot.drifted, func(s slot) { s.fixed[s.n], s.drift[s.n] = s.drift[s.n], "" })
}

func (e *editor) bringBack() string {
	return e.edit(func(s slot) bool { return !s.drifted() && s.fixed[s.n] != "" }, func(s slot) { s.drift[s.n] = s.fixed[s.n] })
}

func (e *editor) addAccount() string {
	if len(e.accounts) == 4 {
		return ""
	}
	id := awssim.AccountID(len(e.accounts) + 1)
	e.accounts = append(e.accounts, account{id: id, ou: pick(e.dice, prodOU, testOU)})
	e.deploy()
	return e.addDrift(func(s slot) bool { return s.account == id })
}

func (e *editor) addSet() string {
	unused := where(stackSets, func(s stackSet) bool {
		return !slices.ContainsFunc(e.sets, func(has stackSet) bool { return has.name == s.name })
	})
	if len(unused) == 0 {
		return ""
	}
	set := pick(e.dice, unused...)
	e.sets = append(e.sets, set)
	e.deploy()
	return e.addDrift(func(s slot) bool { return s.set == set.name })
}

// removeStack leaves every set an instance. The next deployment puts it back.
func (e *editor) removeStack() string {
	s, ok := e.choose(func(s slot) bool { return s.drifted() && s.account != teamAdmin })
	if !ok {
		return ""
	}
	gone := s.place
	e.stacks = slices.DeleteFunc(e.stacks, func(s stack) bool { return s.place == gone })
	return gone.String()
}

func (e *editor) suspend() string {
	if slices.ContainsFunc(e.accounts, func(a account) bool { return a.suspended }) {
		return ""
	}
	a := &e.accounts[e.IntN(len(e.accounts))]
	a.suspended = true
	return a.id
}

func (e *editor) reinstate() string {
	n := slices.IndexFunc(e.accounts, func(a account) bool { return a.suspended })
	if n < 0 {
		return ""
	}
	id := e.accounts[n].id
	e.accounts[n].suspended = false
	for i := range e.stacks {
		if e.stacks[i].account == id {
			e.stacks[i].markedSkipped = true
		}
	}
	return e.addDrift(func(s slot) bool { return s.account == id })
}

// obstruct puts an obstacle before a resource, which then drifts.
func (e *editor) obstruct(fits func(slot) bool, hide func(s *stack, logicalID string)) string {
	return e.edit(func(s slot) bool {
		return s.obstacle == obstacle{} && !s.drifted() && !(difference{resource: properties[s.n].resource}).needsRole() && fits(s)
	}, func(s slot) {
		hide(s.stack, properties[s.n].resource)
		e.newValue(s)
	})
}

func (e *editor) spreadFailure() string {
	from, ok := e.choose(func(s slot) bool { return s.failing })
	return e.obstruct(func(s slot) bool { return ok && s.set == from.set }, func(s *stack, _ string) { s.failing = true })
}

func (e *editor) denySearch() string {
	set := pick(e.dice, e.sets...)
	what, denied := set.search().String(), []string{set.home}
	if set.admin != management && e.chance(50) {
		what, denied = set.admin+" everywhere", regions
	}
	for _, region := range denied {
		e.denied = append(e.denied, place{account: set.admin, region: region})
	}
	return what + "; " + e.addDrift(func(s slot) bool { return s.set == set.name })
}

func (e *editor) removeRole() string {
	a := &e.accounts[e.IntN(len(e.accounts))]
	a.noRole = true
	return a.id
}

func (e *editor) liftObstacles() (what string) {
	const lifted = "checks, rows, roles and searches work"
	if len(e.denied) > 0 {
		e.denied, what = nil, lifted
	}
	for i, s := range e.stacks {
		if s.obstacle != (obstacle{}) {
			e.stacks[i].obstacle, what = obstacle{}, lifted
		}
	}
	for i, a := range e.accounts {
		if a.noRole {
			e.accounts[i].noRole, what = false, lifted
		}
	}
	return what
}
