package observe

import (
	"github.com/driftaudit/driftaudit/internal/awsclient/secrets"
	"github.com/driftaudit/driftaudit/internal/observe/redact"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// A redactor hides secrets by place and look, and then those that the program was given.
type redactor struct{ given *secrets.Set }

// record removes secrets from a record, in place, on its only way to the
// journal. Failures were redacted when they were made. A test holds every other
// text of every record to being redacted here, or declared harmless.
func (x redactor) record(r observed.Record) {
	switch {
	case r.Tags != nil:
		x.tags(r.Tags.Tags)
	case r.Description != nil:
		x.tags(r.Description.Tags)
		x.text(&r.Description.TemplateError)
	case r.End != nil:
		x.text(&r.End.Detail)
	case r.Operation != nil:
		x.text(&r.Operation.Reason)
	case r.LaterOperations != nil:
		for i := range r.LaterOperations.Later {
			x.text(&r.LaterOperations.Later[i].Reason)
		}
	case r.Instances != nil:
		for i := range r.Instances.Rows {
			x.text(&r.Instances.Rows[i].Reason)
		}
	case r.Results != nil:
		for i := range r.Results.Rows {
			x.text(&r.Results.Rows[i].Reason)
		}
	case r.Read != nil:
		for _, stack := range r.Read.Stacks(observed.Window{}) {
			x.stack(stack.Stack)
		}
		if r.Read.Template != nil {
			x.text(&r.Read.Template.Error)
		}
	}
}

func (x redactor) text(s *string) {
	if *s != "" {
		*s = x.given.Scrub(redact.Text(*s))
	}
}

func (x redactor) tags(tags map[string]string) {
	for key, value := range tags {
		tags[key] = x.given.Scrub(redact.Tag(key, value))
	}
}

func (x redactor) stack(stack *observed.Stack) {
	if stack.Check != nil {
		x.text(&stack.Check.Reason)
	}
	for i := range stack.Rows {
		row := &stack.Rows[i]
		x.text(&row.PhysicalID)
		x.text(&row.Reason)
		for j := range row.Differences {
			x.difference(row.Type, &row.Differences[j])
		}
		for j := 0; row.Trail != nil && j < len(row.Trail.Events); j++ {
			e := &row.Trail.Events[j] // a caller chooses its own session's name
			e.Principal, e.Role = x.given.Scrub(e.Principal), x.given.Scrub(e.Role)
		}
	}
}

func (x redactor) difference(resourceType string, d *observed.Difference) {
	expected, actual, redacted := redact.Difference(resourceType, d.Path, d.Expected, d.Actual)
	d.Expected, d.Actual = x.given.Scrub(expected), x.given.Scrub(actual)
	d.Redacted = redacted || d.Expected != expected || d.Actual != actual
	x.text(&d.Path)
}
