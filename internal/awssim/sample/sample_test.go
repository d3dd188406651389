package sample_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftaudit/driftaudit/internal/awssim"
	"github.com/driftaudit/driftaudit/internal/awssim/sample"
)

func TestOrganizationHoldsEachTrouble(t *testing.T) {
	sim := awssim.New(sample.Organization())
	got := map[string]int{"missing": len(sim.Missing())}
	for _, in := range sim.Truth() {
		got[in.Status(true)]++
		for trouble, has := range map[string]bool{
			"suspended": in.Suspended, "outdated": in.Outdated, "diverged": in.Diverged, "orphaned": in.Orphaned,
			"second try": in.FailuresLeft > 0, "nested drift only": in.DriftedWithNested && !in.Drifted,
		} {
			if has {
				got[trouble]++
			}
		}
	}
	want := map[string]int{
		"IN_SYNC": 215, "DRIFTED": 45, "NOT_CHECKED": 7,
		"suspended": 6, "outdated": 1, "diverged": 1, "orphaned": 1, "missing": 1, "second try": 1, "nested drift only": 1,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
