package report

// unseenGaps gives the gaps that leave a place in doubt: those that block or are accepted, also if they are carried on.
func unseenGaps(r *Report) (unseen []*Gap) {
	for _, gaps := range [][]Gap{r.Gaps, r.UnverifiedGaps} {
		for i := range gaps {
			if g := &gaps[i]; g.Blocking || accepts(g.Decision) {
				unseen = append(unseen, g)
			}
		}
	}
	return unseen
}

func unverifiedOverdue(r *Report) (n int) {
	for i := range r.Unverified {
		if r.Unverified[i].Overdue {
			n++
		}
	}
	return n
}
