package stack

import (
	"context"
	"crypto/sha256"
	"sync"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/template"
)

// Templates compares stacks' templates with one set's. Nearly all are the
// same text, so each distinct text is parsed once.
type Templates struct {
	body   string
	set    *template.Template // nil if body does not parse
	setErr error

	mu    sync.Mutex
	diffs map[[sha256.Size]byte]observed.TemplateDiff
}

// NewTemplates prepares comparisons with a set's template, which need not parse.
func NewTemplates(body string) *Templates {
	set, err := template.Parse(body)
	return &Templates{body: body, set: set, setErr: err, diffs: map[[sha256.Size]byte]observed.TemplateDiff{}}
}

func (t *Templates) compare(body string) observed.TemplateDiff {
	key := sha256.Sum256([]byte(body))
	t.mu.Lock()
	defer t.mu.Unlock()
	diff, ok := t.diffs[key]
	if !ok {
		diff = t.diff(body)
		t.diffs[key] = diff
	}
	return diff
}

func (t *Templates) diff(body string) observed.TemplateDiff {
	if template.SameText(t.body, body) {
		return observed.TemplateDiff{}
	}
	if t.setErr != nil {
		return observed.TemplateDiff{Error: "for the StackSet: " + t.setErr.Error()}
	}
	stack, err := template.Parse(body)
	if err != nil {
		return observed.TemplateDiff{Error: err.Error()}
	}
	d := template.Compare(t.set, stack)
	return observed.TemplateDiff{Added: d.Added, Removed: d.Removed, Changed: d.Changed, Sections: d.Sections}
}

func (r *reader) compareTemplate(ctx context.Context) *observed.TemplateDiff {
	body, err := r.template(ctx, r.StackID)
	if err != nil {
		return &observed.TemplateDiff{Failure: awserr.Failure(err)}
	}
	return new(r.Templates.compare(body))
}
