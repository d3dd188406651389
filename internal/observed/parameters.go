package observed

// Parameters compares the parameters of a stack that has its set's template.
// Hidden (NoEcho) values are neither compared nor kept.
type Parameters struct {
	// Diverged holds the values that neither the set nor an override explains.
	// Each path is a slash and the parameter's name.
	Diverged []Difference `json:"diverged,omitempty"`
	// Unknown names the parameters, other than hidden ones, whose expected value is not known.
	Unknown []string `json:"unknown,omitempty"`
	// Failure tells why the stack's values, or the instance's overrides, are not known.
	Failure *Failure `json:"failure,omitempty"`
}
