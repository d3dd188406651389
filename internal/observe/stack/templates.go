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
	set *template.Template

	mu    sync.Mutex
	diffs map[[sha256.Size]byte]observed.TemplateDiff
}

// NewTemplates prepares comparisons with a set's template.
func NewTemplates(set *template.Template) *Templates {
	return &Templates{set: set, diffs: map[[sha256.Size]byte]observed.TemplateDiff{}}
}

func (t *Templates) compare(body string) observed.TemplateDiff {
	key := sha256.Sum256([]byte(body))
	t.mu.Lock()
	defer t.mu.Unlock()
	diff, ok := t.diffs[key]
	if ok {
		return diff
	}
	if stack, err := template.Parse(body); err != nil {
		diff.Error = err.Error()
	} else {
		d := template.Compare(t.set, stack)
		diff = observed.TemplateDiff{Added: d.Added, Removed: d.Removed, Changed: d.Changed, Sections: d.Sections}
	}
	t.diffs[key] = diff
	return diff
}

func (r *reader) compareTemplate(ctx context.Context) *observed.TemplateDiff {
	body, err := r.template(ctx, r.StackID)
	if err != nil {
		return &observed.TemplateDiff{Failure: awserr.Failure(err)}
	}
	return new(r.Templates.compare(body))
}
