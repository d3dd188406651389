package readback

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

var accountGroups = regexp.MustCompile(`^(.{4})(.{4})(.{4})$`)

func (c *reader) csv(content []byte) error {
	shown, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(content, []byte("\ufeff")))).ReadAll()
	if err != nil {
		return err
	}
	t, simulated := findingsTable(c.r), "no"
	if c.r.Run.Simulated {
		simulated = "SIMULATED"
	}
	t.headers = append(t.headers, "Simulated", "Run ID", "Audit verdict", "Account with dashes", "Partial")
	for n := range t.rows {
		t.rows[n] = append(t.rows[n], simulated, c.r.Run.ID, string(c.r.Summary.Verdict), accountGroups.ReplaceAllString(c.r.Findings[n].Account, "$1-$2-$3"), yes(c.r.Run.Partial))
	}
	// An apostrophe is what keeps a value from being a formula.
	c.compare(t, shown, func(s string) string { return withoutControls(strings.ReplaceAll(s, "'", "")) }, false)
	return nil
}

// event is the part of an OCSF event that is not prose. The standard fixes these names.
type event struct {
	FindingInfo struct {
		UID   string
		Types []string
	} `json:"finding_info"`
	StatusID   int `json:"status_id"`
	Status     string
	Compliance struct {
		StatusID int `json:"status_id"`
		Status   string
	}
	SeverityID   int `json:"severity_id"`
	Severity     string
	ActivityID   int    `json:"activity_id"`
	ActivityName string `json:"activity_name"`
	TypeUID      int    `json:"type_uid"`
	TypeName     string `json:"type_name"`
	Time         int64
	Metadata     struct {
		RunID string `json:"correlation_uid"`
	}
	Unmapped struct {
		State, Verdict, Coverage, Change, Path, Expected, Actual, Document, Owner string
		StackSet                                                                  string `json:"stack_set"`
		StackName                                                                 string `json:"stack_name"`
		StackID                                                                   string `json:"stack_id"`
		PatternID                                                                 string `json:"pattern_id"`
		Digest                                                                    string `json:"report_sha256"`
		AssignedTo                                                                string `json:"assigned_to"`
		RuleSeverity                                                              string `json:"rule_severity"`
		AgeDays                                                                   int    `json:"age_days"`
		Due                                                                       string
		Simulated, Partial, Overdue, Returned                                     bool
	}
	Cloud struct {
		Region  string
		Account struct{ UID string }
	}
	Resources []struct{ UID, Name, Type string }
	Comment   string
}

// ocsf holds the events against those that report.json gives today.
func (c *reader) ocsf(content []byte) error {
	var derived bytes.Buffer
	if err := c.r.Write(&derived, report.FormatOCSF, report.WriteOptions{Digest: c.digest}); err != nil {
		return err
	}
	comments := map[string]string{} // which hold the decisions
	for _, t := range tables(c.r) {
		for _, row := range t.rows {
			if n := slices.Index(t.headers, "Decision"); n > 0 && row[n] != "" {
				comments[row[0]] = fmt.Sprintf("Decision: %s (%s). Owner: %s. Expires or due: %s. Reason: %s", row[n], row[n+1], row[n+2], row[n+4], row[n+3])
			}
		}
	}
	var sides [2][][]string
	for side, text := range [][]byte{derived.Bytes(), content} {
		for line := range bytes.Lines(text) {
			var e event
			if err := cmp.Or(Unambiguous(line), json.Unmarshal(line, &e)); err != nil {
				return err
			}
			if side == 0 {
				e.Comment = comments[e.FindingInfo.UID]
			}
			if slices.Contains(e.FindingInfo.Types, "GAP") { // the writer rates these, not report.json
				e.SeverityID, e.Severity = 0, ""
			}
			sides[side] = append(sides[side], []string{fmt.Sprint(e)})
		}
	}
	c.compare(table{sheet: "the list of events", headers: []string{"event"}, rows: sides[0]}, append([][]string{{"event"}}, sides[1]...), strings.Clone, false)
	return nil
}
