package ingest

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	costParagraph    = -0.2
	costSentenceLine = 0.0 // a sentence and its line end together
	costSentence     = 0.15
	costItem         = 0.2 // before an item of a list
	costLowerCase    = 0.6 // a stop before a small letter: an abbreviation, or text without capitals
	costLeadIn       = 0.6 // after a colon or a title, which announce what follows
	costWrap         = 0.9 // a line end within a sentence

	// maxTitleBytes is the longest line without a stop that is taken for a title.
	maxTitleBytes = 80
)

// abbreviations are often followed by a capital or a number within a sentence.
// Those that are followed by a small letter need no entry.
var abbreviations = strings.Fields(`mr mrs ms dr prof st mt jr sr gen gov sen rep rev col lt sgt capt hon
	fig figs eq eqs no nos vol pp ch sec ref refs art al vs cf ca approx inc ltd co corp dept
	jan feb mar apr jun jul aug sep sept oct nov dec`)

// proseCuts appends the ends of the paragraphs, sentences and lines in a span.
func proseCuts(cuts []cut, text string, within span) []cut {
	s := text[within.start:within.end]
	begin := 0
	for i := 0; i < len(s); i++ {
		b := s[i]
		switch {
		case b == '\n':
			next, breaks := skipSpace(s, i)
			if next < len(s) {
				line := strings.TrimRight(s[begin:i], " \t")
				begin = i + strings.LastIndexByte(s[i:next], '\n') + 1
				cuts = append(cuts, cut{within.start + begin, lineEndCost(line, s[next:], breaks)})
			}
			i = next - 1
		case b == '.' || b == '!' || b == '?' || b >= 0xD8 && startsWithStop(s[i:]):
			end := i + len(s[i:]) - len(strings.TrimLeftFunc(s[i:], isStopOrCloser))
			next, breaks := skipSpace(s, end)
			// Only the stops of scripts that have no spaces need none after them.
			if spaced := next > end || b >= utf8.RuneSelf; spaced && breaks == 0 && next < len(s) {
				if cost, ok := sentenceCost(s[:i], b, s[next:]); ok {
					cuts = append(cuts, cut{within.start + next, cost})
				}
			}
			i = end - 1
		}
	}
	return cuts
}

// lineEndCost rates a cut between a line and the rest, that many line ends on.
func lineEndCost(line, rest string, breaks int) float64 {
	body := strings.TrimRightFunc(line, isCloser)
	last, n := utf8.DecodeLastRuneInString(body)
	switch {
	case last == ':' || breaks > 1 && !isStop(last) && len(line) <= maxTitleBytes:
		return costLeadIn
	case breaks > 1:
		return costParagraph
	case isStop(last):
		if cost, ok := sentenceCost(body[:len(body)-n], body[len(body)-n], rest); ok {
			return cost - costSentence + costSentenceLine
		}
	case startsItem(rest):
		return costItem
	}
	return costWrap
}

// sentenceCost rates a cut after a stop, given the text on either side and the
// stop's first byte. It reports false if no sentence ends there.
func sentenceCost(before string, stop byte, after string) (float64, bool) {
	if stop == '.' && endsInAbbreviation(before) {
		return 0, false
	}
	if r, _ := utf8.DecodeRuneInString(after); unicode.IsLower(r) && stop < utf8.RuneSelf {
		return costLowerCase, true
	}
	return costSentence, true
}

// endsInAbbreviation reports whether a full stop after s would mark an
// abbreviation, an initial or the number of a list item.
func endsInAbbreviation(s string) bool {
	const longest = 6 // "approx"
	i := len(s)
	for i > 0 && len(s)-i <= longest && (isLower(s[i-1]) || isUpper(s[i-1]) || isDigit(s[i-1])) {
		i--
	}
	word := s[i:]
	switch {
	case word == "" || len(word) > longest:
		return false
	case isDigit(word[0]):
		return len(word) <= 2 && (i == 0 || s[i-1] == '\n')
	case len(word) == 1: // "J. Smith", "e.g.", but not "isn't."
		return i == 0 || strings.IndexByte(" \n.(", s[i-1]) >= 0
	}
	return slices.Contains(abbreviations, strings.ToLower(word))
}

func startsItem(s string) bool {
	if rest := strings.TrimLeft(s, "0123456789"); len(rest) < len(s) {
		return strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") ")
	}
	r, n := utf8.DecodeRuneInString(s)
	return strings.ContainsRune("-*+•", r) && strings.HasPrefix(s[n:], " ")
}

// skipSpace returns the end of the white space at i, and its line ends.
func skipSpace(s string, i int) (next, breaks int) {
	for ; i < len(s) && (s[i] == ' ' || s[i] == '\n' || s[i] == '\t'); i++ {
		if s[i] == '\n' {
			breaks++
		}
	}
	return i, breaks
}

func startsWithStop(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return isStop(r)
}

func isStop(r rune) bool {
	switch r {
	case '.', '!', '?', '。', '！', '？', '｡', '।', '؟', '۔':
		return true
	}
	return false
}

func isCloser(r rune) bool {
	switch r {
	case '"', '\'', ')', ']', '*', '_', '”', '’', '»', '」', '』', '）':
		return true
	}
	return false
}

func isStopOrCloser(r rune) bool { return isStop(r) || isCloser(r) }
