package readback

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/report"
)

func (c *reader) csv(content []byte) error {
	shown, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(content, []byte("\ufeff")))).ReadAll()
	if err != nil {
		return err
	}
	t, simulated := findingsTable(c.r), "no"
	if c.r.Run.Simulated {
		simulated = "SIMULATED"
	}
	t.headers = append(t.headers, "Simulated", "Run ID", "Audit verdict")
	for n := range t.rows {
		t.rows[n] = append(t.rows[n], simulated, c.r.Run.ID, string(c.r.Summary.Verdict))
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
	SeverityID int `json:"severity_id"`
	Severity   string
	ActivityID int `json:"activity_id"`
	Unmapped   struct {
		State, Verdict, Coverage, Change, Path, Expected, Actual, Owner string
		StackSet                                                        string `json:"stack_set"`
		Digest                                                          string `json:"report_sha256"`
		Simulated                                                       bool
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
	// A decision is in the comment, whose other words may change.
	decisions := map[string][]string{}
	for _, t := range tables(c.r) {
		for _, row := range t.rows {
			if n := slices.Index(t.headers, "Decision"); n > 0 {
				decisions[row[0]] = row[n : n+5]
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
			lacks := func(part string) bool { return !strings.Contains(e.Comment, part) }
			e.Comment = fmt.Sprint(e.Comment != "", slices.ContainsFunc(decisions[e.FindingInfo.UID], lacks))
			sides[side] = append(sides[side], []string{fmt.Sprint(e)})
		}
	}
	c.compare(table{sheet: "the list of events", headers: []string{"event"}, rows: sides[0]}, append([][]string{{"event"}}, sides[1]...), strings.Clone, false)
	return nil
}
