package journal

import (
	"cmp"
	"fmt"

	"github.com/driftaudit/driftaudit/internal/observed"
)

// lists numbers the lists of resources that reads have in common, from 1.
// A read also leaves out its set and operation if the read before had the same.
type lists struct {
	ref     observed.Ref
	all     [][]observed.Resource
	numbers map[string]int
}

func listKey(resources []observed.Resource) string {
	var key []byte
	for _, r := range resources {
		key = append(append(append(append(key, r.LogicalID...), 0), r.Type...), 0)
	}
	return string(key)
}

// eachList visits the lists of a record, each with its number.
func eachList(record observed.Record, visit func(number *int, resources *[]observed.Resource)) {
	if record.AnyRead() == nil {
		return
	}
	for _, stack := range record.AnyRead().Stacks(observed.Window{}) {
		for n := range stack.InSync {
			visit(&stack.InSync[n].List, &stack.InSync[n].Resources)
		}
		if stack.Inventory != nil {
			visit(&stack.Inventory.List, &stack.Inventory.WithoutRow)
		}
	}
}

// abbreviate numbers a record's lists, and empties those that an earlier line spelled out.
func (l *lists) abbreviate(record observed.Record) {
	if record.Read != nil && record.Read.Ref == l.ref {
		record.Read.Ref = observed.Ref{}
	}
	next := len(l.all)
	eachList(record, func(number *int, resources *[]observed.Resource) {
		if *number = l.numbers[listKey(*resources)]; *number > 0 {
			*resources = nil
		} else if len(*resources) > 0 {
			next++
			*number = next
		}
	})
}

// expand undoes abbreviate. Records then share one copy of each list.
func (l *lists) expand(record observed.Record) (err error) {
	if record.Read != nil {
		l.ref = cmp.Or(record.Read.Ref, l.ref)
		record.Read.Ref = l.ref
	}
	eachList(record, func(number *int, resources *[]observed.Resource) {
		switch spelled := len(*resources) > 0; {
		case *number == 0:
		case spelled && *number == len(l.all)+1:
			l.all, l.numbers[listKey(*resources)] = append(l.all, *resources), *number
		case !spelled && *number > 0 && *number <= len(l.all):
			*resources = l.all[*number-1]
		default:
			err = fmt.Errorf("list %d of resources is out of order", *number)
		}
	})
	return err
}
