package live

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/property"
	"github.com/driftaudit/driftaudit/internal/text/digest"
)

// clockSlack allows for a difference between CloudFormation's clock and a service's.
const clockSlack = 5 * time.Second

// held returns the live values that cannot be worked out from the template. See observed.Held.
func (p *part) held(matches []partialMatch) (all []observed.TrackedValue) {
	values := map[string]property.Value{}
	for _, h := range matches {
		d, unknowns := h.declared, h.declared.value.Unknowns().String()
		path := d.path
		if d.inList() {
			// Identify the item by its unknown parts, so that its path stays the same when a deployment changes the rest. If
			// another item has the same unknown parts, use the whole value.
			name := unknowns
			if slices.ContainsFunc(matches, func(other partialMatch) bool {
				return other.declared != d && other.declared.value.Unknowns().String() == unknowns
			}) {
				name = d.value.String()
			}
			path += digest.ID("h", observed.Mask(name+" "+p.outsideName(), p.target.Where))[2:10]
		}
		at := slices.IndexFunc(all, func(other observed.TrackedValue) bool { return other.Path == path })
		if at < 0 {
			at, all = len(all), append(all, observed.TrackedValue{SeenValue: observed.SeenValue{Path: path}})
		}
		held := &all[at]
		for _, l := range h.live {
			values[path] = property.List(values[path], d.value.Beyond(l.value))
			held.Touched = held.Touched || l.changedAt.After(p.resource.DeployedAt.Add(clockSlack))
		}
		held.Value = observed.Mask(values[path].NotEmpty().Or(property.Text(observed.NoValue)).String(), p.target.Where)
		held.Usual, held.Secrets = held.Value == d.awsDefault, append(held.Secrets, d.value.Secrets()...)
		switch {
		case d.changesOnDeploy && !held.Touched:
			held.Source = digest.ID("s", held.Value)
		case !d.changesOnDeploy && d.awsDefault == "":
			held.Source = digest.ID("s", p.resource.stack.ID, p.target.id, unknowns)
		}
	}
	return all
}

// heldTexts gives the text of each policy that CloudFormation reports only by name. Someone may accept
// that finding, and the acceptance must not cover whatever the policy says later.
func (t *Tree) heldTexts(
	ctx context.Context, p *part, reported []*item, declared []item,
) (all []observed.TrackedValue, _ error) {
	reported = slices.DeleteFunc(reported, func(l *item) bool { return l.document == nil || l.statements != nil })
	if len(reported) == 0 {
		return nil, nil
	}
	secrets, failure := t.allSecrets(p.check, declared)
	if failure != nil {
		return nil, failure
	}
	for _, l := range reported {
		text, err := l.document(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, observed.TrackedValue{Secrets: secrets.members, SeenValue: observed.SeenValue{
			Path: "/PolicyText/" + shownName(l), Value: observed.Mask(text, p.target.Where),
		}})
	}
	return all, nil
}

// outsideName returns the id of a target outside the tree, to distinguish it from the same sibling's other targets. It
// is empty for any other target, and if the id is secret.
func (p *part) outsideName() string {
	if !p.outside || p.secretName {
		return ""
	}
	return p.target.id
}

// searchForHeld searches CloudTrail for each held value that has changed since it was first seen. It
// reports whether any has changed.
func (t *Tree) searchForHeld(p *part, record *observed.LivePart) (changed bool) {
	if len(record.Held) == 0 {
		return false
	}
	references := t.Held.All()
	resource := strings.TrimPrefix(p.resource.stack.Path+"/"+record.LogicalID, "/")
	for n := range record.Held {
		h := &record.Held[n]
		sighting := observed.Reference{Resource: resource, Check: record.Check, SeenValue: h.SeenValue}
		if at := observed.FindReference(references, sighting); at >= 0 && references[at].Digest() != h.Digest() {
			if changed = true; t.Search != nil {
				h.Trail = new(t.Search(p.check.Types[0], p.target.id).Of(p.check.events))
			}
		}
	}
	return changed
}
