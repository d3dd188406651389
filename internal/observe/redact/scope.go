package redact

import (
	"regexp"
	"slices"
	"strings"
)

// A rule says how to redact a value. It is derived from the value's place in a resource.
type rule struct {
	shape shape
	value exposure
	kind  valueKind
	// noEcho holds the paths below this value that are filled from NoEcho parameters. An
	// empty path means the value itself.
	noEcho []string
}

// A valueKind is what a value's own name suggests that it holds, when the name is not a secret's.
type valueKind uint8

const (
	anyKind valueKind = iota
	idKind            // an id, a digest or a public key, which is not hidden for looking random
	keyKind           // a key of some kind, such as DatadogKey, where a UUID or short random text is hidden too
)

// A shape describes the members of an object, mainly by who chose their names.
type shape uint8

const (
	properties     shape = iota // members named by AWS
	labels                      // tags or conditions named by the user: a value is hidden only under a secret's name
	environment                 // like variables if it has members, and otherwise a word such as "prod"
	variables                   // values to hide, named by the user: a map, or a list of pairs
	pair                        // one item of such a list, whose name is shown
	nameAndVersion              // no members, but text such as api-auth:7, which must not be taken for "name:secret"
)

// An exposure is how much of a value is shown, from most to least. Whatever is shown is still scanned for secret
// formats. A harmless word is one such as "true" or "disabled".
type exposure uint8

const (
	showAll         exposure = iota // everything
	showHost                        // a URL's scheme and host
	showARN                         // a harmless word or an ARN; used under a secret's name
	showMapping                     // a harmless word, or an API Gateway source such as method.request.path.id
	showNumber                      // a harmless word, or a number of up to five digits
	showShortNumber                 // a harmless word, or a number too short to be a PIN
	hideValues                      // only the names of the members
	hideWhole                       // a harmless word; anything else is replaced whole, member names included
)

// The members of a {Name, Value} pair, in lower case.
var (
	pairNames    = setOf("name key optionname headername httpheadername parameterkey parametername attributename")
	pairValues   = setOf("value values headervalue stringvalue parametervalue")
	pairMetadata = setOf("type namespace resourcename valuefrom isvaluesecret")
)

// ruleFor returns the rule for a property by following its path, such as /Environment/Variables/DB_URL.
func ruleFor(p Property) rule {
	path := strings.TrimPrefix(p.Path, "/")
	var at rule
	for _, filled := range p.NoEcho {
		at.noEcho = append(at.noEcho, withoutPositions(filled))
	}
	for step := range strings.SplitSeq(path, "/") {
		switch {
		case step == "":
		case isNumber(step):
			at = at.item()
		default:
			at = at.member(p.ResourceType, step)
		}
	}
	at.value = max(at.value, topLevel[p.ResourceType+"/"+path])
	return at.pairedWith(p.PairNames...)
}

// withoutPositions gives a path in lower case, with each step after a slash, and leaves out the numbers.
func withoutPositions(path string) string {
	var out strings.Builder
	for step := range strings.SplitSeq(strings.ToLower(path), "/") {
		if step != "" && !isNumber(step) {
			out.WriteString("/" + step)
		}
	}
	return out.String()
}

// pairedWith returns the rule for a pair's value, given the names that the pair may have. The result never shows more
// than r does, because the names are no longer available when a stored record is redacted again.
func (r rule) pairedWith(names ...string) rule {
	switch secret := slices.ContainsFunc(names, secretName); {
	case secret && r.value <= showARN:
		r.value = showARN
	case secret && r.value < hideValues:
		r.value = hideWhole
	case slices.ContainsFunc(names, func(name string) bool { return kindOf(name) == keyKind }):
		r.kind = keyKind
	}
	return r
}

// item returns the rule for an element of a list whose rule is r.
func (r rule) item() rule {
	if r.shape == variables || r.shape == environment {
		r.shape = pair
	}
	return r
}

// member returns the rule for the named member of an object whose rule is r.
func (r rule) member(resourceType, name string) rule {
	next := r.placeOfMember(resourceType, name)
	next.kind, next.noEcho = kindOf(name), nil
	for _, path := range r.noEcho {
		rest, ok := strings.CutPrefix(path, withoutPositions(name))
		if path == "" || ok && (rest == "" || rest[0] == '/') {
			next.noEcho = append(next.noEcho, rest)
		}
	}
	return next
}

func (r rule) placeOfMember(resourceType, name string) rule {
	lower := strings.ToLower(name)
	switch {
	case r.shape == pair && (pairNames[lower] || pairMetadata[lower]):
		return rule{}
	case r.value > showARN && r.value < hideValues && secretName(name), secretConditions[lower]:
		return rule{value: hideWhole}
	case r.value > showARN:
		return rule{value: r.value}
	}
	place, known := placeOf(resourceType, lower)
	nameDecides := !known || r.shape == labels || place.value == showHost
	switch {
	case r.value == showARN && place.value > showARN:
		return rule{shape: place.shape, value: max(place.value, hideValues)}
	case r.value == showARN && !isSecretMetadata(lower), nameDecides && secretName(name):
		return rule{value: showARN}
	case r.value == showARN, known && r.shape != labels:
		return place
	}
	return r
}

// hides reports whether the rule hides a scalar value, even if that does not look like a secret.
func (r rule) hides(value string) bool {
	switch {
	case r.value <= showHost:
		return false
	case r.value == hideValues:
		return true
	case r.shape == environment:
		return strings.ContainsAny(value, "={[")
	case isHarmlessWord(value):
		return false
	case r.value == showARN:
		return !isARN(value)
	case r.value == showMapping:
		return !mappingSource.MatchString(value)
	}
	digits := strings.TrimPrefix(value, "-")
	return !isNumber(digits) || len(digits) > mostDigits[r.value]
}

var (
	mostDigits    = map[exposure]int{showShortNumber: 3, showNumber: 5}
	harmlessWords = setOf(
		"true false null none required optional enabled disabled on off yes no * [] {} seconds minutes hours days")
	mappingSource = regexp.MustCompile(`^\$?(method|integration|context|stageVariables|request|response)\.[\w.-]+$`)
	qualifiedName = regexp.MustCompile(`^[\w./-]+:[\w.$-]+$`)
	urlParts      = regexp.MustCompile(`(?s)^(\s*[\w+:-]+://)([^/?#]*@)?([^/?#;\s]*)(.*)`)
)

// hostOnly hides all of a URL but its scheme and host. An s3:// URL is kept whole, because it only names an object.
func hostOnly(s string) string {
	m := urlParts.FindStringSubmatch(s)
	if m == nil || m[1] == "s3://" {
		return s
	}
	scheme, user, host, rest := m[1], m[2], m[3], m[4]
	if user != "" {
		user = Placeholder + "@"
	}
	if rest != "" && rest != "/" {
		rest = "/" + Placeholder
	}
	return scheme + user + host + rest
}

func isHarmlessWord(s string) bool {
	return len(s) <= len("disabled") && harmlessWords[strings.ToLower(s)]
}
func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func isARN(s string) bool {
	return strings.HasPrefix(s, "arn:aws") && strings.Count(s, ":") >= 5 && !strings.ContainsAny(s, " \t\n")
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
