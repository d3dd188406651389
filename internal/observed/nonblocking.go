package observed

// NonBlockingReason tells why a search that failed is a limit of the audit, and not a
// failure that may be hiding StackSets which it was asked about.
type NonBlockingReason int

// The reasons.
const (
	Blocking         NonBlockingReason = iota
	NotVisible                         // the management account, to a delegated admin
	OutOfScope                         // an account that the filters leave out
	RegionOutOfUse                     // an SCP denies it, and the user did not name it
	RegionNotEnabled                   // in a member account whose Regions had to be assumed
)

// EntryReason applies to an account that could not be entered.
func (s *State) EntryReason(e *Entry, filter *Filter) NonBlockingReason {
	if e.Failure.Denied() && s.Identity.Delegated && e.Account == s.Identity.Management && len(s.Run.Scope.AdminAccounts) == 0 {
		return NotVisible
	}
	return s.accountReason(e.Account, filter)
}

// SearchReason applies to a listing that failed in an account that was entered.
func (s *State) SearchReason(search *Search, filter *Filter) NonBlockingReason {
	switch entry, f := s.Entries[search.Account], search.Failure; {
	case f.DeniedBySCP() && len(s.Run.Scope.AdminRegions) == 0:
		return RegionOutOfUse
	case f.RegionDisabled() && entry.RegionsFailure != nil && entry.RoleARN != "":
		return RegionNotEnabled
	}
	return s.accountReason(search.Account, filter)
}

// accountReason never covers an account that the user named, or one that is
// expected to deploy to others.
func (s *State) accountReason(account string, filter *Filter) NonBlockingReason {
	if filter.Account(account) || len(s.Run.Scope.AdminAccounts) > 0 || account == s.Identity.Account || account == s.Identity.Management {
		return Blocking
	}
	return OutOfScope
}
