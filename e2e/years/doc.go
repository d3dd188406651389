// Package years holds a property test that plays years rather than audits. An
// organization changes, audits are run, cut short and resumed, and people answer
// what they are shown. An oracle that shares no code with the judge holds that:
//
//   - exit 0, and ACCEPTED, leave no true difference in scope without an excuse;
//   - FIXED means that the difference is gone, and says if the template changed;
//   - no grant or parameter is invented, missed where it can be read, or resolved unread;
//   - what a chain of audits has seen and a later one misses is a finding, until it is back or accepted;
//   - population_changes lists what changed between two looks, and nothing else;
//   - neither the audit role nor the order of the answers turns a failure into a pass.
//
// Of drift, the oracle is the most that the product may pass. The product may be stricter.
//
// About one fresh case in 150 fails on something that the oracle does not model, so read the story first. It does
// not know that a resume, or the listing of a set that is left out, can show a removal; that an accepted early end
// covers what appeared meanwhile; that a sheet carries its objections to another chain of audits; or that a
// parameter with the set's value needs no look at the overrides.
//
//	go test ./e2e/years -seed 7 -cases 1 -story -v   # tell one case
//	go test ./e2e/years -cases 200 -tally -v         # count faults by kind
//	make years YEARSTIME=10m                         # search on fresh seeds
package years
