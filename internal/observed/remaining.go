package observed

// Leftovers are what a resumed run has left to do.
type Leftovers struct {
	Sets map[string]Remaining // by id
	// Reads has those of the audit's own checks that left a blocking gap.
	Reads map[*Read]bool
}

// Remaining is what a resumed run has left to do on a set.
type Remaining int

// What can remain.
const (
	Continue    Remaining = iota // from wherever the work stopped
	ListAgain                    // AWS's lists may only have been behind; if not, DetectAgain
	DetectAgain                  // since checks failed, or their results were replaced
	NothingLeft
)
