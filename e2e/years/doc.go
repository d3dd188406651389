// Package years holds a property test that plays years rather than audits. An
// organization changes, audits are run, cut short and resumed, and people answer
// what they are shown. An oracle that shares no code with the judge holds that:
//
//   - exit 0, and ACCEPTED, leave no true difference in scope without an excuse;
//   - FIXED means that the difference is gone;
//   - neither the audit role nor the order of the answers turns a failure into a pass.
//
// The oracle is the most that the product may pass. The product may be stricter.
//
//	go test ./e2e/years -seed 7 -cases 1 -story -v   # tell one case
//	go test ./e2e/years -cases 200 -tally -v         # count faults by kind
//	make years YEARSTIME=10m                         # search on fresh seeds
package years
