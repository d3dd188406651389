package report

import "cmp"

// lookup finds the account or the StackSet that a row names.
type lookup struct {
	accounts map[string]*Account
	sets     map[string]*StackSet
	// uncompared counts, by set, the resources not checked in the instances that were read.
	uncompared map[string]int
	noAccount  Account
	noSet      StackSet
}

func newLookup(r *Report) *lookup {
	x := &lookup{accounts: map[string]*Account{}, sets: map[string]*StackSet{}, uncompared: map[string]int{}}
	for i := range r.Accounts {
		x.accounts[r.Accounts[i].ID] = &r.Accounts[i]
	}
	for i := range r.StackSets {
		x.sets[r.StackSets[i].ID] = &r.StackSets[i]
	}
	for i := range r.Instances {
		x.uncompared[r.Instances[i].StackSetID] += r.Instances[i].Resources.NotChecked
	}
	return x
}

// account and set return a blank record for an id that the report does not list.
func (x *lookup) account(id string) *Account { return cmp.Or(x.accounts[id], &x.noAccount) }
func (x *lookup) set(id string) *StackSet    { return cmp.Or(x.sets[id], &x.noSet) }

// accountLabel is an account's id, and its name if that is known.
func (x *lookup) accountLabel(id string) string {
	if name := x.account(id).Name; name != "" {
		return id + " (" + name + ")"
	}
	return id
}
