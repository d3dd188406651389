package template

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Lookup gives one stack's value for a Ref, or for a Fn::GetAtt spelled
// Resource.Attribute. It is asked only for what an expression needs.
type Lookup func(name string) Name

// Name resolves a resource's property, as far as that can be done.
func (t *Template) Name(logicalID, property string, lookup Lookup) Name {
	v, _ := t.property(logicalID, property)
	return t.resolver(lookup).name(v)
}

// Names resolves a property that is a list. An item that may not be in the list is not exact.
func (t *Template) Names(logicalID, property string, lookup Lookup) []Name {
	v, known := t.property(logicalID, property)
	if known && (v == nil || v.kind == null) {
		return nil
	}
	names, _ := t.resolver(lookup).names(v)
	return names
}

// property is not known if a function or a macro stands for the properties.
func (t *Template) property(logicalID, name string) (v *value, known bool) {
	resource := t.sections["Resources"].member(logicalID)
	properties := resource.member("Properties")
	if properties == nil || properties.kind != mapping || resource.member("Fn::Transform") != nil {
		return nil, false
	}
	for key := range properties.members {
		if strings.HasPrefix(key, "Fn::") {
			return nil, false
		}
	}
	return properties.members[name], true
}

type resolver struct {
	*Template
	lookup     Lookup
	conditions map[string]truth
	inMapping  bool
}

func (t *Template) resolver(lookup Lookup) *resolver {
	return &resolver{Template: t, lookup: lookup, conditions: map[string]truth{}}
}

// call takes an intrinsic function apart. A lone argument is a list of one.
func call(v *value) (function string, args []*value) {
	if v != nil && len(v.members) == 1 {
		for function, arg := range v.members {
			return function, asList(arg).items
		}
	}
	return "", nil
}

// chosen follows each Fn::If whose condition is known.
func (r *resolver) chosen(v *value) *value {
	if function, args := call(v); function == "Fn::If" && len(args) == 3 {
		switch r.condition(args[0].text) {
		case yes:
			return r.chosen(args[1])
		case no:
			return r.chosen(args[2])
		}
	}
	return v
}

func isNoValue(v *value) bool {
	ref := v.member("Ref")
	return ref != nil && ref.text == "AWS::NoValue"
}

func (r *resolver) name(v *value) Name {
	if v = r.chosen(v); v != nil && v.kind == scalar {
		return either(Literal(v.text), Literal(cmp.Or(v.boolean, v.text)))
	}
	switch function, args := call(v); {
	case isNoValue(v):
		return Name{text: "(?:)", optional: true}
	case (function == "Ref" || function == "Fn::GetAtt") && len(args) == 1 && args[0].kind == scalar:
		return r.ref(args[0].text)
	case function == "Fn::If" && len(args) == 3:
		return either(r.name(args[1]), r.name(args[2]))
	case function == "Fn::Sub" && len(args) > 0 && args[0].kind == scalar:
		return r.sub(args[0].text, args[len(args)-1])
	case function == "Fn::Join" && len(args) == 2:
		if parts, ordered := r.names(args[1]); ordered {
			return whole(join(r.name(args[0]), parts))
		}
	case function == "Fn::Select" && len(args) == 2:
		return r.pick(args[0], args[1])
	case function == "Fn::FindInMap":
		return inMapping(r, args, r.name)
	}
	return Name{}
}

func (r *resolver) ref(name string) Name {
	if hidden(r.sections["Parameters"].member(name)) {
		return Name{}
	}
	return r.lookup(name)
}

// names also tells whether each item is sure to be at its index.
func (r *resolver) names(v *value) (names []Name, ordered bool) {
	if v = r.chosen(v); v != nil && v.kind == list {
		for _, item := range v.items {
			if item = r.chosen(item); !isNoValue(item) {
				names = append(names, r.name(item))
			}
		}
		return names, !slices.ContainsFunc(names, func(n Name) bool { return n.optional })
	}
	switch function, args := call(v); {
	case isNoValue(v):
		return nil, true
	case function == "Ref" || function == "Fn::GetAtt":
		return split(r.name(v), exactly(","), strings.TrimSpace)
	case function == "Fn::Split" && len(args) == 2:
		return split(r.name(args[1]), r.name(args[0]), strings.Clone)
	case function == "Fn::If" && len(args) == 3:
		a, _ := r.names(args[1])
		b, _ := r.names(args[2])
		return eitherList(a, b), false
	case function == "Fn::FindInMap":
		if names = inMapping(r, args, func(v *value) []Name { names, ordered = r.names(v); return names }); ordered {
			return names, true
		}
	}
	return []Name{{}}, false
}

// eitherList is sure only of the items that both lists have.
func eitherList(a, b []Name) []Name {
	inA, inB := map[Name]bool{}, map[Name]bool{}
	for _, n := range a {
		inA[n] = true
	}
	for _, n := range b {
		inB[n] = true
	}
	names := slices.Concat(a, b)
	for i, n := range names {
		if !inA[n] || !inB[n] {
			names[i] = Name{text: n.pattern()}
		}
	}
	return names
}

func split(text, separator Name, clean func(string) string) (names []Name, ordered bool) {
	if !text.exact || !separator.exact {
		return []Name{{}}, false
	}
	for part := range strings.SplitSeq(text.text, separator.text) {
		names = append(names, exactly(clean(part)))
	}
	return names, true
}

func (r *resolver) pick(index, from *value) Name {
	at := r.name(index)
	i, err := strconv.Atoi(at.text)
	if names, ordered := r.names(from); ordered && at.exact && err == nil && i >= 0 && i < len(names) {
		return names[i]
	}
	return Name{}
}

// inMapping resolves an entry of the Mappings section, or gives the zero value.
func inMapping[T any](r *resolver, keys []*value, resolve func(*value) T) (none T) {
	if len(keys) < 3 || r.inMapping { // an entry that refers to an entry could be its own value
		return none
	}
	entry := r.sections["Mappings"]
	for _, key := range keys[:3] {
		name := r.name(key)
		if entry = entry.member(name.text); !name.exact {
			return none
		}
	}
	r.inMapping = true
	defer func() { r.inMapping = false }()
	return resolve(entry)
}

var subVariable = regexp.MustCompile(`\$\{([^}]*)\}`)

func (r *resolver) sub(text string, variables *value) Name {
	var parts []Name
	resolved, from := map[string]Name{}, 0
	for _, at := range subVariable.FindAllStringSubmatchIndex(text, -1) {
		variable := text[at[2]:at[3]]
		if _, done := resolved[variable]; !done {
			resolved[variable] = r.variable(variable, variables)
		}
		parts, from = append(parts, Literal(text[from:at[0]]), resolved[variable]), at[1]
	}
	return whole(join(exactly(""), append(parts, Literal(text[from:]))))
}

func (r *resolver) variable(name string, variables *value) Name {
	if escaped, ok := strings.CutPrefix(name, "!"); ok {
		return exactly("${" + escaped + "}")
	}
	if v := variables.member(name); v != nil {
		return r.name(v)
	}
	return r.ref(strings.TrimSpace(name))
}

// whole looks again at text that was put together, since its parts may have made a dynamic reference.
func whole(n Name) Name {
	switch {
	case n.exact:
		return Literal(n.text)
	case strings.Contains(n.text, `\{\{`):
		return Name{}
	}
	return n
}
