package redact

import (
	"regexp"
	"strings"
)

var (
	// messagePart matches what must stay whole in one of AWS's messages, or else a word. The first group is an escape in
	// JSON, or a logical id with its label.
	messagePart = regexp.MustCompile(
		`(\\u[[:xdigit:]]{4}|\\.|"Resource":\s*"\w+"|ResourceLogicalId:\w+|ResourceStatusReason:|\[REDACTED\])|` +
			`[^\s"'\\{}\[\](),]+`)
	// awsTerm matches an IAM action, a resource type, a stack's status, the name of an exception, and an HTTP status.
	awsTerm = regexp.MustCompile(`^(?:[a-z][a-z0-9-]+:(?:Get|List|Describe|Create|Update|Put|Delete|Tag|Pass)[A-Z]\w+|` +
		`(?:ResourceType:)?AWS::\w+::\w+|[A-Z_]+_(?:IN_PROGRESS|COMPLETE|FAILED)|(?:[A-Z][a-z]+)+Exception|[45]\d\d)$`)
	hiddenWords = regexp.MustCompile(`\[REDACTED\](?: \[REDACTED\])+`)
)

// commonWords are the words, in lower case, that AWS's messages of failure are usually made of.
var commonWords = setOf(`a access accessdenied account action allowed allows already alreadyexists an and are arn assume
	at attempt authorized be because been being boundary bucket by call can cancelled cannot code complete constraint
	control could count create created creation current delete deleted denied deny detect detection did does drift during
	embedded empty error exceeded exist exists expected explicit export failed failure failurereason failures following
	for format found from function generalserviceexception group handler handlererrorcode has have id identity-based
	in initiated input instance internal internalfailure invalid invalidrequest is it key length limit many member
	message missing must name named no not notfound null occurred of on one operation or out parameter parameters
	pattern perform performed permissions please policy principal processing properties property provided queue rate
	reached region relationship request requests required resource resource-based resources returned role satisfy sdk
	server service servicelimitexceeded session should since specified stabilize stack stackset state status
	successfully supported suspended template than that the this throttled throttling timed to tolerance too topic trust
	type unable unavailable update updated updates user valid validation validationerror value values was were when
	while with you your`)

// commonWordsOnly hides every word of a message that is not usual in AWS's messages. It is for a message that may
// repeat a NoEcho value, which the audit cannot look for, because AWS never tells it the value.
func commonWordsOnly(message string) string {
	var edits []edit
	for _, at := range messagePart.FindAllStringSubmatchIndex(message, -1) {
		word := strings.TrimRight(message[at[0]:at[1]], ".:;")
		if at[2] < 0 && word != "" && !commonWords[strings.ToLower(word)] && !awsTerm.MatchString(word) {
			edits = append(edits, edit{at[0], at[0] + len(word), Placeholder})
		}
	}
	return hiddenWords.ReplaceAllLiteralString(apply(message, edits), Placeholder)
}
