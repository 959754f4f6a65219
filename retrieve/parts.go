package retrieve

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxParts is how many parts of a message are searched by themselves.
	maxParts = 3
	// minPartTerms is the fewest terms that name a subject.
	minPartTerms = 2
	// maxExcerpt is how many bytes of each end of a pasted text are embedded.
	maxExcerpt = 300
)

var (
	sentencePattern = regexp.MustCompile(`(?m).+?(?:[.?!;؟](?:\s|$)|[。？！；]|$)`)
	digitsPattern   = regexp.MustCompile(`\d+`)
	// listMarkers open the items of a list, with 0 for any number.
	listMarkers = []string{"-", "*", "•", "0.", "0)"}
)

// separatePasted splits a message into the lines that were typed and those of a log or
// of code. The lines of a log may read as prose, but many of them open alike, and not
// with "I" or a bullet, as typed lines may.
func separatePasted(text string) (typed, pasted string) {
	opening := func(line string) string {
		word, _, _ := strings.Cut(line, " ")
		return digitsPattern.ReplaceAllString(word, "0")
	}
	alike := map[string]int{}
	for line := range strings.Lines(text) {
		alike[opening(line)]++
	}
	var prose, rest strings.Builder
	for line := range strings.Lines(text) {
		first := opening(line)
		logged := alike[first] >= 3 && !isStopWord(first) && !slices.Contains(listMarkers, first)
		if isQuestion(line) || !logged && (isProse(line) || isSentence(line)) {
			prose.WriteString(line)
		} else {
			rest.WriteString(line)
		}
	}
	if typed = strings.TrimSpace(prose.String()); typed == "" {
		return text, ""
	}
	return typed, strings.TrimSpace(rest.String())
}

// isSentence reports whether a line is so full of function words that it was typed,
// whatever code it quotes.
func isSentence(line string) bool {
	var fields, function int
	for field := range strings.FieldsSeq(line) {
		fields++
		if len(field) < maxWord && isStopWord(field) {
			function++
		}
	}
	return function >= 3 && 3*function >= fields && line == strings.TrimLeft(line, " \t")
}

// partsOf returns a text's sentences or, if it has only one, its clauses. Of too many,
// the questions are kept, and then the longest. Beside a log the first and the last come
// next after questions, since the rest may be the log's. It returns none of a text in one piece.
func partsOf(text string, besideLog bool) []string {
	parts := sentencePattern.FindAllString(text, -1)
	if len(parts) == 1 {
		parts = clausesOf(text)
	}
	if len(parts) < 2 {
		return nil
	}
	first, last := parts[0], parts[len(parts)-1]
	priority := func(part string) float64 {
		return 2*indicator(isQuestion(part)) + indicator(besideLog && (part == first || part == last))
	}
	slices.SortStableFunc(parts, func(a, b string) int {
		return cmp.Or(cmp.Compare(priority(b), priority(a)), cmp.Compare(len(b), len(a)))
	})
	says := func(part string) bool { return len(ContentTerms(part)) >= minPartTerms }
	var kept []string
	for _, part := range parts {
		if part = strings.TrimSpace(part); len(kept) < maxParts && says(part) && !slices.Contains(kept, part) {
			kept = append(kept, part)
		}
	}
	if len(kept) < 2 {
		return nil
	}
	return kept
}

// clausesOf cuts a sentence at each comma that a function word follows, as in ", and how".
func clausesOf(sentence string) []string {
	var clauses []string
	start, end := 0, 0
	for piece := range strings.SplitAfterSeq(sentence, ", ") {
		if first, _, _ := strings.Cut(piece, " "); end > 0 && isStopWord(first) {
			clauses = append(clauses, sentence[start:end-len(", ")])
			start = end
		}
		end += len(piece)
	}
	return append(clauses, sentence[start:])
}

func isQuestion(text string) bool {
	text = strings.TrimSpace(text)
	return strings.TrimRight(text, "?？؟") != text
}

// excerpt returns the two ends of a long text, where a log names its error.
func excerpt(text string) string {
	if len(text) <= 2*maxExcerpt {
		return text
	}
	return strings.ToValidUTF8(text[:maxExcerpt]+"\n"+text[len(text)-maxExcerpt:], "")
}

func indicator(is bool) float64 {
	if is {
		return 1
	}
	return 0
}
