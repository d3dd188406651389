package observe

import "sync/atomic"

// Progress counts the work, for a display to poll. The totals grow as work is found.
type Progress struct {
	Searches, SearchesDone atomic.Int64
	Sets, SetsDone         atomic.Int64
	Reads, ReadsDone       atomic.Int64
	// Detecting counts the sets under detection now, and Waiting those that are being deployed.
	Detecting, Waiting atomic.Int64
}
