package report

import "slices"

// trendRows is the history, and then this audit if it is comparable. A pack's verdicts are the whole audits'.
func trendRows(r *Report) []HistoryRow {
	if !r.Run.Full {
		return r.History
	}
	s := &r.Summary
	row := HistoryRow{RunID: r.Run.ID, AsOf: r.Run.AsOf, Verdict: s.Verdict, FindingCounts: s.Findings, NotChecked: s.Instances.NotChecked + s.Stacks.NotChecked}
	row.Checked = s.Instances.Total + s.Stacks.Total - row.NotChecked
	if r.Run.Pack != nil {
		row.Verdict = r.Run.Pack.AuditVerdict
	}
	return append(slices.Clip(r.History), row)
}

// mayCountTooFew keeps an audit that saw less from passing for progress.
func mayCountTooFew(a HistoryRow) bool { return a.Verdict == VerdictIncomplete || a.UnverifiedOpen > 0 }
