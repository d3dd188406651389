package files

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/driftaudit/driftaudit/internal/decision"
)

// The headings that the reader looks for. It ignores all other columns.
const (
	HeadingID       = "ID"
	HeadingDecision = "Decision"
	HeadingOwner    = "Owner"
	HeadingReason   = "Reason"
	HeadingExpires  = "Expires"
	HeadingApprover = "Approver"
	HeadingTicket   = "Ticket"
	HeadingDigest   = "Digest"
)

// Origin tells where a row's prefilled answer came from, and so what it means
// if the row comes back untouched.
type Origin string

// The origins. Only an untouched Carried row is read as a decision.
const (
	Blank   Origin = "new"
	Carried Origin = "kept"  // a spreadsheet's decision on this row
	Stale   Origin = "stale" // the same, but made for another value
	Copied  Origin = "copy"  // a decision that lives elsewhere, such as in YAML
)

// Stamp is the content of a row's Digest cell. With it a row can be read with
// no report at hand, whatever happened to the cells that only inform.
type Stamp struct {
	Match    decision.Match // names one finding, pattern or gap
	Origin   Origin
	Revision int
	BoundTo  []string
	// prefill holds fingerprints of the prefilled answer: whole, and as Windows-1252 keeps it.
	prefill []string
}

const stampVersion = "v1"

var stampStart = regexp.MustCompile(`(?i)^\s*` + stampVersion + ` (finding|pattern|gap) \w+ \d+ `)

// Text gives the cell for a row with this prefilled answer. It ends in
// a checksum, which shows up a cell that was cut or that belongs to another row.
func (s Stamp) Text(prefilled decision.Answer) string {
	whole := fingerprint(prefilled)
	for _, field := range answerFields(&prefilled) {
		*field = strings.Map(func(c rune) rune {
			if _, ok := charmap.Windows1252.EncodeRune(c); !ok {
				return '?'
			}
			return c
		}, *field)
	}
	subject, _, _ := strings.Cut(s.Match.Target(), " ")
	words := []string{stampVersion, subject, string(s.Origin), strconv.Itoa(s.Revision), whole, fingerprint(prefilled)}
	body := strings.ToLower(strings.Join(append(words, s.BoundTo...), " "))
	return body + " " + checksum(IDOf(s.Match), body)
}

func parseStamp(id, text string) (Stamp, bool) {
	words := strings.Fields(strings.ToLower(text))
	last := len(words) - 1
	if last < 6 || words[0] != stampVersion || words[last] != checksum(id, strings.Join(words[:last], " ")) {
		return Stamp{}, false
	}
	revision, err := strconv.Atoi(words[3])
	bySubject := map[string]decision.Match{"finding": {ID: id}, "pattern": {PatternID: id}, "gap": {Gap: id}}
	s := Stamp{Match: bySubject[words[1]], Origin: Origin(words[2]), Revision: revision, prefill: words[4:6], BoundTo: words[6:last]}
	return s, err == nil && s.Match.Target() != ""
}

// IDOf gives the ID cell of the row that answers m.
func IDOf(m decision.Match) string { return cmp.Or(m.Gap, m.ID, m.PatternID) }

func (s Stamp) untouched(a decision.Answer) bool { return slices.Contains(s.prefill, fingerprint(a)) }

// fingerprint ignores what a program may do to text unasked: change its case,
// guard it with an apostrophe, or drop a number's leading zeros.
func fingerprint(a decision.Answer) string {
	var parts []string
	for _, field := range answerFields(&a) {
		parts = append(parts, strings.TrimLeft(tidy(*field), "'0"))
	}
	return checksum(parts...)
}

func checksum(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.ToLower(fmt.Sprintf("%q", parts))))
	return hex.EncodeToString(sum[:5])
}
