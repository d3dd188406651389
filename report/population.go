package report

// PopulationChange is what was added or removed since the baseline, or whose
// template changed. Instances are grouped by set, and plain stacks by name.
type PopulationChange struct {
	Subject PopulationSubject `json:"subject"`
	Change  PopulationEvent   `json:"change"`
	// StackSet, OwningAccount and AdminRegion name a set, or the set of instances.
	StackSet      string `json:"stack_set"`
	OwningAccount string `json:"owning_account"`
	AdminRegion   string `json:"admin_region"`
	// StackName has the stacks' own account id and Region masked.
	StackName string `json:"stack_name"`
	Count     int    `json:"count"`
	// Locations has an account and a Region, with a space between, for each instance or stack.
	Locations []string `json:"locations"`
	Accounts  []string `json:"accounts"`
	Regions   []string `json:"regions"`
	Detail    string   `json:"detail"`
}

// PopulationSubject is the sort of thing that changed. Later versions may add values.
type PopulationSubject string

// The subjects.
const (
	SubjectAccount  PopulationSubject = "ACCOUNT"
	SubjectStackSet PopulationSubject = "STACK_SET"
	SubjectInstance PopulationSubject = "INSTANCE"
	SubjectStack    PopulationSubject = "STACK"
)

// PopulationEvent is what happened to it. Later versions may add values.
type PopulationEvent string

// The events.
const (
	Added           PopulationEvent = "ADDED"
	Removed         PopulationEvent = "REMOVED"
	TemplateChanged PopulationEvent = "TEMPLATE_CHANGED"
)
