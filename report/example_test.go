package report_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/driftaudit/driftaudit/report"
)

// Write a report as JSON, as an audit does, then load it and list what is open.
func Example() {
	audit := &report.Report{
		SchemaVersion: report.SchemaVersion,
		Summary:       report.Summary{Verdict: report.VerdictFindings},
		Findings: []report.Finding{{
			State: report.StateOpen, Severity: report.SeverityHigh, StackSet: "security-baseline",
			LogicalID: "AuditRole", Path: "/MaxSessionDuration", Expected: "3600", Actual: "43200",
		}},
	}
	var file bytes.Buffer
	if err := audit.Write(&file, report.FormatJSON, report.WriteOptions{}); err != nil {
		log.Fatal(err)
	}

	loaded, err := report.Load(&file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(loaded.Summary.Verdict)
	for _, f := range loaded.Findings {
		if f.State == report.StateOpen {
			fmt.Println(f.Severity, f.StackSet, f.LogicalID+f.Path, f.Expected, "->", f.Actual)
		}
	}
	// Output:
	// FINDINGS
	// HIGH security-baseline AuditRole/MaxSessionDuration 3600 -> 43200
}
