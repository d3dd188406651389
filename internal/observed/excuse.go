package observed

// Excuse tells why a search that failed is a limit of the audit, and not a
// failure that may be hiding StackSets which it was asked about.
type Excuse int

// The excuses.
const (
	NoExcuse         Excuse = iota
	OutOfSight              // the management account, to a delegated admin
	OutOfScope              // an account that the filters leave out
	RegionOutOfUse          // an SCP denies it, and the user did not name it
	RegionNotEnabled        // in a member account whose Regions had to be assumed
)

// EntryExcuse applies to an account that could not be entered.
func (s *State) EntryExcuse(e *Entry, filter *Filter) Excuse {
	if e.Failure.Denied() && s.Identity.Delegated && e.Account == s.Identity.Management && len(s.Run.Scope.AdminAccounts) == 0 {
		return OutOfSight
	}
	return s.accountExcuse(e.Account, filter)
}

// SearchExcuse applies to a listing that failed in an account that was entered.
func (s *State) SearchExcuse(search *Search, filter *Filter) Excuse {
	switch entry, f := s.Entries[search.Account], search.Failure; {
	case f.DeniedBySCP() && len(s.Run.Scope.AdminRegions) == 0:
		return RegionOutOfUse
	case f.RegionDisabled() && entry.RegionsFailure != nil && entry.RoleARN != "":
		return RegionNotEnabled
	}
	return s.accountExcuse(search.Account, filter)
}

// accountExcuse never covers an account that the user named, or one that is
// expected to deploy to others.
func (s *State) accountExcuse(account string, filter *Filter) Excuse {
	if filter.Account(account) || len(s.Run.Scope.AdminAccounts) > 0 || account == s.Identity.Account || account == s.Identity.Management {
		return NoExcuse
	}
	return OutOfScope
}
