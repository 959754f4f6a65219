package mcp

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/winnow/winnow/budget"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// maxLine is how many characters of a line are shown around a name.
const maxLine = 140

// describe answers a lookup as an editor would: with the definitions in up to half of
// the room, and then each other line that has the name.
func (s *Server) describe(a *answer, l *lookup) string {
	intro, whole := "Where it is defined", l.definitions
	switch len(whole) {
	case 0: // the best hit may yet be a definition, or a manual's entry
		intro, whole = "The best passage", l.uses[:1]
	case 1:
		whole = l.parts(whole[0])
	}
	half := a.room / 2
	shown := 0
	for _, hit := range whole {
		if shown > 0 && a.room-a.counter.Text(hit.GetText()) < half || !a.add(intro, heading(hit), hit.GetText()) {
			break
		}
		shown++
	}
	isCut := func(first *winnowv1.Hit) bool {
		return slices.ContainsFunc(l.parts(first), func(part *winnowv1.Hit) bool { return !slices.Contains(whole[:shown], part) })
	}
	if slices.ContainsFunc(l.definitions[:min(shown, len(l.definitions))], isCut) {
		a.write("It goes on: expand reads the rest.\n")
	}

	rest := slices.DeleteFunc(slices.Clone(l.uses), func(hit *winnowv1.Hit) bool { return slices.Contains(whole[:shown], hit) })
	lines := s.linesWith(l.name, rest)
	if !a.fits(strings.Join(lines, "\n")) {
		// Calls say more than comments do, and a plain word is in many of those.
		isCall := func(line string) bool { return strings.Contains(line, l.word+"(") }
		calls := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !isCall(line) })
		lines = slices.Concat(calls, slices.DeleteFunc(lines, isCall))
	}
	switch left := len(lines) - s.list(a, "Lines with the name", lines); {
	case l.partial:
		return a.end("There are more: give paths, or a larger budget.")
	case left > 0:
		return a.end(fmt.Sprintf("%d more did not fit the budget.", left))
	case len(lines) == 0:
		return a.end("No other line has the name.")
	}
	return a.end("")
}

// rank answers a question about a name with the hits that score within a margin of the
// best whole, and of the others only the lines with the name, or else where they are.
func (s *Server) rank(a *answer, n name, hits []*winnowv1.Hit, margin float64) string {
	var lines []string
	for _, hit := range hits {
		if hit.GetScore() >= hits[0].GetScore()-margin && a.add(passages, heading(hit), hit.GetText()) {
			continue
		}
		with := s.linesWith(n, []*winnowv1.Hit{hit})
		if with == nil {
			with = []string{strings.TrimSpace(s.pointTo(hit, 0) + " " + budget.SafeName(strings.Join(hit.GetPlace().GetTrail(), " > ")))}
		}
		lines = append(lines, with...)
	}
	if left := len(lines) - s.list(a, "Other hits", lines); left > 0 {
		return a.end(fmt.Sprintf("%d more did not fit the budget.", left))
	}
	return a.end("")
}

// list adds as many lines as fit, in one fence, and returns how many.
func (s *Server) list(a *answer, title string, lines []string) int {
	if s.project != nil {
		title += ", below " + s.project.root
	}
	return a.writeMost(len(lines), func(n int) string { return a.entry("Found", title, strings.Join(lines[:n], "\n")) })
}

// linesWith returns the lines of the hits that have the name, as grep prints them.
func (s *Server) linesWith(n name, hits []*winnowv1.Hit) (lines []string) {
	pattern := n.pattern()
	for _, hit := range byDocument(hits) {
		for i, line := range strings.Split(hit.GetText(), "\n") {
			if at := pattern.FindStringSubmatchIndex(line); at != nil {
				lines = append(lines, s.pointTo(hit, i)+": "+around(line, at[2]))
			}
		}
	}
	return lines
}

// byDocument puts the hits of one document together and in its order, where the best of
// them stood. One that is far better, as a definition is, does not bring the rest forward.
func byDocument(hits []*winnowv1.Hit) []*winnowv1.Hit {
	first := map[*winnowv1.Hit]int{}
	for _, hit := range hits {
		first[hit] = slices.IndexFunc(hits, func(h *winnowv1.Hit) bool {
			return sameDocument(h, hit) && h.GetScore() < hit.GetScore()+likely
		})
	}
	return slices.SortedStableFunc(slices.Values(hits), func(a, b *winnowv1.Hit) int {
		return cmp.Or(cmp.Compare(first[a], first[b]), cmp.Compare(a.GetPlace().GetStart(), b.GetPlace().GetStart()))
	})
}

// pointTo is "path:7" for a line of a hit, counted from 0.
func (s *Server) pointTo(hit *winnowv1.Hit, line int) string {
	text := fmt.Sprintf("%s:%d", s.belowProject(hit.GetDocumentId()), int(hit.GetPlace().GetFirstLine())+line)
	if !filepath.IsAbs(hit.GetRoot()) {
		text += " in collection " + hit.GetCollection()
	}
	return budget.SafeName(text)
}

// around returns a line without its indentation, cut to maxLine characters around a byte.
func around(line string, at int) string {
	before, after := []rune(strings.TrimLeft(line[:at], " \t")), []rune(strings.TrimSpace(line[at:]))
	if keep := max(maxLine-len(after), maxLine/3); len(before) > keep {
		before = append([]rune("…"), before[len(before)-keep:]...)
	}
	if keep := maxLine + 1 - len(before); len(after) > keep {
		after = append(after[:keep], '…')
	}
	return string(before) + string(after)
}
