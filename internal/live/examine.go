package live

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/awsclient/awserr"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// examine reads one part, and records any changes, held values and failures. It reports whether
// the part was examined completely.
func (t *Tree) examine(ctx context.Context, p *part) (complete bool) {
	declared, displaced := p.declared()
	c, err := p.read(ctx, declared)
	// The cached listing of the account is trusted only if it shows no difference. It may be out of date, so anything else
	// is confirmed by reading the resource directly.
	if !p.target.since.IsZero() && len(c.changes)+len(c.partialMatches) > 0 {
		p.target.accounts, p.target.since = nil, time.Time{}
		c, err = p.read(ctx, declared)
	}
	stack := p.resource.stack.Live
	if since := p.target.since; !since.IsZero() && (stack.Since.IsZero() || since.Before(stack.Since)) {
		stack.Since = since
	}
	record := observed.LivePart{
		Check: p.check.Name, LogicalID: p.resource.LogicalID, Type: p.resource.Type,
		Name: p.target.id, NoEchoName: p.secretName, Failure: awserr.Failure(err),
	}
	t.addDoubts(p, declared, &record)
	for _, change := range c.changes {
		record.Changes = append(record.Changes, t.change(ctx, p, change, declared, &record))
	}
	texts, err := t.heldTexts(ctx, p, c.reported, declared)
	record.Failure = cmp.Or(record.Failure, awserr.Failure(err))
	if complete = record.Failure == nil && record.Doubts == nil; complete {
		record.Held = append(p.held(c.partialMatches), texts...)
	}
	if p.outside {
		for _, i := range c.asDeclared {
			stack.Gives = append(stack.Gives, t.identity(p, i))
		}
		for n := range displaced {
			stack.Gives = append(stack.Gives, t.identity(p, &displaced[n]))
		}
	}
	if !complete || len(record.Changes)+len(record.Held) > 0 {
		t.Redactor.LivePart(&record)
		if changed := t.searchForHeld(p, &record); complete && !changed && len(record.Changes) == 0 {
			record.Name = ""
		}
		stack.Parts = append(stack.Parts, record)
	}
	return complete
}

// read fetches the live items and compares them with the declared ones. If a call fails, it keeps only the additions,
// because an item that seems to be missing may just not have been read.
func (p *part) read(ctx context.Context, declared []item) (*comparison, error) {
	live, err := p.check.read(ctx, p.target)
	c := compare(declared, live)
	// CloudFormation normally reports a deleted resource. Where it cannot, because the target is outside the tree or was
	// not compared, "not found" is not a failure: the declared items are reported as missing.
	if isGone(err) && (p.outside || p.resource.Row == nil && FullyCompares(p.resource.Type) && len(c.changes) > 0) {
		err = nil
	}
	c.changes = slices.DeleteFunc(c.changes, func(change change) bool {
		isAddition := change.declared == nil && change.within == nil
		return isAddition && p.onlyMissing || !isAddition && err != nil
	})
	slices.SortStableFunc(c.changes, func(a, b change) int {
		return cmp.Compare(a.eitherSide().key(), b.eitherSide().key())
	})
	return c, err
}

func (c change) eitherSide() *item { return cmp.Or(c.declared, c.live) }

func (p *part) hasUnreadableTemplate() bool {
	return slices.ContainsFunc(p.sources, func(s source) bool { return s.templateUnreadable })
}

// addDoubts records a failure or a doubt if a declared value is unknown and a lookup failed or
// the template could not be read.
func (t *Tree) addDoubts(p *part, declared []item, record *observed.LivePart) {
	unresolved := slices.ContainsFunc(declared, func(i item) bool {
		return !i.value.Known() && !i.tolerated && !i.wasReported && i.awsDefault == "" && !i.changesOnDeploy
	})
	switch failure := t.LookupFailure(); {
	case !unresolved:
	case failure != nil:
		record.Failure = cmp.Or(record.Failure, failure)
	case p.hasUnreadableTemplate():
		record.Doubts = []observed.UnknownDeclaration{{
			Key:    "template",
			Detail: "What the stack declares for the resource is not known, since its template could not be read.",
		}}
	}
}

// identity returns a digest that is the same for the same item on the same resource of an
// account, whichever stack sees it.
func (t *Tree) identity(p *part, i *item) string {
	region := p.target.Region
	if p.check.global() {
		region = ""
	}
	text := strings.Join([]string{region, p.check.key(p.target.id), i.key()}, " ")
	return p.check.Name + ":" + t.Redactor.Identity(observed.Mask(text, observed.Where{Account: t.Account}))
}

func (t *Tree) change(
	ctx context.Context, p *part, c change, declared []item, record *observed.LivePart,
) observed.Change {
	i := c.eitherSide()
	out := observed.Change{Name: shownName(i), Reported: c.isReported()}
	if out.Path, out.Type = i.path, c.kind(); c.within != nil {
		out.Path = c.within.path + shownName(c.within) + "/Statement/"
	}
	siblingCouldAdd := c.declared == nil && !c.live.notFromSibling
	defaultIsMissing := c.live == nil && c.declared.isDefault
	mayBeFromOtherStack := c.within == nil && len(p.check.siblings) > 0 && (siblingCouldAdd || defaultIsMissing)
	if out.Reported {
		return out
	}
	secrets, uncertain := secretsIn(p.check, declared), mayBeFromOtherStack && (t.Partial || p.hasUnreadableTemplate())
	// Only a name or a JSON member can be marked as secret, so any other value needs no search.
	if mayBeFromOtherStack && (out.Name != "" || strings.Contains(c.live.show(), "{")) {
		var failure *observed.Failure
		if secrets, failure = t.allSecrets(p.check, declared); failure != nil {
			record.Failure, uncertain, out.Name = cmp.Or(record.Failure, failure), true, ""
		}
	}
	secretName := c.declared == nil && out.Name != "" && secrets.mayName(c.live)
	if uncertain {
		if out.Uncertain = true; secretName {
			out.Name = ""
		}
		return out
	}
	out.Expected, out.Actual, out.Secrets, out.NoEchoName = c.declared.show(), c.live.show(), secrets.members, secretName
	if mayBeFromOtherStack {
		out.Identity = t.identity(p, i)
	}
	if c.declared != nil {
		out.Secrets = append(out.Secrets, firstOf(c.declared.shown, c.declared.value).Secrets()...)
	}
	if c.live != nil {
		out.ItemID = c.live.id
	}
	if c.declared == nil && c.live.document != nil {
		var err error
		out.Document, err = c.live.document(ctx)
		record.Failure = cmp.Or(record.Failure, awserr.Failure(err))
	}
	switch {
	case t.Search == nil:
	case c.declared == nil && c.live.addedBy != nil:
		out.Trail = new(t.Search(p.check.Types[0], p.target.id).Adding(out.Actual, c.live.addedBy))
	default:
		out.Trail = new(t.Search(p.check.Types[0], p.target.id).Of(p.check.events))
	}
	return out
}

func shownName(i *item) string {
	if i.omitName || i.name.HasSecret() {
		return ""
	}
	name, _ := i.name.Text()
	return name
}
