package redact

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/digest"
)

// Identity returns a digest of a text that may hold a secret, so that equal texts can be
// matched without recording them.
func (x Redactor) Identity(text string) string {
	return digest.ID("i", cmp.Or(x.Key.Of(text), text))[2:]
}

// LivePart removes secrets from what a live check found, in place.
func (x Redactor) LivePart(p *observed.LivePart) {
	var names []string
	if p.NoEchoName {
		names = []string{p.Name, p.Name[strings.LastIndexAny(p.Name, ":/")+1:]}
	}
	values := liveValues{Redactor: x, resourceType: p.Type, secretNames: names}
	for i := range p.Changes {
		values.change(&p.Changes[i])
	}
	for i := range p.Held {
		h := &p.Held[i]
		values.redact(h.Path, h.Secrets, &h.Redacted, &h.Fingerprint, &h.Value)
		h.Secrets = nil
		x.trail(h.Trail)
	}
	for i := range p.Doubts {
		x.text(&p.Doubts[i].Detail)
	}
	if p.Failure != nil && p.NoEchoName {
		failure := *p.Failure // others may share it
		failure.Message = values.name(failure.Message)
		p.Failure = &failure
	}
	p.Name, p.NoEchoName = values.name(p.Name), false
}

// liveValues redacts the values of one resource. secretNames are the resource's own, if a NoEcho parameter gives them.
type liveValues struct {
	Redactor
	resourceType string
	secretNames  []string
	// onlyDocuments hides every value that is not a document, since it names an item whose name is secret.
	onlyDocuments bool
}

func (v liveValues) change(c *observed.Change) {
	if v.onlyDocuments = c.NoEchoName; c.NoEchoName { // the name identifies the finding, so a tag takes its place
		c.Name, c.ItemID = Placeholder+v.tag(c.Name), ""
	}
	c.Path, c.Name, c.ItemID = v.name(c.Path), v.name(c.Name), v.name(c.ItemID)
	v.redact(c.Path, c.Secrets, &c.Redacted, &c.Fingerprint, &c.Expected, &c.Actual, &c.Document)
	c.Secrets, c.NoEchoName = nil, false
	v.trail(c.Trail)
}

func (v liveValues) withoutNames(s string) string {
	for _, name := range v.secretNames {
		s = hideName(s, name)
	}
	return s
}

func (v liveValues) name(s string) string { return v.scrub(ID(v.withoutNames(s))) }

// redact cleans several texts that belong together. If it hides anything, it sets one fingerprint for all of them.
func (v liveValues) redact(path string, secrets []string, redacted *bool, fingerprint *string, texts ...*string) {
	// Use only the first step of the path, which is a property name from AWS. A later step may be a name that a user
	// chose, such as a policy called SecretsAccess, which does not make the value secret.
	property, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	at := ruleFor(Property{ResourceType: v.resourceType, Path: property})
	c := cleaner{resourceType: v.resourceType, resolved: setOf(strings.Join(secrets, " "))}
	var inTheClear []string
	hides := false
	for _, text := range texts {
		was := *text
		switch {
		case was != "" && (slices.Contains(secrets, "") || v.onlyDocuments && !isDocument(was)):
			*text = Placeholder
		case isDocument(was):
			*text = v.scrub(c.cleanUntilStable(v.withoutNames(was), at))
		default: // a name, an ARN or a digest
			*text = v.name(was)
		}
		inTheClear, hides = append(inTheClear, was), hides || *text != was
	}
	if hides && !*redacted { // if it was redacted before, keep the fingerprint of the original values
		*redacted, *fingerprint = true, v.Key.Of(inTheClear...)
	}
}
