package observed

import (
	"regexp"
	"strings"
)

// Failure is a call to AWS that did not succeed, with its message redacted.
type Failure struct {
	Action  string `json:"action"` // as IAM names it, such as cloudformation:ListStackSets
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
}

func (f *Failure) Error() string {
	parts := make([]string, 0, 3)
	for _, p := range []string{f.Action, f.Code, f.Message} {
		if p != "" {
			parts = append(parts, p)
		}
	}
	return strings.Join(parts, ": ")
}

// Denied reports whether a policy refused the call.
func (f *Failure) Denied() bool {
	if f == nil {
		return false
	}
	return strings.HasPrefix(f.Code, "AccessDenied") || f.Code == "UnauthorizedOperation" || f.Code == "AuthorizationError"
}

// DeniedBySCP reports whether a service control policy may have refused the
// call: the message names one, or an explicit deny and no other kind of policy.
func (f *Failure) DeniedBySCP() bool {
	return f.Denied() && (strings.Contains(f.Message, "service control policy") ||
		strings.Contains(f.Message, "explicit deny") && !strings.Contains(f.Message, "explicit deny in"))
}

// NotAllowed reports whether a call was refused only because the role lacks the action, and not by an explicit deny.
func (f *Failure) NotAllowed() bool {
	return f.Denied() && f.Action != AssumeRole && !strings.Contains(f.Message, "explicit deny") && !f.DeniedBySCP()
}

// NotFound reports whether the error means that a resource does not exist.
func (f *Failure) NotFound() bool {
	return f != nil && notFoundCode.MatchString(f.Code)
}

var notFoundCode = regexp.MustCompile(`^NoSuch|NotFound|NonExistent|DoesNotExist`)

// VariableParts matches the parts of a reason that differ from instance to instance, such as ARNs.
var VariableParts = regexp.MustCompile(`arn:\S+|\S*\d\S*`)

// AssumeRole is the IAM action by which the audit gets access to another account.
const AssumeRole = "sts:AssumeRole"

// NoStackSetsHere reports whether the call failed because the Region does not offer StackSets.
func (f *Failure) NoStackSetsHere() bool {
	return f != nil && f.Code == "ValidationError" && strings.Contains(f.Message, "StackSets is not supported")
}

// RegionDisabled reports whether the Region did not recognize the credentials, as happens when it is not enabled.
func (f *Failure) RegionDisabled() bool {
	return f != nil && (f.Code == "InvalidClientTokenId" || f.Code == "UnrecognizedClientException")
}

// NotDelegated reports whether CloudFormation refused the DELEGATED_ADMIN mode.
func (f *Failure) NotDelegated() bool {
	return f != nil && f.Code == "ValidationError" && strings.Contains(f.Message, "not a delegated administrator")
}
