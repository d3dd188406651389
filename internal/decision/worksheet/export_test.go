package worksheet

import "github.com/driftaudit/driftaudit/internal/decision"

// The tests read through package files, which imports this one, so they stand outside it.

type Origin = origin

const (
	Blank, Carried, Copied = blank, carried, copied

	DecisionsSheet, GuideSheet, CutMark         = decisionsSheet, guideSheet, cutMark
	MaxReadRows, MaxColumns                     = maxReadRows, maxColumns
	MaxWrittenRows, MaxShownRunes, MaxTextBytes = maxWrittenRows, maxShownRunes, maxTextBytes
)

var BuildRows, LeftOutText = buildRows, leftOutText

// IDAndDigest gives those cells of a row at revision 1 that is bound to "v-1".
func IDAndDigest(m decision.Match, from Origin, prefilled decision.Answer) (id, digest string) {
	return idOf(m), stamp{match: m, origin: from, revision: 1, boundTo: []string{"v-1"}}.text(prefilled)
}
