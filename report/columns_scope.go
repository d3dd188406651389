package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftaudit/driftaudit/internal/xlsx"
)

const gapKindWidth = 29

func gapColumns(x *lookup) []xlsx.Column[Gap] {
	type row = Gap
	return slices.Concat([]xlsx.Column[row]{
		textColumn("Gap ID", idWidth, func(g *row) string { return g.ID }),
		textColumn("Kind", gapKindWidth, func(g *row) string { return string(g.Kind) }),
		cellColumn("Blocking", 11, func(g *row) xlsx.Cell {
			if g.Blocking {
				return xlsx.Bool(true).With(xlsx.Bad)
			}
			return xlsx.Bool(false)
		}),
		countColumn("Count", func(g *row) int { return g.Count }),
		wrappedColumn("StackSet", setWidth, func(g *row) string { return g.StackSet }),
		wrappedColumn("What was not seen", sentenceWidth, func(g *row) string { return g.Detail }),
		wrappedColumn("Remedy", sentenceWidth, func(g *row) string { return g.Remedy }),
		clippedColumn("Accounts", sentenceWidth, func(g *row) string { return accountList(x, listOrSingle(g.Accounts, g.Account)) }),
		listColumn("Regions", nameWidth, func(g *row) []string { return listOrSingle(g.Regions, g.Region) }),
		wrappedColumn("Logical ID", nameWidth, func(g *row) string { return g.LogicalID }),
	}, decisionColumns(func(g *row) *Decision { return g.Decision }))
}

// accountList starts a long list with its length, since a row shows only the first few.
func accountList(x *lookup, ids []string) string {
	var labels []string
	for _, id := range ids {
		labels = append(labels, x.accountLabel(id))
	}
	if len(ids) > 3 {
		return formatCell("%d accounts: %s", len(ids), strings.Join(labels, ", ")).String()
	}
	return strings.Join(labels, ", ")
}

func listOrSingle(all []string, one string) []string {
	if len(all) == 0 && one != "" {
		return []string{one}
	}
	return all
}

func stackSetColumns(x *lookup) []xlsx.Column[StackSet] {
	type row = StackSet
	fromAWS := func(header string, count func(*AWSCounts) int) xlsx.Column[row] {
		return cellColumn(header, countWidth, func(s *row) xlsx.Cell {
			if s.AWSCounts == nil {
				return xlsx.Cell{}
			}
			return xlsx.Int(count(s.AWSCounts))
		})
	}
	return slices.Concat([]xlsx.Column[row]{
		wrappedColumn("StackSet", 40, func(s *row) string { return s.Name }),
		textColumn("Admin Region", regionWidth, func(s *row) string { return s.AdminRegion }),
		enumColumn("Outcome", 16, func(s *row) SetOutcome { return s.Outcome }),
		countColumn("Instances in scope", func(s *row) int { return s.Instances.Total }),
		countColumn("In sync", func(s *row) int { return s.Instances.InSync }),
		countColumn("Of which sampled", func(s *row) int { return s.Instances.InSyncSampled }),
		highlightedCountColumn("Resources not checked", xlsx.Warn, func(s *row) int { return x.uncompared[s.ID] }),
		highlightedCountColumn("Drifted", xlsx.Bad, func(s *row) int { return s.Instances.Drifted }),
		highlightedCountColumn("Not checked", xlsx.Warn, func(s *row) int { return s.Instances.NotChecked }),
		countColumn("Filtered out", func(s *row) int { return s.FilteredOut }),
		cellColumn("Ties out with AWS", countWidth, tieOutCell),
		fromAWS("AWS: total", func(c *AWSCounts) int { return c.Total }),
		fromAWS("AWS: in sync", func(c *AWSCounts) int { return c.InSync }),
		fromAWS("AWS: drifted", func(c *AWSCounts) int { return c.Drifted }),
		fromAWS("AWS: failed", func(c *AWSCounts) int { return c.Failed }),
		fromAWS("AWS: in progress", func(c *AWSCounts) int { return c.InProgress }),
		wrappedColumn("Owner", 18, func(s *row) string { return s.Owner }),
		flagColumn("Control Tower's", func(s *row) bool { return s.ControlTower }),
		textColumn("Permission model", 19, func(s *row) string { return s.PermissionModel }),
		textColumn("Called as", 19, func(s *row) string { return s.CallAs }),
	}, namedAccountColumns(x, "Admin account", func(s *row) string { return s.AdminAccount }),
		namedAccountColumns(x, "Owning account", func(s *row) string { return s.OwningAccount }), []xlsx.Column[row]{
			wrappedColumn("Operation ID", 40, func(s *row) string { return s.OperationID }),
			textColumn("Operation status", 13, func(s *row) string { return s.OperationStatus }),
			flagColumn("Adopted", func(s *row) bool { return s.Adopted }),
			timeColumn("Started", func(s *row) time.Time { return s.OperationStartedAt }),
			timeColumn("Ended", func(s *row) time.Time { return s.OperationEndedAt }),
			wrappedColumn("StackSet ID", commandWidth, func(s *row) string { return s.ID }),
		})
}

func tieOutCell(s *StackSet) xlsx.Cell {
	switch {
	case s.AWSCounts == nil:
		return xlsx.Text("no counts").With(xlsx.Muted)
	case s.TiesOut:
		return xlsx.Bool(true).With(xlsx.Good)
	default:
		return xlsx.Bool(false).With(xlsx.Bad)
	}
}

// setResource is a template's resource together with its set.
type setResource struct {
	*TemplateResource
	Set *StackSet
}

func setResources(sets []StackSet) []setResource {
	var rows []setResource
	for i := range sets {
		for j := range sets[i].Resources {
			rows = append(rows, setResource{&sets[i].Resources[j], &sets[i]})
		}
	}
	return rows
}

func coverageColumns(x *lookup) []xlsx.Column[setResource] {
	type row = setResource
	return append([]xlsx.Column[row]{
		wrappedColumn("StackSet", 40, func(r *row) string { return r.Set.Name }),
		wrappedColumn("Logical ID", setWidth, func(r *row) string { return r.LogicalID }),
		wrappedColumn("Resource type", 34, func(r *row) string { return r.ResourceType }),
		enumColumn("Coverage", 16, func(r *row) Comparison { return r.Coverage }),
		wrappedColumn("Note", 46, func(r *row) string { return r.Note }),
		textColumn("Admin Region", regionWidth, func(r *row) string { return r.Set.AdminRegion }),
	}, namedAccountColumns(x, "Owning account", func(r *row) string { return r.Set.OwningAccount })...)
}

func instanceColumns(x *lookup) []xlsx.Column[Instance] {
	type row = Instance
	// An instance that was not read has no counts, which is not the same as zero.
	resources := func(header string, tone xlsx.Tone, count func(*ResourceCounts) int) xlsx.Column[row] {
		return cellColumn(header, countWidth, func(i *row) xlsx.Cell {
			if i.Resources.Basis != BasisRead {
				return xlsx.Cell{}
			}
			return highlightedCount(count(&i.Resources), tone)
		})
	}
	return slices.Concat([]xlsx.Column[row]{
		wrappedColumn("StackSet", 34, func(i *row) string { return i.StackSet }),
	}, namedAccountColumns(x, "Account", func(i *row) string { return i.Account }), []xlsx.Column[row]{
		textColumn("Region", regionWidth, func(i *row) string { return i.Region }),
		enumColumn("Status", 14, func(i *row) Status { return i.Status }),
		textColumn("Reason not checked", gapKindWidth, func(i *row) string { return string(i.Reason) }),
		textColumn("Basis", 10, func(i *row) string { return string(i.Resources.Basis) }),
		resources("Resources checked", xlsx.Plain, func(c *ResourceCounts) int { return c.Checked }),
		resources("Resources not checked", xlsx.Warn, func(c *ResourceCounts) int { return c.NotChecked }),
		textColumn("AWS status (any age)", 14, func(i *row) string { return i.AWSStatus }),
		timeColumn("Checked by AWS", func(i *row) time.Time { return i.CheckedAt }),
		flagColumn("Second try", func(i *row) bool { return i.SecondTry }),
		textColumn("Operation ID", 44, func(i *row) string { return x.set(i.StackSetID).OperationID }),
		textColumn("Stack ARN", 145, func(i *row) string { return i.StackID }),
		textColumn("Re-perform", 180, func(i *row) string { return instanceCommand(x.set(i.StackSetID), i) }),
	})
}

// instanceCommand shows the instance as AWS has it. Like a finding's commands, it starts with the account to run it in.
func instanceCommand(set *StackSet, i *Instance) string {
	quote := shellescape.Quote
	command := "aws cloudformation describe-stack-instance --stack-set-name " + quote(i.StackSet) +
		" --stack-instance-account " + quote(i.Account) + " --stack-instance-region " + quote(i.Region) +
		" --call-as " + quote(cmp.Or(set.CallAs, "SELF"))
	if set.AdminRegion != "" {
		command += " --region " + quote(set.AdminRegion)
	}
	if set.AdminAccount != "" {
		command = "IN_ACCOUNT=" + quote(set.AdminAccount) + " " + command
	}
	return command
}

func accountColumns() []xlsx.Column[Account] {
	type row = Account
	return []xlsx.Column[row]{
		accountColumn("Account", func(a *row) string { return a.ID }),
		wrappedColumn("Account name", setWidth, func(a *row) string { return a.Name }),
		textColumn("State", 23, func(a *row) string { return a.State }),
		wrappedColumn("OU", valueWidth, func(a *row) string { return a.OUPath }),
		wrappedColumn("Owner", nameWidth, func(a *row) string { return a.Owner }),
		wrappedColumn("Role assumed", sentenceWidth, func(a *row) string { return a.RoleARN }),
	}
}

func searchColumns(x *lookup) []xlsx.Column[Search] {
	type row = Search
	return append(namedAccountColumns(x, "Account", func(s *row) string { return s.Account }),
		textColumn("Called as", 19, func(s *row) string { return s.CallAs }),
		countColumn("StackSets found", func(s *row) int { return s.StackSets }),
		listColumn("Regions searched", commandWidth, func(s *row) []string { return s.Regions }),
		listColumn("Regions that could not be searched", valueWidth, func(s *row) []string { return s.FailedRegions }),
	)
}
