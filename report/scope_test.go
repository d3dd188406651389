package report

import (
	"html"
	"strings"
	"testing"
)

func TestTheProseIsTrueOfTheRun(t *testing.T) {
	for name, c := range map[string]struct {
		grants     bool
		parameters Parameters
		says, not  []string
	}{
		"no role": {
			says: []string{"Stacks outside StackSets (no --stacks). Policies added to IAM roles (no --role-name). The parameters of stack instances (no --role-name).", "detection of each StackSet"},
			not:  []string{"reads attached policies", "could assume its role", "--direct)"},
		},
		"stacks with no role": {
			parameters: Parameters{Stacks: []string{"*"}},
			says:       []string{"in any account but the caller's", "in the caller's own account"}, not: []string{"no --stacks"},
		},
		"no grants": {
			parameters: Parameters{RoleName: "Audit", NoGrants: true},
			says:       []string{"Policies added to IAM roles (--no-grants).", "are compared with its StackSet's"}, not: []string{"The parameters of stack instances"},
		},
		"a released journal": {
			parameters: Parameters{RoleName: "Audit"},
			says:       []string{"IAM roles (observed by an earlier release). The parameters of stack instances (observed by an earlier release)."},
		},
		"everything": {
			grants: true, parameters: Parameters{RoleName: "Audit", Stacks: []string{"*"}, Direct: true},
			says: []string{"reads attached policies", "starts no StackSet operation", "in the accounts and Regions in scope"},
			not:  []string{"Not examined", "detection of each StackSet", "SAMPLED:", "no --role-name"},
		},
	} {
		r := emptyReport()
		r.Run.Grants, r.Run.Parameters = c.grants, c.parameters
		book := openWorkbook(t, written(t, r, FormatXLSX))
		for format, text := range map[Format]string{
			FormatXLSX: book.text("Summary") + book.text("Settings") + book.text("Method and limits"),
			FormatHTML: html.UnescapeString(pagePart(t, renderPage(t, r), "<body>", "<script")),
		} {
			for _, want := range c.says {
				if !strings.Contains(text, want) {
					t.Errorf("%s: the %s does not say %q", name, format, want)
				}
			}
			for _, untrue := range c.not {
				if strings.Contains(text, untrue) {
					t.Errorf("%s: the %s says %q", name, format, untrue)
				}
			}
		}
	}
}
