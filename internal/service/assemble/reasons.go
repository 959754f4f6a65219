package assemble

import (
	"fmt"
	"slices"

	"github.com/winnow/winnow/budget"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// Reason is why a candidate was left out, without the figures of any one call.
type Reason string

// The reasons for which a candidate may not compete for room, and then those for which it loses.
const (
	BelowFloor    Reason = "below min_relevance"
	NotAsked      Reason = "the message asks for nothing"
	notRelevant   Reason = "not relevant enough"
	pastAllowance Reason = "past its source's allowance"
	farBelow      Reason = "ranked far below the best"

	Held      = Reason(budget.Held)
	Duplicate = Reason(budget.Duplicate)
	noRoom    = Reason(budget.NoRoom)
	overtaken = Reason(budget.Overtaken)
)

// reasonFor says why a candidate was left out, and names the limit that it met.
func (j *job) reasonFor(r rejection) string {
	switch r.reason {
	case pastAllowance:
		return fmt.Sprintf("past the %.0f tokens allowed for hits of this relevance", r.allowance)
	case overtaken:
		return "no room in " + j.limit() + " for both it and the later statement on its subject"
	case noRoom:
		// That there was no room does not explain why something less relevant had some.
		lesser := func(p *winnowv1.Piece) bool {
			return !p.Earlier && p.Relevance > 0 && p.Relevance < r.hit().Relevance
		}
		if slices.ContainsFunc(j.receipt.Included, lesser) {
			return "no room left in " + j.limit() + ": others were worth more for their size"
		}
		return "no room left in " + j.limit()
	}
	return string(r.reason)
}
