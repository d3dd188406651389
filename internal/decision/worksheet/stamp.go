package worksheet

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/driftaudit/driftaudit/internal/decision"
	"github.com/driftaudit/driftaudit/internal/decision/input"
)

// origin tells where a row's prefilled answer came from, and so what it means
// if the row comes back untouched.
type origin string

// Only an untouched carried row is read as a decision.
const (
	blank   origin = "new"
	carried origin = "kept"  // a spreadsheet's decision on this row
	stale   origin = "stale" // the same, but made for another value
	copied  origin = "copy"  // a decision that lives elsewhere, such as in YAML
)

// stamp is the content of a row's Digest cell. With it a row can be read with
// no report at hand, whatever happened to its other cells.
type stamp struct {
	match     decision.Match // names one finding, pattern or gap
	team      string         // of the pack, or of the pattern's row
	origin    origin
	revision  int
	boundTo   []string
	seenAt    int64 // see decision.Sheet, for this and the next
	unopposed bool
	listed    bool // it was made for a row of a list of ids
	// prefill holds fingerprints of the prefilled answer: whole, and as Windows-1252 keeps it.
	prefill []string
}

const (
	stampVersion = "v1"
	// The first edition's stamps have none of these words.
	teamPrefix    = "for:"
	seenAtPrefix  = "at:"
	unopposedWord = "unopposed"
)

var stampStart = regexp.MustCompile(`(?i)^\s*` + stampVersion + ` (finding|pattern|gap) \w+ \d+ `)

// text gives the cell for a row with this prefilled answer. It ends in
// a checksum, which detects a cell that was cut or that belongs to another row.
func (s stamp) text(prefilled decision.Answer) string {
	whole := fingerprint(prefilled)
	for _, field := range input.AnswerFields(&prefilled) {
		*field = strings.Map(func(c rune) rune {
			if _, ok := charmap.Windows1252.EncodeRune(c); !ok {
				return '?'
			}
			return c
		}, *field)
	}
	subject, _, _ := strings.Cut(s.match.Target(), " ")
	words := []string{stampVersion, subject, string(s.origin), strconv.Itoa(s.revision), whole, fingerprint(prefilled), fmt.Sprint(seenAtPrefix, s.seenAt)}
	if s.unopposed {
		words = append(words, unopposedWord)
	}
	if s.team != "" { // escaped, since a CSV's encoding may not hold it
		words = append(words, teamPrefix+url.QueryEscape(s.team))
	}
	body := strings.ToLower(strings.Join(append(words, s.boundTo...), " "))
	return body + " " + checksum(idOf(s.match), body)
}

func parseStamp(id, text string) (stamp, bool) {
	words := strings.Fields(strings.ToLower(text))
	last := len(words) - 1
	if last < 6 || words[0] != stampVersion || words[last] != checksum(id, strings.Join(words[:last], " ")) {
		return stamp{}, false
	}
	revision, err := strconv.Atoi(words[3])
	bySubject := map[string]decision.Match{"finding": {ID: id}, "pattern": {PatternID: id}, "gap": {Gap: id}}
	s := stamp{match: bySubject[words[1]], origin: origin(words[2]), revision: revision, prefill: words[4:6]}
	for _, word := range words[6:last] {
		switch at, isTime := strings.CutPrefix(word, seenAtPrefix); {
		case isTime && err == nil:
			s.seenAt, err = strconv.ParseInt(at, 10, 64)
		case strings.HasPrefix(word, teamPrefix) && err == nil:
			s.team, err = url.QueryUnescape(word[len(teamPrefix):])
		case word == unopposedWord:
			s.unopposed = true
		default:
			s.boundTo = append(s.boundTo, word)
		}
	}
	if s.match.PatternID != "" {
		s.match.Team = s.team
	}
	return s, err == nil && s.match.Target() != ""
}

// idOf gives the ID cell of the row that answers m.
func idOf(m decision.Match) string { return cmp.Or(m.Gap, m.ID, m.PatternID) }

func (s stamp) untouched(a decision.Answer) bool { return slices.Contains(s.prefill, fingerprint(a)) }

// fingerprint ignores what a program may do to text when it saves it: change its case,
// guard it with an apostrophe, or drop a number's leading zeros.
func fingerprint(a decision.Answer) string {
	var parts []string
	for _, field := range input.AnswerFields(&a) {
		parts = append(parts, strings.TrimLeft(input.Tidy(*field), "'0"))
	}
	return checksum(parts...)
}

func checksum(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.ToLower(fmt.Sprintf("%q", parts))))
	return hex.EncodeToString(sum[:5])
}
