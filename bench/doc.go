// Package bench measures the audit against the simulator, beside two baselines
// and the floor that AWS's quotas set. Run it with make bench. Its benchmarks
// are written as tests, behind the build tag bench, since only a test can run
// in virtual time.
package bench
