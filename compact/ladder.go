package compact

import (
	"fmt"
	"slices"
	"strings"
)

// How a compaction divides the room that the required steps leave. Rewriting a
// prefix costs over twelve times what reading it from the cache does, so keeping
// more means paying for more, and sooner. Tuned by replaying coding agents' runs.
const (
	keptPart    = 0.52  // all that remains afterwards
	recentPart  = 0.13  // the newest steps, left whole
	summaryPart = 0.38  // the summary
	taskPart    = 0.2   // a task that was too large to pin
	stubPart    = 0.006 // each stub
	focusPart   = 0.2   // and more for a stub that is wholly in focus
	// cutPart is how full the room is after an oversized step is cut. That step is
	// the newest thing that the model has, so it gets all that can be spared.
	cutPart = 0.9
)

// A stub's telling lines get stubPart of the room, within these bounds.
const minStub, maxStub = 40, 200

// compact climbs the ladder until there is room for many more steps.
func (f *folder) compact() {
	f.Compactions, f.CompactedAt = f.Compactions+1, f.Next
	f.focus = focusOf(f.Steps)
	newest, recent := f.recent()
	// An outsize newest step is no reason to wipe out all that came before it.
	goal := f.upTo(keptPart)
	if newest >= 0 {
		goal += max(f.Steps[newest].tokens()-f.part(recentPart), 0)
	}
	f.dropRepeats(newest)
	f.foldOutputs(recent, goal)
	if f.total > goal {
		f.trimTask()
	}
	if f.total > goal {
		f.summarize(f.cutFor(goal, recent))
	}
	if f.total > f.limit() {
		f.cutNewest()
	}
	if f.total > f.limit() {
		// Not even stubs of the newest step fit, as with hundreds of parallel calls.
		f.summarizeAll()
	}
	f.trimSpareLines()
}

// trimSpareLines bounds what stubs keep on hand for a later summary, so that a
// checkpoint stays in proportion to the budget.
func (f *folder) trimSpareLines() {
	var sizes []int
	for _, s := range f.Steps {
		for _, e := range s.Entries {
			spare := 0
			for _, l := range e.Lines {
				spare += l.Tokens
			}
			sizes = append(sizes, spare)
		}
	}
	size := level(sizes, 2*f.Shape.Ceiling)
	for i, s := range f.Steps {
		entries := slices.Clone(s.Entries)
		for j, e := range entries {
			entries[j].Lines = best(e.Lines, size)
		}
		f.Steps[i].Entries = entries
	}
}

// recent returns the index of the newest step that may be pruned, or -1, and of
// the oldest step that is recent enough to be left whole along with it.
func (f *folder) recent() (newest, oldest int) {
	newest, oldest = -1, len(f.Steps)
	room := f.part(recentPart)
	for i, s := range slices.Backward(f.Steps) {
		if f.required(s) {
			continue
		}
		if room -= s.tokens(); f.passed(s) || room < 0 && newest >= 0 {
			break
		}
		newest, oldest = max(newest, i), i
	}
	return newest, oldest
}

// dropRepeats stubs each result before the newest step that a later one repeats
// word for word, or supersedes by answering the very same call.
func (f *folder) dropRepeats(newest int) {
	sameText, sameCall := map[string]int{}, map[[2]string]int{}
	for i, s := range slices.Backward(f.Steps) {
		calls := s.Entries[0].Message.Calls()
		entries := slices.Clone(s.Entries)
		for j := len(entries) - 1; j > 0; j-- {
			e := entries[j]
			if e.Form == Mended || e.Form == Repeated {
				continue
			}
			content, call := contentOf(e), [2]string{calls[e.Call].Name, calls[e.Call].Arguments}
			prunable := i < newest && !s.Pinned
			if later, ok := sameText[content]; ok && prunable {
				entries[j] = f.stub(e, Repeated, fmt.Sprintf("Same output as a later call (turn %d)", later), 0)
			} else if later, ok := sameCall[call]; ok && prunable {
				entries[j] = f.stub(e, Repeated, fmt.Sprintf("Superseded: this call was made again (turn %d)", later), minStub)
			} else {
				sameText[content], sameCall[call] = e.Position, e.Position
			}
		}
		f.replace(i, entries)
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

// foldOutputs stubs results in the steps before end, oldest first, until the
// total is within goal.
func (f *folder) foldOutputs(end, goal int) {
	size := min(max(f.part(stubPart), minStub), maxStub)
	for i := 0; i < end && f.total > goal; i++ {
		if s := f.Steps[i]; !s.Pinned {
			entries, calls := slices.Clone(s.Entries), s.Entries[0].Message.Calls()
			for j, e := range entries {
				if j > 0 && e.Form != Repeated && e.Tokens > 2*size {
					extra := f.part(focusPart * f.focus.on(subjectsOf(calls[e.Call])))
					entries[j] = f.stub(e, Folded, "Output folded to its telling lines", size+extra)
				}
			}
			f.replace(i, entries)
		}
	}
}

// stub replaces a result with a header and size tokens of its telling lines,
// unless that would save nothing.
func (f *folder) stub(e entry, form Form, why string, size int) entry {
	if e.Tokens <= minStub+size {
		return e
	}
	p := f.pruned(e)
	var b strings.Builder
	b.WriteString("[" + why + ". " + p.pointer() + "]")
	writeLines(&b, best(p.Lines, size), "")
	if p = f.withMessage(p, e.Message.WithText(b.String()), form); p.Tokens < e.Tokens {
		return p
	}
	return e
}

// pointer tells the model how large the original is, and how to ask for it.
func (e entry) pointer() string {
	if e.Handle == "" {
		return fmt.Sprintf("It had %d tokens.", e.Original)
	}
	return fmt.Sprintf("All %d tokens: handle %s", e.Original, e.Handle)
}

func (f *folder) replace(i int, entries []entry) {
	f.total -= f.Steps[i].tokens()
	f.Steps[i].Entries = entries
	f.total += f.Steps[i].tokens()
}

// trimTask cuts down a task that was too large to pin, once it is no longer the
// latest user message. What is left of it stays ahead of the summary.
func (f *folder) trimTask() {
	for i, s := range f.Steps {
		if f.isTask(s) && !f.required(s) {
			f.replace(i, f.cutStep(s, f.part(taskPart)))
		}
	}
}

func (f *folder) isTask(s step) bool { return s.Entries[0].Person && s.position() == f.Task }

func (f *folder) summarizable(s step) bool { return !f.required(s) && !f.isTask(s) }

// cutFor returns how many steps, at most end, must pass into the summary for
// the total to be within goal.
func (f *folder) cutFor(goal, end int) int {
	total, most := f.total-f.Summary.Tokens, f.part(summaryPart)
	freed, cut := f.Summary.Tokens, 0
	for ; cut < end && total+min(freed, most) > goal; cut++ {
		if s := f.Steps[cut]; f.summarizable(s) {
			total, freed = total-s.tokens(), freed+s.tokens()
		}
	}
	return cut
}

// cutNewest cuts the newest step down to the room that the others leave.
func (f *folder) cutNewest() {
	if i, _ := f.recent(); i >= 0 {
		s := f.Steps[i]
		f.replace(i, f.cutStep(s, f.upTo(cutPart)-(f.total-s.tokens())))
	}
}
