package readback

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/driftaudit/driftaudit/report"
)

// pageData is the JSON that the page's script shows.
type pageData struct {
	// Texts holds strings, and lists of earlier texts that join to make one.
	Texts  []json.RawMessage
	Tables map[string]struct {
		Total   int
		Columns []struct {
			Header string
			Cells  []int
		}
	}
	Heat struct {
		Sets          []struct{ ID string }
		OUs, Accounts []heatRow
	}
}

type heatRow struct {
	Accounts []string
	Cells    [][4]int // the set's index; in sync, drifted, not checked
}

// The page leaves rows out past either size, and says so.
const (
	pageRows  = 100_000
	pageBytes = 48 << 20
)

func (c *reader) page(content []byte) error {
	document, err := html.Parse(bytes.NewReader(content))
	if err != nil {
		return err
	}
	var script string
	var lines strings.Builder
	for node := range document.Descendants() {
		switch parent := node.Parent; {
		case node.DataAtom == atom.Template, slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "hidden" }):
			c.fault("it hides something in a %s element", node.Data)
		case node.Type == html.ElementNode && slices.Contains([]string{"p", "div", "h2", "h3"}, node.Data):
			lines.WriteString("\n")
		case node.Type != html.TextNode || parent.Data == "style":
		case parent.Data != "script":
			lines.WriteString(strings.Join(strings.Fields(node.Data), " ") + "|")
		case slices.Contains(parent.Attr, html.Attribute{Key: "id", Val: "data"}):
			script += node.Data // a second one makes it invalid
		}
	}
	c.overview(regexp.MustCompile(`\n[\n|]*`).ReplaceAllString(lines.String(), "\n"))
	var data pageData
	if err := cmp.Or(Unambiguous([]byte(script)), json.Unmarshal([]byte(script), &data)); err != nil {
		return err
	}
	texts, err := data.texts(8 * len(content))
	if err != nil {
		return err
	}
	unchecked := slices.DeleteFunc(slices.Clone(c.r.Instances), func(i report.Instance) bool { return i.Status != report.NotChecked })
	for _, t := range append(tables(c.r), instancesTable("unchecked", unchecked)) {
		if t.page != "" {
			shown := data.rows(t.page, texts)
			c.compare(t, shown, spellOutControls, data.Tables[t.page].Total == len(t.rows) && (len(shown) > pageRows || len(content) > pageBytes))
		}
	}
	c.heatMap(&data)
	return nil
}

func (c *reader) overview(text string) {
	s := c.r.Summary
	i, f := s.Instances, s.Findings
	c.checkIdentity(text, "2 January 2006")
	checkValues(c, text, "Verdict:", s.Verdict)
	checkValues(c, text, "Coverage:", s.Coverage)
	checkValues(c, text, "Coverage:", i.InSync, i.InSyncSampled)
	// These two come before their labels.
	text = regexp.MustCompile(`(?m)^([\d,]+)\|+. (Not checked|Drifted)`).ReplaceAllString(text, "$2: $1")
	checkValues(c, text, "Not checked:", i.NotChecked)
	checkValues(c, text, "Drifted:", i.Drifted)
	for _, shown := range []struct {
		label string
		count int
	}{
		{"Stack instances in scope", i.Total}, {"Findings:", f.Total}, {"Accepted", f.Accepted}, {"Equivalent", f.Equivalent},
		{"Open, high", f.High}, {"Open, medium", f.Medium}, {"Open, low", f.Low}, {"Open, for information", f.Info},
		{"Resources compared", s.Resources.Checked}, {"Resources not checked", s.Resources.NotChecked}, {"Gaps that block", s.Gaps.Blocking},
		{"All gaps", s.Gaps.Total}, {"StackSets left out", s.Filtered.StackSets}, {"Instances left out", s.Filtered.Instances},
	} {
		checkValues(c, text, shown.label, shown.count)
	}
	if c.r.Run.Baseline != nil {
		checkValues(c, text, "New findings", f.New, f.Changed, f.Persisting, f.Resolved, f.Unverified)
	}
}

// texts joins the pieces, up to a budget of bytes.
func (d *pageData) texts(budget int) ([]string, error) {
	texts := make([]string, len(d.Texts))
	for n, entry := range d.Texts {
		var pieces []uint
		if json.Unmarshal(entry, &texts[n]) != nil && json.Unmarshal(entry, &pieces) != nil {
			return nil, fmt.Errorf("text %d is neither a string nor a list", n)
		}
		for _, piece := range pieces {
			if piece >= uint(n) || budget < 0 {
				return nil, fmt.Errorf("text %d is too long, or made of later ones", n)
			}
			texts[n] += texts[piece]
			budget -= len(texts[piece])
		}
	}
	return texts, nil
}

func (d *pageData) rows(id string, texts []string) [][]string {
	columns, rows := d.Tables[id].Columns, [][]string{}
	for n, column := range columns {
		for len(rows) <= len(column.Cells) {
			rows = append(rows, make([]string, len(columns)))
		}
		rows[0][n] = column.Header
		for row, text := range column.Cells {
			if text >= 0 && text < len(texts) {
				rows[row+1][n] = texts[text]
			}
		}
	}
	return rows
}

var invisible = regexp.MustCompile(`[^\P{Cc}\n\t]|[^\P{Cf}\x{ad}]|[\p{Zl}\p{Zp}]`)

// spellOutControls writes invisible characters as the page does.
func spellOutControls(s string) string {
	return invisible.ReplaceAllStringFunc(s, func(r string) string { return fmt.Sprintf(`\u%04x`, []rune(r)[0]) })
}

// heatMap checks that the cells of each view count every instance once, under its status.
func (c *reader) heatMap(d *pageData) {
	for _, rows := range [][]heatRow{d.Heat.OUs, d.Heat.Accounts} {
		type cell struct {
			row    int
			set    string
			status report.Status
		}
		left, rowOf := map[cell]int{}, map[string]int{}
		for n, row := range rows {
			for _, account := range row.Accounts {
				rowOf[account] = n
			}
			for _, counts := range row.Cells {
				for column, status := range []report.Status{report.InSync, report.Drifted, report.NotChecked} {
					if set := counts[0]; set >= 0 && set < len(d.Heat.Sets) {
						left[cell{n, d.Heat.Sets[set].ID, status}] += counts[column+1]
					}
				}
			}
		}
		for _, i := range c.r.Instances {
			left[cell{rowOf[i.Account], i.StackSetID, i.Status}]--
		}
		if maps.DeleteFunc(left, func(_ cell, n int) bool { return n == 0 }); len(left) > 0 {
			c.fault("its heat map does not count the instances of report.json")
			return
		}
	}
}
