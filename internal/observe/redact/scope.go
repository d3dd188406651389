package redact

import (
	"regexp"
	"strings"
)

// A scope is what a value's place in a resource says about it.
type scope struct {
	shape shape
	value exposure
}

// A shape tells who chose the names of an object's members.
type shape uint8

const (
	properties  shape = iota // AWS did
	labels                   // the user did, for tags or conditions: only a secret's name hides a value
	environment              // a bag if it has members, else a word such as "prod"
	bag                      // the user did, for values to hide: a map, or a list of pairs
	pair                     // one item of such a list, whose label is shown
	qualified                // no members: a name and its version, such as api-auth:7, which is no setting
)

// An exposure tells how much of a value is shown. Whatever is shown is still judged by its look.
type exposure uint8

const (
	open    exposure = iota // all
	address                 // of a URL, the scheme and host
	named                   // a switch or an ARN: it is under a secret's name
	mapping                 // a switch, or where API Gateway takes the value from
	tuning                  // a switch, or a number of up to five digits
	setting                 // a switch, or a number too short to be a PIN
	hidden                  // the names of its members
	whole                   // a switch, and not even the shape of anything else
)

// The members of a {Name, Value} pair, in lower case.
var (
	pairNames  = setOf("name key optionname headername httpheadername parameterkey parametername attributename")
	pairValues = setOf("value values headervalue stringvalue parametervalue")
	pairNotes  = setOf("type namespace resourcename valuefrom isvaluesecret")
)

// scopeOf follows a difference's path, such as /Environment/Variables/DB_URL.
func scopeOf(resourceType, path string) scope {
	path = strings.TrimPrefix(path, "/")
	if at, ok := topLevel[resourceType+"/"+path]; ok {
		return at
	}
	var at scope
	for step := range strings.SplitSeq(path, "/") {
		switch {
		case step == "":
		case isNumber(step):
			at = at.item()
		default:
			at = at.member(resourceType, step)
		}
	}
	return at
}

// item is the scope of an element of a list in s.
func (s scope) item() scope {
	if s.shape == bag || s.shape == environment {
		s.shape = pair
	}
	return s
}

// member is the scope of the named member of an object in s.
func (s scope) member(resourceType, name string) scope {
	lower := strings.ToLower(name)
	switch {
	case s.shape == pair && (pairNames[lower] || pairNotes[lower]):
		return scope{}
	case s.value > named && s.value < hidden && secretName(name), secretConditions[lower]:
		return scope{value: whole}
	case s.value > named:
		return scope{value: s.value}
	}
	place, known := placeOf(resourceType, lower)
	switch {
	case s.value == named && place.value > named:
		return scope{place.shape, max(place.value, hidden)}
	case s.value == named && !factOfSecret(lower), (!known || s.shape == labels || place.value == address) && secretName(name):
		return scope{value: named}
	case s.value == named, known && s.shape != labels:
		return place
	}
	return s
}

// hides reports whether a plain value in s is secret whatever it looks like.
func (s scope) hides(value string) bool {
	switch {
	case s.value <= address:
		return false
	case s.value == hidden:
		return true
	case s.shape == environment:
		return strings.ContainsAny(value, "={[")
	case isSwitch(value):
		return false
	case s.value == named:
		return !isARN(value)
	case s.value == mapping:
		return !mappingSource.MatchString(value)
	}
	digits := strings.TrimPrefix(value, "-")
	return !isNumber(digits) || len(digits) > mostDigits[s.value]
}

var (
	mostDigits    = map[exposure]int{setting: 3, tuning: 5}
	switches      = setOf("true false null none required optional enabled disabled on off yes no * [] {} seconds minutes hours days")
	mappingSource = regexp.MustCompile(`^\$?(method|integration|context|stageVariables|request|response)\.[\w.-]+$`)
	qualifiedName = regexp.MustCompile(`^[\w./-]+:[\w.$-]+$`)
	urlParts      = regexp.MustCompile(`(?s)^(\s*[\w+:-]+://)([^/?#]*@)?([^/?#;\s]*)(.*)`)
)

// hostOnly keeps a URL's scheme and host. An address in S3 names an object, and holds no token.
func hostOnly(s string) string {
	m := urlParts.FindStringSubmatch(s)
	if m == nil || m[1] == "s3://" {
		return s
	}
	scheme, user, host, rest := m[1], m[2], m[3], m[4]
	if user != "" {
		user = Mark + "@"
	}
	if rest != "" && rest != "/" {
		rest = "/" + Mark
	}
	return scheme + user + host + rest
}

func isSwitch(s string) bool { return len(s) <= len("disabled") && switches[strings.ToLower(s)] }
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
