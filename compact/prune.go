package compact

import (
	"fmt"
	"slices"
)

// How a compaction divides the room that the required steps leave. Rewriting a
// prefix costs over twelve times what reading it from the cache does, so keeping
// more means paying for more, and sooner. Tuned by replaying coding agents' runs.
const (
	// What remains afterwards grows with what it stands for: by keptGrowth for each
	// time that the history has filled the room, from leastKept up to keptFraction.
	leastKept    = 0.3
	keptGrowth   = 0.1
	keptFraction = 0.55
	// recentFraction is for the newest steps, left whole. The summary may have the rest.
	recentFraction  = 0.06
	summaryFraction = leastKept - recentFraction // the least that it gets
	taskFraction    = 0.2                        // a task that was too large to pin
	// cutFraction is how full the room is after an oversized step is cut. That step is
	// the newest thing that the model has, so it gets all that can be spared.
	cutFraction = 0.9
)

// Less than minKept tokens cannot hold a conversation's facts, so a small room stays
// fuller, up to smallKept of it, and pays for more compactions.
const minKept, smallKept = 1500.0, 0.75

// compact tries each way of pruning, least lossy first, until there is room for many more steps.
func (c *compactor) compact() {
	c.Compactions++
	c.CompactedAt = c.Next
	c.focus, c.acts = focusOf(c.Steps), acts{}
	newest, recent := c.recent()
	// A very large newest step raises the goal, so that it does not evict all the others.
	goal := c.totalAt(c.kept())
	if newest >= 0 {
		goal += max(c.Steps[newest].tokens()-c.roomFraction(recentFraction), 0)
	}
	c.dropRepeats(newest)
	c.foldOutputs(recent, goal)
	if c.total > goal {
		c.trimTask()
	}
	if c.total > goal {
		c.summarize(c.cutFor(goal, recent), goal)
	}
	c.countStubs()
	if c.total > c.limit() {
		c.cutNewest()
	}
	if c.total > c.limit() {
		// Not even stubs of the newest step fit, as with hundreds of parallel calls.
		c.summarizeAll()
	}
	c.trimSpareLines()
}

// kept returns the fraction of the room that a compaction leaves full.
func (c *compactor) kept() float64 {
	room := float64(c.roomFraction(1) + 1)
	grown := min(leastKept+keptGrowth*max(float64(c.HistoryTokens)/room-1, 0), keptFraction)
	if c.Shape.Dear {
		// What rewrites cost a call goes by the odds of what is kept to what is freed. This halves them.
		grown = max(grown/(2-grown), leastKept)
	}
	return max(grown, min(minKept/room, smallKept))
}

// trimSpareLines bounds what stubs keep on hand for a later summary, so that a
// saved state stays in proportion to the budget.
func (c *compactor) trimSpareLines() {
	var sizes []int
	for _, s := range c.Steps {
		for _, e := range s.Entries {
			spare := 0
			for _, l := range e.Outline.Lines {
				spare += l.Tokens
			}
			sizes = append(sizes, spare)
		}
	}
	size := commonCap(sizes, 2*c.Shape.Ceiling)
	for i, s := range c.Steps {
		entries := slices.Clone(s.Entries)
		for j, e := range entries {
			entries[j].Outline.Lines = best(e.Outline.Lines, size)
		}
		c.Steps[i].Entries = entries
	}
}

// recent returns the index of the newest step that may be pruned, or -1, and of
// the oldest step that is recent enough to be left whole along with it.
func (c *compactor) recent() (newest, oldest int) {
	newest, oldest = -1, len(c.Steps)
	room := c.roomFraction(recentFraction)
	for i, s := range slices.Backward(c.Steps) {
		if c.required(s) {
			continue
		}
		room -= s.tokens()
		if c.precedesSummary(s) || room < 0 && newest >= 0 {
			break
		}
		newest, oldest = max(newest, i), i
	}
	return newest, oldest
}

// dropRepeats stubs each result before the newest step that a later one repeats
// word for word, or supersedes by answering the very same call.
func (c *compactor) dropRepeats(newest int) {
	sameText := map[string]int{}
	sameCall := map[[2]string]int{}
	for i, s := range slices.Backward(c.Steps) {
		calls := s.calls()
		entries := slices.Clone(s.Entries)
		for j := len(entries) - 1; j > 0; j-- {
			e := entries[j]
			if !s.answers(j) || e.Form == Mended || e.Form == Repeated {
				continue
			}
			content := contentOf(e)
			call := [2]string{calls[e.Call].Name, calls[e.Call].Arguments}
			prunable := i < newest && !s.pinned()
			if later, ok := sameText[content]; ok && prunable {
				e.Outline = c.outlineAt(s, j)
				entries[j] = c.stub(e, Repeated, fmt.Sprintf("Same output as a later call (turn %d)", later), 0)
			} else if later, ok := sameCall[call]; ok && prunable {
				e.Outline = c.outlineAt(s, j)
				entries[j] = c.stub(e, Repeated, fmt.Sprintf("Superseded: this call was made again (turn %d)", later), minStub)
			} else {
				sameText[content] = e.Position
				sameCall[call] = e.Position
			}
		}
		c.replace(i, entries)
	}
}

// contentOf returns a key that is equal for results that say the same.
func contentOf(e entry) string {
	result := e.Message.Results()[0]
	if len(result.Parts) > 1 || result.Text == "" {
		return e.Message.String() // it may hold images, which its text does not tell apart
	}
	return result.Text
}

func (c *compactor) replace(i int, entries []entry) {
	c.total -= c.Steps[i].tokens()
	c.Steps[i].Entries = entries
	c.total += c.Steps[i].tokens()
}

// trimTask cuts down a task that was too large to pin, once it is no longer the
// latest user message. What is left of it stays ahead of the summary.
func (c *compactor) trimTask() {
	for i, s := range c.Steps {
		if c.isTask(s) && !c.required(s) {
			c.replace(i, c.cutStep(s, c.roomFraction(taskFraction)))
		}
	}
}

func (c *compactor) isTask(s step) bool { return s.Entries[0].Person && s.position() <= c.Task }

func (c *compactor) summarizable(s step) bool { return !c.required(s) && !c.isTask(s) }

// cutFor returns how many steps, at most end, must move into the summary for
// the total to be within goal.
func (c *compactor) cutFor(goal, end int) int {
	total := c.total - c.Summary.Size
	most := c.roomFraction(c.kept() - recentFraction)
	freed := c.Summary.Size
	cut := 0
	for ; cut < end && total+min(freed, most) > goal; cut++ {
		if s := c.Steps[cut]; c.summarizable(s) {
			total -= s.tokens()
			freed += s.tokens()
		}
	}
	return cut
}

// cutNewest cuts the newest step down to the room that the others leave.
func (c *compactor) cutNewest() {
	if i, _ := c.recent(); i >= 0 {
		s := c.Steps[i]
		c.replace(i, c.cutStep(s, c.totalAt(cutFraction)-(c.total-s.tokens())))
	}
}
