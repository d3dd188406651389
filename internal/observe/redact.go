package observe

import (
	"github.com/driftaudit/driftaudit/internal/observe/redact"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// redactRecord removes secrets from a record, in place, on its only way to the
// journal. Failures were redacted when they were made. A test holds every other
// text of every record to being redacted here, or declared harmless.
func redactRecord(r observed.Record) {
	switch {
	case r.Tags != nil:
		redactTags(r.Tags.Tags)
	case r.Description != nil:
		redactTags(r.Description.Tags)
		redactText(&r.Description.TemplateError)
	case r.End != nil:
		redactText(&r.End.Detail)
	case r.Operation != nil:
		redactText(&r.Operation.Reason)
	case r.LaterOperations != nil:
		for i := range r.LaterOperations.Later {
			redactText(&r.LaterOperations.Later[i].Reason)
		}
	case r.Instances != nil:
		for i := range r.Instances.Rows {
			redactText(&r.Instances.Rows[i].Reason)
		}
	case r.Results != nil:
		for i := range r.Results.Rows {
			redactText(&r.Results.Rows[i].Reason)
		}
	case r.Read != nil:
		for _, stack := range r.Read.Stacks(observed.Window{}) {
			redactStack(stack.Stack)
		}
		if r.Read.Template != nil {
			redactText(&r.Read.Template.Error)
		}
	}
}

func redactText(s *string) {
	if *s != "" {
		*s = redact.Text(*s)
	}
}

func redactTags(tags map[string]string) {
	for key, value := range tags {
		tags[key] = redact.Tag(key, value)
	}
}

func redactStack(stack *observed.Stack) {
	if stack.Check != nil {
		redactText(&stack.Check.Reason)
	}
	for i := range stack.Rows {
		row := &stack.Rows[i]
		redactText(&row.PhysicalID)
		redactText(&row.Reason)
		for j := range row.Differences {
			d := &row.Differences[j]
			d.Expected, d.Actual, d.Redacted = redact.Difference(row.Type, d.Path, d.Expected, d.Actual)
			redactText(&d.Path)
		}
	}
}
