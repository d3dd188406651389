package observed

import "time"

// Ref names the set and the operation that a record belongs to. In an Intent record, it is written to disk
// before the operation is started.
type Ref struct {
	Set       string `json:"set,omitempty"`
	Operation string `json:"operation,omitempty"`
}

// Where is the account and Region of an instance.
type Where struct {
	Account string `json:"account"`
	Region  string `json:"region"`
}

// Description is a set's definition. The template's text is not kept, since
// it can hold secrets.
type Description struct {
	Set              string            `json:"set"`
	ARN              string            `json:"arn,omitempty"`
	PermissionModel  string            `json:"permission_model,omitempty"`
	ManagedExecution bool              `json:"managed_execution,omitempty"`
	Regions          []string          `json:"regions,omitempty"`
	Tags             map[string]string `json:"tags,omitempty"`
	Resources        []Resource        `json:"resources,omitempty"`
	TemplateDigest   string            `json:"template_digest,omitempty"` // the SHA-256 of its text
	// StackTemplate is what Read.StackTemplate would be for the set's own template.
	StackTemplate string `json:"stack_template,omitempty"`
	// Parameters has only Values and Digests.
	Parameters Parameters `json:"parameters,omitzero"`
	// AutoDeployment is true if AWS deploys the set to each account that joins a target OU.
	AutoDeployment bool `json:"auto_deployment,omitempty"`
	// Macros names what can add to or take from Resources.
	Macros []string `json:"macros,omitempty"`
	// HasNoEcho is true if the set has a NoEcho parameter.
	HasNoEcho bool `json:"has_no_echo,omitempty"`
	// Importers has the logical ids of the resources that use an import, which may hold another stack's NoEcho value.
	Importers []string `json:"importers,omitempty"`
	// TemplateError is why Resources is unknown.
	TemplateError  string              `json:"template_error,omitempty"`
	Targets        map[string][]string `json:"targets,omitempty"` // Regions by OU
	TargetsFailure *Failure            `json:"targets_failure,omitempty"`
}

// ServiceManaged is the permission model of a set that targets OUs.
const ServiceManaged = "SERVICE_MANAGED"

// NestedStackType is the resource type of a nested stack.
const NestedStackType = "AWS::CloudFormation::Stack"

// Resource is a resource of a template or a stack.
type Resource struct {
	LogicalID   string `json:"logical_id"`
	Type        string `json:"type"`
	Conditional bool   `json:"conditional,omitempty"`
}

// Page is part of a listing. Number 0 begins the listing afresh, and only a
// listing that reached its Last page is whole.
type Page[T Instance | Result] struct {
	Ref
	Number int  `json:"page"`
	Last   bool `json:"last,omitempty"`
	// InPart is true if AWS was asked only for the accounts or Regions in scope.
	InPart bool `json:"in_part,omitempty"`
	Rows   []T  `json:"rows,omitempty"`
}

// Instance is a row of ListStackInstances. If its page names no operation, it was listed before the detection ended,
// and shows only that the instance exists.
type Instance struct {
	Where
	StackID        string    `json:"stack_id,omitempty"`
	Status         string    `json:"status,omitempty"`
	DetailedStatus string    `json:"detailed_status,omitempty"`
	Reason         string    `json:"reason,omitempty"`
	DriftStatus    string    `json:"drift_status,omitempty"`
	CheckedAt      time.Time `json:"checked_at,omitzero"`
}

// Result is a row of ListStackSetOperationResults.
type Result struct {
	Where
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
}

// DetectDrift is the action of a detection.
const DetectDrift = "DETECT_DRIFT"

// Operation is the state of an operation, with its times by AWS's clock.
type Operation struct {
	Ref
	Action    string    `json:"action,omitempty"`
	Adopted   bool      `json:"adopted,omitempty"`
	Status    string    `json:"status"`
	Finished  bool      `json:"finished,omitempty"`
	Reason    string    `json:"reason,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	Counts    *Counts   `json:"counts,omitempty"`
}

// Counts are AWS's totals for a detection.
type Counts struct {
	Total      int `json:"total"`
	InSync     int `json:"in_sync"`
	Drifted    int `json:"drifted"`
	Failed     int `json:"failed"`
	InProgress int `json:"in_progress"`
}

// LaterOperations is recorded after a detection's reads, and lists the operations that began after the detection. AWS
// returns only the results of the latest detection, so rows that were read through the admin account are trusted only
// if this record shows no later detection.
type LaterOperations struct {
	Ref
	Later []Operation `json:"later,omitempty"`
}

// SetFailure is what stopped the work on a set.
type SetFailure struct {
	Set     string   `json:"set"`
	Busy    bool     `json:"busy,omitempty"`
	Failure *Failure `json:"failure"`
}
