package observe

import (
	"cmp"
	"context"
	"slices"

	"github.com/driftaudit/driftaudit/internal/observe/redact"
	"github.com/driftaudit/driftaudit/internal/observe/stack"
	"github.com/driftaudit/driftaudit/internal/observed"
)

// AWS may repeat a NoEcho value when it says why something failed. This file finds the messages where that can happen.

// record writes a record about this set, and hides the NoEcho values that AWS's messages in it may repeat.
func (s *setRun) record(ctx context.Context, record observed.Record) bool {
	return s.recordWith(ctx, s.messageRedactor(), record)
}

// messageRedactor assumes that a set has a NoEcho parameter until its description says otherwise.
func (s *setRun) messageRedactor() redact.Redactor {
	redactor := s.redactor()
	description := locked(s.auditor, func() *observed.Description { return s.seen.Description })
	description = cmp.Or(description, &observed.Description{HasNoEcho: true})
	redactor.HasNoEcho, redactor.Importers = description.HasNoEcho, description.Importers
	return redactor
}

// A message is what AWS says about an instance. about may block until the instances are listed.
type message struct {
	text  *string
	about func() (_ observed.Instance, known bool)
}

// hideOlderSecrets redacts the messages about outdated stacks that have a NoEcho parameter, which the set's own
// template may no longer have. Only the role can see that.
func (s *setRun) hideOlderSecrets(ctx context.Context, messages []message) {
	redactor := s.messageRedactor()
	if s.settings.RoleName == "" || redactor.HasNoEcho {
		return
	}
	messages = slices.DeleteFunc(messages, func(m message) bool { return *m.text == "" })
	each(ctx, messages, 32, func(m message) {
		if hidden := redactor.WithoutNoEcho(*m.text); hidden != *m.text {
			if i, known := m.about(); !known || i.StackID != "" && !i.Current() && s.mayHaveNoEcho(ctx, i) {
				*m.text = hidden
			}
		}
	})
}

// mayHaveNoEcho is also true for a stack that the audit must not or cannot ask.
func (s *setRun) mayHaveNoEcho(ctx context.Context, i observed.Instance) bool {
	if account, _ := s.directory.Account(i.Account); !s.filter.Includes(i.Where) || account.Closed() {
		return true
	}
	cfg, err := s.config(ctx, i.Account, i.Region)
	return err != nil || stack.MayHaveNoEcho(ctx, cfg, i.StackID)
}
