package template

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/order"
	"github.com/driftaudit/driftaudit/internal/property"
)

// A NoEcho traces the values of NoEcho parameters through one stack's template. When in doubt it assumes
// that such a value is used: both branches of a condition count, and so does any function of the value. It
// is not safe for concurrent use.
type NoEcho struct {
	template *Template
	outside  func(name string) bool
	imported func(export property.Value) bool
	names    map[string]bool
}

// NoEcho returns a tracer for the template. outside reports whether a value from another stack contains a NoEcho value.
// Its argument names either a parameter that the parent fills, or a nested stack's output, written as
// Stack.Outputs.Name. If outside is nil, every output of a nested stack that is given a NoEcho value counts.
// imported reports the same of an export, whose name may be known only in part.
func (t *Template) NoEcho(outside func(name string) bool, imported func(export property.Value) bool) *NoEcho {
	return &NoEcho{t, outside, imported, map[string]bool{}}
}

// Anywhere reports whether the stack has a NoEcho value, of its own or from another stack.
func (n *NoEcho) Anywhere() bool {
	for name := range cmp.Or(n.template.sections["Parameters"], &value{}).members {
		if n.refersTo(name) {
			return true
		}
	}
	return n.usesNoEcho(n.template.sections["Resources"])
}

// Properties lists the paths in a resource that are filled from a NoEcho value. Paths have no list indexes, as in
// /Tags/Value. The empty path means the whole resource, and is used if the resource cannot be traced.
func (n *NoEcho) Properties(logicalID string) []string {
	resource := n.template.sections["Resources"].member(logicalID)
	if resource == nil && n.Anywhere() { // a macro made it, or it is from another version of the template
		return []string{""}
	}
	return order.Distinct(n.paths(resource.member("Properties"), ""))
}

// Parameter reports whether a nested stack is given a NoEcho value for the named parameter.
func (n *NoEcho) Parameter(stack, name string) bool {
	return slices.ContainsFunc(n.Properties(stack), func(path string) bool {
		return strings.HasPrefix("/Parameters/"+name+"/", path+"/")
	})
}

// Output reports whether an output contains a NoEcho value.
func (n *NoEcho) Output(name string) bool {
	return n.usesNoEcho(n.template.sections["Outputs"].member(name).member("Value"))
}

// Named reports whether a resource's name, and so its physical id and ARN, is made from a NoEcho value.
func (n *NoEcho) Named(logicalID string) bool {
	resource := n.template.sections["Resources"].member(logicalID)
	typ := cmp.Or(resource.member("Type"), &value{}).text
	for property, v := range cmp.Or(resource.member("Properties"), &value{}).members {
		if namesResource(typ, property) && n.usesNoEcho(v) {
			return true
		}
	}
	return false
}

// namesResource reports whether a property sets the resource's own name. For example, it is true for Name, and for
// RoleName in an AWS::IAM::Role, but not for MasterUsername.
func namesResource(resourceType, property string) bool {
	stem, isName := strings.CutSuffix(property, "Name")
	if !isName {
		stem, isName = strings.CutSuffix(property, "Identifier")
	}
	return isName && strings.Contains(resourceType, stem)
}

func (n *NoEcho) paths(v *value, path string) (found []string) {
	function, args := splitCall(v)
	switch {
	case v == nil:
	case function == "Fn::If" && len(args) == 3:
		return append(n.paths(args[1], path), n.paths(args[2], path)...)
	case function == "Ref" || strings.HasPrefix(function, "Fn::"):
		if n.usesNoEcho(v) {
			return []string{path}
		}
	default:
		for _, item := range v.items {
			found = append(found, n.paths(item, path)...)
		}
		for name, member := range v.members {
			if !strings.HasPrefix(name, "Fn::") {
				found = append(found, n.paths(member, path+"/"+name)...)
			} else if n.usesNoEcho(member) { // a loop or a macro makes members of unknown name
				found = append(found, path)
			}
		}
	}
	return found
}

// usesNoEcho reports whether any part of v refers to a NoEcho value.
func (n *NoEcho) usesNoEcho(v *value) bool {
	if v == nil {
		return false
	}
	function, args := splitCall(v)
	if function == "Fn::ImportValue" && len(args) == 1 && n.imported(n.template.resolver(noStack).resolve(args[0])) {
		return true
	}
	if len(args) > 0 && args[0].kind == scalar {
		switch function {
		case "Ref", "Fn::GetAtt":
			return n.refersTo(args[0].text)
		case "Fn::Sub":
			for _, variable := range subVariable.FindAllStringSubmatch(args[0].text, -1) {
				if name := strings.TrimSpace(variable[1]); args[len(args)-1].member(name) == nil && n.refersTo(name) {
					return true
				}
			}
		}
	}
	for _, member := range v.members {
		if n.usesNoEcho(member) {
			return true
		}
	}
	return slices.ContainsFunc(v.items, n.usesNoEcho)
}

// refersTo reports whether a name leads to a NoEcho value. The name is the target of a Ref, or of a Fn::GetAtt
// written as Resource.Attribute.
func (n *NoEcho) refersTo(name string) bool {
	if _, begun := n.names[name]; !begun {
		n.names[name] = false // stops the recursion if the name refers to itself
		n.names[name] = n.follow(name)
	}
	return n.names[name]
}

func (n *NoEcho) follow(name string) bool {
	logicalID, attribute, _ := strings.Cut(name, ".")
	parameter, isOutput := n.template.sections["Parameters"].member(name), strings.HasPrefix(attribute, "Outputs.")
	switch {
	case isOutput && n.outside == nil:
		return len(n.Properties(logicalID)) > 0
	case isOutput, parameter != nil:
		return isNoEcho(parameter) || n.outside != nil && n.outside(name)
	}
	// An attribute may repeat the property of the same name, as a Systems Manager parameter's Value does.
	repeated := n.template.sections["Resources"].member(logicalID).member("Properties").member(attribute)
	return n.Named(logicalID) || n.usesNoEcho(repeated)
}
