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
	case r.StackSearch != nil:
		for _, stack := range r.StackSearch.Stacks {
			x.tags(stack.Tags)
		}
	case r.AnyRead() != nil:
		x.read(r.AnyRead())
	}
}

func (x redactor) read(read *observed.Read) {
	for _, stack := range read.Stacks(observed.Window{}) {
		x.stack(stack.Stack)
	}
	if read.Template != nil {
		x.text(&read.Template.Error)
	}
	for i := 0; read.Parameters != nil && i < len(read.Parameters.Diverged); i++ {
		x.difference("", &read.Parameters.Diverged[i]) // by the parameter's name, as a property's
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
		x.trail(row.Trail)
	}
	for i := 0; stack.Grants != nil && i < len(stack.Grants.Roles); i++ {
		role := &stack.Grants.Roles[i]
		x.text(&role.Name)
		x.text(&role.Unknown)
		for j := range role.Grants {
			x.grant(&role.Grants[j])
		}
	}
}

func (x redactor) grant(g *observed.Grant) {
	document := observed.Difference{Path: "/Policies/0/PolicyDocument", Actual: g.Document}
	x.difference(observed.RoleType, &document)
	g.Document, g.Redacted = document.Actual, document.Redacted
	x.trail(g.Trail)
}

func (x redactor) trail(trail *observed.Trail) {
	for i := 0; trail != nil && i < len(trail.Events); i++ {
		e := &trail.Events[i] // a caller chooses its own session's name
		e.Principal, e.Role = x.given.Scrub(e.Principal), x.given.Scrub(e.Role)
	}
}

func (x redactor) difference(resourceType string, d *observed.Difference) {
	expected, actual, redacted := redact.Difference(resourceType, d.Path, d.Expected, d.Actual)
	d.Expected, d.Actual = x.given.Scrub(expected), x.given.Scrub(actual)
	d.Redacted = redacted || d.Expected != expected || d.Actual != actual
	x.text(&d.Path)
}
