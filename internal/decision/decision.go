// Package decision matches people's answers to a report's findings and gaps,
// and carries them from one bundle to the next.
package decision

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/driftaudit/driftaudit/internal/text/team"
)

// The answers. Only a spreadsheet can say Withdraw, which takes back earlier
// spreadsheet decisions on the same target.
const (
	Accept   = "accept"
	Promote  = "promote"
	Revert   = "revert"
	Withdraw = "withdraw"
)

// Decision is one answer, and what it applies to. Bundles store its JSON
// form, so names are only ever added.
type Decision struct {
	Match Match `json:"match"`
	Answer
	Source Source `json:"source"`
	// Sheet is nil for a decision from YAML.
	Sheet *Sheet `json:"spreadsheet,omitempty"`
}

// Answer is what a person wrote.
type Answer struct {
	Decision string `json:"decision"`
	Owner    string `json:"owner,omitempty"`
	Reason   string `json:"reason,omitempty"`
	// Expires is the last day of an acceptance, or a due date, as 2006-01-02.
	Expires  string `json:"expires,omitempty"`
	Approver string `json:"approver,omitempty"`
	Ticket   string `json:"ticket,omitempty"`
}

// Match selects findings or, if Gap is set, gaps. Every field that is set
// must fit; a list of globs fits if one of them does.
type Match struct {
	ID        string `json:"id,omitempty"`
	PatternID string `json:"pattern_id,omitempty"`
	Gap       string `json:"gap,omitempty"` // an id or a kind
	// Team keeps an answer on a pattern, made in a team's pack, to that team's findings. TeamOf makes it.
	Team string `json:"team,omitempty"`

	Kind         []string `json:"kind,omitempty"`
	StackSet     []string `json:"stack_set,omitempty"`
	StackName    []string `json:"stack_name,omitempty"`
	Account      []string `json:"account,omitempty"`
	OU           []string `json:"ou,omitempty"`
	Region       []string `json:"region,omitempty"`
	ResourceType []string `json:"resource_type,omitempty"`
	LogicalID    []string `json:"logical_id,omitempty"`
	Path         []string `json:"path,omitempty"`
	Actual       []string `json:"actual,omitempty"`
}

// Source is where a decision was written.
type Source struct {
	File string `json:"file"` // the base name
	// Namesake tells apart files that were given together under one base name.
	Namesake int `json:"namesake,omitempty"`
	Row      int `json:"row,omitempty"`
	Line     int `json:"line,omitempty"`
}

// Sheet is what only a spreadsheet's decision has.
type Sheet struct {
	// BoundTo stands for what the person saw. Shown.Words makes it.
	BoundTo []string `json:"bound_to"`
	// Revision grows each time that the target is answered anew.
	Revision int `json:"revision"`
	// SeenAt is the Unix time at which the sheet's audit ended. The first edition's sheets have none.
	SeenAt int64 `json:"seen_at,omitempty"`
	// Team is that of the pack whose row answered one finding or gap. See Match.Team.
	Team string `json:"team,omitempty"`
	// Renewal marks an acceptance that only acceptances led up to, so that its revision stands for no objection overruled.
	Renewal bool `json:"renewal,omitempty"`
	// Unopposed marks a changed row, as it is read, whose sheet knew of no answer but acceptances.
	Unopposed bool `json:"-"`
	// Prefilled marks a row that came back as the tool wrote it.
	Prefilled bool `json:"prefilled,omitempty"`
	// Listed marks a row of a list of ids, as it is read. Nothing tells when it
	// was written, so it never covers more than earlier answers on its target do.
	Listed bool `json:"-"`
	// Outranks is in bundles of format 1, and has no effect.
	Outranks []string `json:"outranks,omitempty"`
}

// FromSheet reports whether d came from decisions.xlsx or a CSV of it.
func (d Decision) FromSheet() bool { return d.Sheet != nil }

// team is empty unless d was made for one team.
func (d Decision) team() string {
	if d.FromSheet() {
		return cmp.Or(d.Match.Team, d.Sheet.Team)
	}
	return ""
}

func (s Source) String() string {
	switch {
	case s.Row > 0:
		return fmt.Sprintf("%s row %d", s.File, s.Row)
	case s.Line > 0:
		return fmt.Sprintf("%s line %d", s.File, s.Line)
	}
	return s.File
}

// String gives the match as key=value text. It is empty if no field is set.
func (m Match) String() string {
	var parts []string
	add := func(key string, values ...string) {
		if text := strings.Join(values, ","); text != "" {
			parts = append(parts, key+"="+text)
		}
	}
	add("id", m.ID)
	add("pattern_id", m.PatternID)
	add("gap", m.Gap)
	add("team", m.Team)
	add("kind", m.Kind...)
	add("stack_set", m.StackSet...)
	add("stack_name", m.StackName...)
	add("account", m.Account...)
	add("ou", m.OU...)
	add("region", m.Region...)
	add("resource_type", m.ResourceType...)
	add("logical_id", m.LogicalID...)
	add("path", m.Path...)
	add("actual", m.Actual...)
	return strings.Join(parts, " ")
}

// Target identifies the finding, pattern or gap that m names, in any letter
// case. It is empty for a match of globs alone.
func (m Match) Target() string {
	switch {
	case m.Gap != "":
		return "gap " + strings.ToLower(m.Gap)
	case m.ID != "":
		return "finding " + strings.ToLower(m.ID)
	case m.PatternID != "" && m.Team != "":
		return Match{PatternID: m.PatternID}.Target() + forTeam + m.Team
	case m.PatternID != "":
		return "pattern " + strings.ToLower(m.PatternID)
	}
	return ""
}

const forTeam = " for "

// TeamOf gives the Match.Team of an owner's name. No name's key holds a space.
func TeamOf(assignedTo string) string { return cmp.Or(team.Key(assignedTo), "no owner") }
