package observe

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/driftaudit/driftaudit/internal/awsclient/paging"
	"github.com/driftaudit/driftaudit/internal/awsclient/throttle"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/stackset"
)

const pageRows = 100

// listPopulation records the set's instances, so that the report can name them even if the detection's results are
// never read. If inScope is not nil, it is called once, at the first page that has an instance in scope. After that the
// listing has the lowest priority.
func (s *setRun) listPopulation(ctx context.Context, inScope func()) error {
	class := detectionCalls
	ranked := throttle.WithPriority(ctx, func() int { return priority(class, 0) })
	return s.recordPopulation(ranked, func(rows []observed.Instance) {
		if class == detectionCalls && inScope != nil && s.filter.IncludesAny(rows) {
			class = backgroundCalls
			inScope()
		}
	})
}

// recordPopulation lists the set's instances, and calls after with each page. It may narrow the listing to the scope
// only if no detection is to run, because a detection checks every instance.
func (s *setRun) recordPopulation(ctx context.Context, after func([]observed.Instance)) error {
	filters := everyInstance
	if s.direct || !s.scope.IncludesSet(s.found.Name) {
		filters = s.cheapestListing()
	}
	return s.recordInstances(ctx, "", filters, after)
}

var everyInstance = []stackset.InstanceFilter{{}}

// cheapestListing asks for each account or each Region in scope, if that is
// likely to take fewer calls than listing the whole set.
func (s *setRun) cheapestListing() []stackset.InstanceFilter {
	members := len(s.directory.Members())
	regions := max(len(cmp.Or(s.seen.Description, &observed.Description{}).Regions), 1)
	best, calls := everyInstance, ceilDiv(members*regions, pageRows)
	if n := len(s.scope.Regions) * ceilDiv(members, pageRows); n > 0 && n < calls && s.scope.Recheck == nil {
		best = paging.Convert(s.scope.Regions, func(region string) stackset.InstanceFilter {
			return stackset.InstanceFilter{Region: region}
		})
		calls = n
	}
	if accounts, ok := s.filter.Named(); ok && len(accounts) < calls {
		best = paging.Convert(accounts, func(account string) stackset.InstanceFilter {
			return stackset.InstanceFilter{Account: account}
		})
	}
	return best
}

// recordInstances lists the instances for each filter in turn. It records each page, and then calls after with it.
func (s *setRun) recordInstances(
	ctx context.Context, operation string, filters []stackset.InstanceFilter, after func([]observed.Instance),
) error {
	rows := func(yield func(observed.Instance, error) bool) {
		for _, filter := range filters {
			for i, err := range s.client.Instances(ctx, filter) {
				if !yield(observed.Instance{
					Where: observed.Where{Account: i.Account, Region: i.Region}, StackID: i.StackID,
					Status: i.Status, DetailedStatus: i.DetailedStatus, Reason: i.Reason,
					DriftStatus: i.DriftStatus, CheckedAt: i.CheckedAt,
				}, err) {
					return
				}
			}
		}
	}
	return inPages(ctx, rows, func(page *observed.Page[observed.Instance]) {
		page.Ref, page.InPart = s.ref(operation), !slices.Equal(filters, everyInstance)
		messages := make([]message, len(page.Rows))
		for n, i := range page.Rows {
			messages[n] = message{&page.Rows[n].Reason, func() (observed.Instance, bool) { return i, true }}
		}
		s.hideOlderSecrets(ctx, messages)
		if s.record(ctx, observed.Record{Instances: page}) && after != nil {
			after(page.Rows)
		}
	})
}

// inPages records a listing a page at a time, as it arrives.
func inPages[T observed.Instance | observed.Result](
	ctx context.Context, rows iter.Seq2[T, error], record func(*observed.Page[T]),
) error {
	page := &observed.Page[T]{}
	for row, err := range rows {
		if err != nil {
			return err
		}
		if page.Rows = append(page.Rows, row); len(page.Rows) == pageRows {
			if record(page); ctx.Err() != nil {
				return context.Cause(ctx)
			}
			page = &observed.Page[T]{Number: page.Number + 1}
		}
	}
	page.Last = true
	record(page)
	return context.Cause(ctx)
}

// size counts the set's instances if they have all been listed, and otherwise estimates them from its targets. A wrong
// estimate affects only the speed, because the concurrency limit that is sent to AWS keeps the set within its budget.
func (s *setRun) size() regionSizes {
	perRegion := map[string]int{}
	whole := locked(s.auditor, func() bool {
		for _, i := range s.seen.Population.Seen() {
			perRegion[i.Region]++
		}
		return s.seen.Population.Whole
	})
	if !whole {
		d := s.seen.Description
		targeted := s.directory.Targeted(d.Targets, s.identity.Management)
		regions := slices.Concat(d.Regions, slices.Collect(maps.Keys(targeted)), slices.Collect(maps.Keys(perRegion)))
		for _, region := range regions {
			accounts := len(targeted[region])
			if accounts == 0 {
				accounts = max(len(s.directory.Members()), pageRows)
			}
			perRegion[region] = max(perRegion[region], accounts)
		}
	}
	return slices.Collect(maps.Values(perRegion))
}
