package redact

import (
	"path"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observe/fingerprint"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/template"
	"github.com/driftaudit/driftaudit/internal/text/canonical"
	"github.com/driftaudit/driftaudit/internal/text/digest"
)

// A Redactor hides the secrets in a run's records. It finds them by their place and their format, and then hides the
// secrets that the program was given. Redacting a record a second time changes nothing.
type Redactor struct {
	Run observed.Run
	// Given hides the secrets that the program was given. It and Key may be nil.
	Given func(string) string
	Key   *fingerprint.Key
	// HasNoEcho is true if the record is about a set that has a NoEcho parameter, or may have one.
	HasNoEcho bool
	// Importers is as in the set's description.
	Importers []string
}

func (x Redactor) scrub(s string) string {
	if x.Given == nil {
		return s
	}
	return x.Given(s)
}

// Record removes secrets from a record, in place. Every record passes through it on the way to the journal. Failures
// are skipped, because they were redacted when they were made. A test checks that every other string in a record is
// either redacted here or declared harmless.
func (x Redactor) Record(r observed.Record) {
	switch {
	case r.Tags != nil:
		x.tags(r.Tags.Tags)
	case r.Description != nil:
		x.tags(r.Description.Tags)
		x.text(&r.Description.TemplateError)
		x.parameters(&r.Description.Parameters)
	case r.End != nil:
		x.text(&r.End.Detail)
	case r.Operation != nil:
		x.message(&r.Operation.Reason)
	case r.LaterOperations != nil:
		for i := range r.LaterOperations.Later {
			x.message(&r.LaterOperations.Later[i].Reason)
		}
	case r.Instances != nil:
		for i := range r.Instances.Rows {
			x.message(&r.Instances.Rows[i].Reason)
		}
	case r.Results != nil:
		for i := range r.Results.Rows {
			x.message(&r.Results.Rows[i].Reason)
		}
	case r.StackSearch != nil:
		for _, stack := range r.StackSearch.Stacks {
			x.tags(stack.Tags)
		}
	case r.AnyRead() != nil:
		x.read(r.AnyRead())
	}
}

func (x Redactor) read(read *observed.Read) {
	for _, stack := range read.Stacks(observed.Window{}) {
		x.stack(stack.Stack)
	}
	if read.Template != nil {
		x.text(&read.Template.Error)
	}
	if read.Parameters != nil {
		x.parameters(read.Parameters)
	}
}

// parameters redacts each value as if the parameter's name were a property's name.
func (x Redactor) parameters(p *observed.Parameters) {
	for i := range p.Diverged {
		x.difference(Property{}, &p.Diverged[i])
	}
	// An override is not a finding, so it is hidden as strictly as a nested stack's parameters are.
	for i := range p.Overridden {
		x.difference(Property{ResourceType: observed.NestedStackType}, &p.Overridden[i])
	}
	if len(p.Values) > 0 {
		p.Digests = map[string]string{}
	}
	for i := range p.Values {
		value := &p.Values[i]
		x.difference(Property{}, value)
		p.Digests[strings.TrimPrefix(value.Path, "/")] = digest.Value(value.Fingerprint, value.Actual)
	}
}

func (x Redactor) text(s *string) {
	if *s != "" {
		*s = x.scrub(Text(*s))
	}
}

// message redacts AWS's account of why a deployment or a check failed.
func (x Redactor) message(s *string) {
	isNamed := func(id string) bool {
		return strings.Contains(*s, "ResourceLogicalId:"+id+",") || strings.Contains(*s, `"`+id+`"`)
	}
	if x.HasNoEcho || slices.ContainsFunc(x.Importers, isNamed) {
		*s = x.WithoutNoEcho(*s)
	} else {
		x.text(s)
	}
}

// name redacts a resource's name or physical id.
func (x Redactor) name(s *string, fromNoEcho bool) {
	if fromNoEcho {
		*s = hideName(*s, *s)
	}
	*s = x.scrub(ID(*s))
}

// hideName hides every occurrence of a name in a text.
func hideName(text, name string) string {
	if name == "" {
		return text
	}
	return strings.ReplaceAll(text, name, Placeholder)
}

// tags redacts the tags that the run records, and deletes the others.
func (x Redactor) tags(tags map[string]string) {
	for key, value := range tags {
		if x.Run.RecordsTag(key) {
			tags[key] = x.scrub(Tag(key, value))
		} else {
			delete(tags, key)
		}
	}
}

func (x Redactor) stack(stack *observed.Stack) {
	x.HasNoEcho, stack.HasNoEcho = x.HasNoEcho || stack.HasNoEcho, false
	if stack.Check != nil {
		x.message(&stack.Check.Reason)
	}
	for i := range stack.Rows {
		x.row(&stack.Rows[i])
	}
	for i := 0; stack.Live != nil && i < len(stack.Live.Parts); i++ {
		x.LivePart(&stack.Live.Parts[i])
	}
}

func (x Redactor) row(row *observed.Row) {
	if row.Origin.NoEchoName {
		row.Reason = hideName(row.Reason, row.PhysicalID)
	}
	x.name(&row.PhysicalID, row.Origin.NoEchoName)
	x.message(&row.Reason)
	renamed := map[string][]string{} // by the pair's path, the names that changed along with a value
	for _, d := range row.Differences {
		if pair, member := path.Split(d.Path); template.NamesPair(member) {
			renamed[pair] = append(renamed[pair], d.Expected, d.Actual)
		}
	}
	for i := range row.Differences {
		d := &row.Differences[i]
		names := row.Origin.PairNames[d.Path]
		if pair, member := path.Split(d.Path); strings.HasSuffix(member, "Value") {
			names = slices.Concat(names, renamed[pair])
		}
		x.difference(Property{ResourceType: row.Type, PairNames: names, NoEcho: row.Origin.NoEcho}, d)
	}
	x.trail(row.Trail)
	row.Origin = observed.Origin{}
}

func (x Redactor) trail(trail *observed.Trail) {
	for i := 0; trail != nil && i < len(trail.Events); i++ {
		e := &trail.Events[i] // a caller chooses its own session's name
		e.Principal, e.Role = x.scrub(e.Principal), x.scrub(e.Role)
	}
}

func (x Redactor) difference(at Property, d *observed.Difference) {
	was := *d
	at.Path = d.Path
	expected, actual, redacted := Difference(at, d.Expected, d.Actual)
	d.Expected, d.Actual = x.scrub(expected), x.scrub(actual)
	d.Redacted = redacted || d.Expected != expected || d.Actual != actual
	x.text(&d.Path)
	if was.Redacted || was.Fingerprint != "" {
		return // it was redacted before, so keep the fingerprint of the original values
	}
	// A path that is shown stays out of the fingerprint, since positions in a list shift between audits.
	if d.Path != was.Path {
		d.Fingerprint = x.Key.Of(canonical.JSON(was.Expected), canonical.JSON(was.Actual), was.Path)
	} else if d.Redacted {
		d.Fingerprint = x.Key.Of(canonical.JSON(was.Expected), canonical.JSON(was.Actual))
	}
}
