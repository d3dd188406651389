package redact

import (
	"crypto/sha256"
	"regexp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
)

var (
	// messageToken matches one word of a message, or a label that is never hidden. Such a label is in the first group. It
	// is a JSON escape, a resource's logical id, a refused action, or something that is hidden already.
	messageToken = regexp.MustCompile(`(\\u[[:xdigit:]]{4}|\\.|"Resource":\s*"\w+"|ResourceLogicalId:\w+|` +
		`ResourceStatusReason:|perform:? [\w-]+:\w+|\[REDACTED\](?:~[a-z]+)?)|[^\s"'\\{}\[\](),]+`)
	// awsTerm matches a resource type, a stack's status and an HTTP status.
	awsTerm = regexp.MustCompile(
		`^(?:(?:ResourceType:)?AWS::\w+::\w+|[A-Z_]+_(?:IN_PROGRESS|COMPLETE|FAILED)|[45]\d\d)$`)
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
)

// commonWords are the words, in lower case, that AWS's messages of failure are usually made of.
var commonWords = setOf(`
	a access account action allowed allows already an and are arn assume at attempt authorized be because been being
	boundary bucket by call can cancelled cannot code complete conflict constraint control could count create
	created creation current delete deleted denied deny detect detection did does drift during embedded empty error
	exceeded exception exist exists expected explicit export failed failure failures following for format found from
	function general group handler has have id identity-based in initiated input instance internal invalid is it key
	length limit many member message missing must name named no not null occurred of on one operation or out
	parameter parameters pattern perform performed permissions please policy principal processing properties
	property provided queue rate reason reached region relationship request requests required resource resource-based
	resources returned role satisfy sdk server service session should since specified stabilize stack stackset state
	status successfully supported suspended template than that the this throttle throttled throttling timed to
	tolerance too topic trust type unable unavailable update updated updates user valid validation value values was
	were when while with you your`)

// WithoutNoEcho redacts a message that may repeat a NoEcho value. The audit cannot look for the value, because AWS
// never shows it.
func (x Redactor) WithoutNoEcho(message string) string {
	x.text(&message)
	return x.commonWordsOnly(message)
}

// commonWordsOnly hides every word of a message that is not usual in AWS's messages.
func (x Redactor) commonWordsOnly(message string) string {
	var edits []edit
	for _, at := range messageToken.FindAllStringSubmatchIndex(message, -1) {
		word, last := strings.TrimRight(message[at[0]:at[1]], ".:;"), len(edits)-1
		switch {
		case at[2] >= 0 || isCommon(word):
		case last >= 0 && message[edits[last].end:at[0]] == " ":
			edits[last].end = at[0] + len(word)
		default:
			edits = append(edits, edit{start: at[0], end: at[0] + len(word)})
		}
	}
	for i, e := range edits {
		// Like a gap's id, the tag ignores ARNs and words with digits.
		words := observed.VariableParts.ReplaceAllString(message[e.start:e.end], "*")
		edits[i].text = Placeholder + x.tag(strings.Trim(words, "* "))
	}
	return apply(message, edits)
}

// isCommon is also true for a name that is made of common words, such as ServiceUnavailable.
func isCommon(word string) bool {
	parts := strings.Fields(strings.ToLower(wordStart.ReplaceAllString(word, "$1 $2")))
	return awsTerm.MatchString(word) || !slices.ContainsFunc(parts, func(part string) bool { return !commonWords[part] })
}

// tag returns a short keyed fingerprint of hidden words, so that different words still give different ids. It has no
// digits, because a gap's id ignores words that do.
func (x Redactor) tag(words string) string {
	fingerprint := x.Key.Of(words)
	if words == "" || fingerprint == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(fingerprint))
	for i := range sum {
		sum[i] = 'a' + sum[i]%26
	}
	return "~" + string(sum[:6])
}
