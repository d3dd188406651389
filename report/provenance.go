package report

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/order"
	"github.com/driftaudit/driftaudit/internal/xlsx"
)

// fact is a label and a value. Unlike a point's text, the value keeps its type, so the workbook can store
// a date as a date.
type fact struct {
	Term string
	Text xlsx.Cell
}

// provenance says where a report comes from, for the workbook and the page.
func provenance(r *Report, digest string) []fact {
	run := &r.Run
	var modes, regions []string
	for _, search := range r.Searches {
		modes, regions = append(modes, search.CallAs), append(regions, search.Regions...)
	}
	list := func(names []string) xlsx.Cell {
		return xlsx.Text(cmp.Or(strings.Join(order.Distinct(names), ", "), "none"))
	}
	facts := []fact{
		{"Run", xlsx.Text(run.ID)},
		{"Made by", xlsx.Text(fmt.Sprintf("driftaudit %s, rules version %d", run.ToolVersion, run.RulesVersion))},
		{"Organization", xlsx.Text(cmp.Or(run.OrganizationID, "none known"))},
		{"Management account", xlsx.Text(cmp.Or(run.ManagementAccount, "none known"))},
		{"Caller", xlsx.Text(run.CallerARN + " (" + run.CallerKind + ")")},
		{"Called as", list(modes)},
		{"Role assumed", roleAssumed(r)},
		{"Regions searched", list(regions)},
		{"Started (UTC)", xlsx.Time(run.StartedAt)},
	}
	for _, resume := range run.Resumes {
		facts = append(facts, fact{
			"Resumed (UTC)", xlsx.Text(resume.At.UTC().Format(time.DateTime) + " by " + resume.CallerARN),
		})
	}
	facts = append(facts, fact{"Finished (UTC)", xlsx.Time(run.FinishedAt)})
	if oldest := r.Summary.OldestCheck; !oldest.IsZero() {
		age := max(run.FinishedAt.Sub(oldest), 0).Round(time.Second)
		facts = append(facts, fact{
			"Oldest check", xlsx.Text(fmt.Sprintf("%s before the end. None counts that is older than 24 hours.", age)),
		})
	}
	facts = append(facts, fact{"Decisions judged as of", xlsx.Date(run.AsOf)})
	if policy := run.Parameters.Policy; policy != "" {
		facts = append(facts, fact{"Policy", xlsx.Text(policy)})
	}
	if b := run.Baseline; b != nil {
		facts = append(facts, fact{
			"Baseline", xlsx.Text(fmt.Sprintf("Run %s, as of %s\nSHA-256 %s", b.RunID, b.AsOf, b.SHA256)),
		})
	}
	return append(facts, fact{"SHA-256 of report.json", xlsx.Text(digest)})
}

func roleAssumed(r *Report) xlsx.Cell {
	if r.Run.Parameters.RoleName == "" {
		return xlsx.Text("none")
	}
	assumed := 0
	for _, account := range r.Accounts {
		if account.RoleARN != "" {
			assumed++
		}
	}
	return formatCell("%s, in %d of %d accounts", r.Run.Parameters.RoleName, assumed, len(r.Accounts))
}

// settings lists every parameter under its flag's name. It reads the struct,
// so that a new parameter cannot be left out of the evidence.
func settings(p *Parameters) []fact {
	var facts []fact
	for field, value := range reflect.ValueOf(p).Elem().Fields() {
		flag := "--" + strings.ReplaceAll(field.Tag.Get("json"), "_", "-")
		text := fmt.Sprint(value)
		switch v := value.Interface().(type) {
		case []string:
			text = strings.Join(v, ", ")
		case bool:
			text = xlsx.Bool(v).String()
		}
		if field.Name == "ExternalIDSet" {
			flag, text = "--external-id", ""
			if p.ExternalIDSet {
				text = "given, and never stored"
			}
		}
		facts = append(facts, fact{flag, xlsx.Text(cmp.Or(text, "(not set)"))})
	}
	return facts
}
