package judge

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/driftaudit/driftaudit/internal/history"
	"github.com/driftaudit/driftaudit/internal/judge/advice"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/text/digest"
	"github.com/driftaudit/driftaudit/report"
)

// examineDefinition compares an instance's template and parameters with its set's. An outdated instance may rightly
// have older ones, so it is compared with what earlier audits saw.
func (r *result) examineDefinition(x *expectations) {
	if x.set == nil || r.read.Template == nil {
		return
	}
	findings, parts, record := len(r.findings), maps.Clone(r.parts), r.record
	r.examineTemplate(x)
	if p := r.read.Parameters; p != nil && p.Failure != nil {
		r.gaps = append(r.gaps, failedInMember("The stack's parameters could not be compared", p.Failure))
	} else if p != nil {
		r.examineParameters(p, x)
	}
	if r.redeployed != nil && len(r.findings) > findings {
		r.findings, r.parts, r.record, r.gaps = r.findings[:findings], parts, record, append(r.gaps, *r.redeployed)
	}
}

func (r *result) examineTemplate(x *expectations) {
	t, own, p := r.read.Template, r.read.StackTemplate, part{kind: templatePart}
	f := report.Finding{Kind: report.KindTemplateDiverged, CheckedAt: r.readBy(r.checkedAt)}
	var fingerprint string
	if own != "" {
		fingerprint = "text." + own[:min(len(own), 16)]
	}
	switch {
	case t.Failure != nil:
		r.gaps = append(r.gaps, failed(report.GapUnreadable, "The stack's template could not be fetched", t.Failure))
	case t.Same():
		r.parts[p], r.record.Template = partSame, cmp.Or(own, x.set.StackTemplate)
	case !r.outdated && t.Error != "":
		r.gaps = append(r.gaps, cause{
			kind: report.GapTemplateUnreadable, key: "stack", remedy: advice.CompareTemplateByHand,
			detail: "The stack's template could not be compared, and its text differs from the StackSet's: " + t.Error,
		})
	case !r.outdated:
		f.Expected, f.Actual = "the StackSet's template", describeDiff(t)
		r.addFinding(p, f, fingerprint)
	case own == "":
	case own == x.earlier.Template || own == x.setBefore.Template:
		r.parts[p], r.record.Template = partSame, own
	case x.earlier.Template == "" && !x.hadFinding(p):
		r.parts[p], r.record.Template = partImpossible, own
		r.gaps = append(r.gaps, outdatedFirstSeen)
	default:
		f.Expected, f.Actual = "the template that earlier audits saw", "another template"
		f.Note = "The instance is outdated, and has neither the StackSet's template nor the one that it had before. " +
			"A deployment between two audits can also cause this. Compared with the StackSet's, " +
			cmp.Or(t.Error, describeDiff(t)) + "."
		r.addFinding(p, f, fingerprint)
	}
}

var outdatedFirstSeen = cause{
	kind: report.GapCoverageUncertain, key: "outdated", remedy: advice.KeepBaseline,
	detail: "An outdated instance has an older template or older parameters than the StackSet, and no earlier audit " +
		"saw them.",
}

func describeDiff(t *observed.TemplateDiff) string {
	var parts []string
	describe := func(label string, names []string) {
		if len(names) > 0 {
			parts = append(parts, label+": "+strings.Join(names, ", "))
		}
	}
	describe("changed", t.Changed)
	describe("added", t.Added)
	describe("removed", t.Removed)
	describe("other sections", t.Sections)
	return strings.Join(parts, "; ")
}

// parametersPath starts the path of a PARAMETER_DIVERGED finding.
const parametersPath = "/Parameters"

func definitionOf(set *observed.Description) history.Definition {
	values := url.Values{}
	for name, value := range set.Parameters.Digests {
		values.Set(name, value)
	}
	return history.Definition{Template: set.StackTemplate, Parameters: values.Encode()}
}

// examineParameters reports the values that are not the set's. An outdated instance may keep those that it had.
func (r *result) examineParameters(p *observed.Parameters, x *expectations) {
	r.parts[part{kind: parameterPart}], r.record.Overridden = partSame, len(p.Overrides) > 0
	r.record.Parameters = x.setNow.Parameters
	if len(p.Digests)+len(p.Diverged)+len(p.Unknown) == 0 {
		return
	}
	digests := parseValues(x.setNow.Parameters)
	for name, value := range p.Digests {
		digests.Set(name, value)
	}
	for _, d := range p.Diverged {
		if name := d.Path[1:]; r.outdated {
			digests.Set(name, r.compareOutdatedParameter(d, digests.Get(name), x))
		} else {
			digests.Set(name, "")
			r.addParameter(d, "Neither the StackSet nor an override gives the stack this value. "+
				"CloudFormation compares the stack with its own value.")
		}
	}
	for _, name := range p.Unknown {
		if own := p.Digests[name]; r.outdated && own != "" {
			d := observed.Difference{Path: "/" + name, Actual: "another value", Fingerprint: "text." + digest.ID("v", own)[2:]}
			digests.Set(name, r.compareOutdatedParameter(d, own, x))
		} else {
			r.parts[part{parameterPart, "/" + name}] = partImpossible
		}
	}
	if r.record.Parameters = digests.Encode(); len(p.Unknown) > 0 && !r.outdated {
		r.gaps = append(r.gaps, cause{
			kind: report.GapCoverageUncertain, key: "parameters", remedy: advice.CompareParametersByHand,
			detail: "These parameters were not compared, since the StackSet's values are not known: " +
				strings.Join(p.Unknown, ", ") + ".",
		})
	}
}

func parseValues(query string) url.Values {
	values, _ := url.ParseQuery(query) // Encode wrote it
	return values
}

// compareOutdatedParameter compares an outdated instance's value with the one that earlier audits saw. own is the
// value's digest. It returns the digest that later audits should compare with.
func (r *result) compareOutdatedParameter(d observed.Difference, own string, x *expectations) string {
	name, p, earlier := d.Path[1:], part{parameterPart, d.Path}, parseValues(x.earlier.Parameters)
	switch was := earlier.Get(name); {
	case was == own, was != "" && !r.record.Overridden && own == parseValues(x.setBefore.Parameters).Get(name):
		return own
	case !earlier.Has(name) && !x.hadFinding(p):
		r.addOnce(outdatedFirstSeen)
		return own
	case was != "" && !history.Differ(was, own):
		r.parts[p] = partFailed
		r.addOnce(cause{
			kind: report.GapNotExamined, key: "key", remedy: advice.GiveFingerprintKey,
			detail: "An outdated instance has a hidden parameter, which earlier audits saw under another fingerprint key.",
		})
	default:
		d.Type, d.Expected = "NOT_EQUAL", "the value that earlier audits saw"
		r.addParameter(d, "The instance is outdated, and has neither the StackSet's value nor the one that it had before. "+
			"A deployment between two audits can also cause this.")
	}
	return earlier.Get(name)
}

func (r *result) addOnce(c cause) {
	if !slices.ContainsFunc(r.gaps, func(other cause) bool { return other.key == c.key }) {
		r.gaps = append(r.gaps, c)
	}
}

func (r *result) addParameter(d observed.Difference, note string) {
	r.addFinding(part{parameterPart, d.Path}, report.Finding{
		Kind: report.KindParameterDiverged, CheckedAt: r.readBy(r.checkedAt), Path: parametersPath + d.Path,
		DifferenceType: d.Type, Expected: d.Expected, Actual: d.Actual, Redacted: d.Redacted, Note: note,
	}, d.Fingerprint)
}

func (x *expectations) hadFinding(p part) bool {
	return slices.ContainsFunc(x.findings, func(f *history.Finding) bool {
		own, inStack := partOf(&f.Finding)
		return inStack && own == p
	})
}
