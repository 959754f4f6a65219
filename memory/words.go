package memory

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const tag = `(?:conversation_summary|recalled_turns|unmatched_tool_result)`

var (
	// tagged is what compaction writes. Its body cannot hold one of these tags.
	tagged = regexp.MustCompile(`(?s)<` + tag + `\b.*?(?:</` + tag + `>|$)`)
	// heading is a line that introduces what Winnow fences, or labels a passage.
	heading = regexp.MustCompile(`\((?:data|saved notes), not [^)]*\)|^\[d\d+\] `)
)

// OwnWords returns text without what Winnow puts into prompts, which a caller may
// have appended to its session. Were that read, a recalled fact would be learned
// again as new, and a document's words taken for the user's. All fenced text goes,
// since what a user fences is not their own voice either.
func OwnWords(text string) string {
	var own strings.Builder
	fence := 0 // the length of the open one
	for line := range strings.Lines(tagged.ReplaceAllString(text, "")) {
		rest := strings.TrimLeft(line, "`")
		ticks := len(line) - len(rest)
		switch {
		case fence > 0:
			if ticks >= fence && strings.TrimSpace(rest) == "" {
				fence = 0
			}
		case ticks >= 3 && !strings.Contains(rest, "`"):
			fence = ticks
		case !heading.MatchString(line):
			own.WriteString(line)
		}
	}
	return strings.TrimSpace(own.String())
}

const (
	// A sentence of under minSentence bytes, such as "It's Otto.", says little by itself, and
	// joins its neighbour, unless it is a last question. One of over maxSentence was not typed in a chat.
	minSentence, maxSentence = 25, 500
	// maxSentences bounds the work for one turn. Of more, those at its two ends are read,
	// since what was pasted lies between.
	maxSentences = 12
)

var (
	// sentenceEnd leaves out the stop of a short capitalised word, such as "Dr." or "St.".
	sentenceEnd = regexp.MustCompile(`(\b\p{Lu}\p{Ll}{0,2}\.\s)|[.?!…؟।]+["”)]?\s+|[。？！]+`)
	// opening and closing find the markup in which programs put what they add to a turn.
	opening, closing = regexp.MustCompile(`^<([\w-]+)[^<>]*>`), regexp.MustCompile(`</[\w-]+>`)
	listItem         = regexp.MustCompile(`^(?:[-*•]|\d+[.)]) `)
	// quotation is too long for a title, and so is another's words. It gives way to a sign that no prose has.
	quotation = regexp.MustCompile(`["“„«「][^"“”„«»「」]{40,}["”“»」]`)
)

// sentencesOf returns the sentences of prose that the writer of a turn typed, word for word.
func sentencesOf(text string) (sentences []string) {
	var open string     // the tag that ends the element being skipped
	var introduced bool // a line has ended in a colon
	text = OwnWords(text)
	closed := map[string]bool{}
	for _, tag := range closing.FindAllString(text, -1) {
		closed[tag] = true
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if tag := opening.FindStringSubmatch(line); open == "" && tag != nil && closed["</"+tag[1]+">"] {
			open = "</" + tag[1] + ">"
		}
		if open != "" {
			if strings.Contains(line, open) {
				open = ""
			}
			continue
		}
		if introduced && line != "" && !listItem.MatchString(line) {
			break // it was pasted, and its "I" is someone else
		}
		for _, sentence := range splitLine(quotation.ReplaceAllString(line, "|")) {
			if len(sentence) <= maxSentence && isProse(sentence) {
				sentences = append(sentences, sentence)
			}
		}
		introduced = introduced || strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：")
	}
	if over := len(sentences) - maxSentences; over > 0 {
		return append(sentences[:maxSentences/2], sentences[maxSentences/2+over:]...)
	}
	return sentences
}

func splitLine(line string) (sentences []string) {
	start := 0
	for _, at := range sentenceEnd.FindAllStringSubmatchIndex(line, -1) {
		if end := at[1]; at[2] < 0 && end-start >= minSentence && (len(line)-end >= minSentence || isQuestion(line[end:])) {
			sentences = append(sentences, strings.TrimSpace(line[start:end]))
			start = end
		}
	}
	return append(sentences, strings.TrimSpace(line[start:]))
}

// isProse tells words from a lone word, a quotation, code or a line of a log.
func isProse(sentence string) bool {
	var letters, signs int
	for _, r := range sentence {
		if unicode.IsLetter(r) || unicode.IsMark(r) {
			letters++
		} else if !unicode.IsSpace(r) && !unicode.IsDigit(r) {
			signs++
		}
	}
	assigns := strings.Count(sentence, "=") > strings.Count(sentence, " ")/6
	return (isUnspaced(sentence) || strings.Contains(sentence, " ")) && letters > signs && !assigns && !strings.ContainsAny(sentence, "{}|\t") && sentence[0] != '>'
}

// isUnspaced reports whether text seems to be in a script that has no spaces between words.
func isUnspaced(text string) bool { return len(text) > 2*utf8.RuneCountInString(text) }

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// premiseOf returns what a question states before its last comma, as in "I'm diabetic,
// what can I have?", or else the whole sentence.
func premiseOf(sentence string) string {
	if at := strings.LastIndexAny(sentence, ",，、،"); at >= minSentence/2 && isQuestion(sentence) {
		return sentence[:at]
	}
	return sentence
}

func isQuestion(sentence string) bool { return strings.TrimRight(sentence, "?？؟") != sentence }
