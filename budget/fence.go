package budget

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

const (
	// maxHeading bounds the bytes of a name in a heading, where more would only waste tokens.
	maxHeading = 200
	// maxValue bounds the bytes of a value of metadata, and leaves room for a long URL.
	maxValue = 500
)

var bracketedLabel = regexp.MustCompile(`\[([a-z]\d+)\]`)

// Fence returns text, unchanged, between two lines of more backticks than it has
// in a row, so that nothing in it can close the fence.
func Fence(text string) string {
	longest := 2
	run := 0
	for i := range len(text) {
		if text[i] != '`' {
			run = 0
			continue
		}
		run++
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1) + "\n"
	return fence + text + "\n" + fence
}

// SafeName returns a path or a title in a form that is safe outside a fence, where it
// must neither start a line nor open a fence. An ordinary one stays as it is, and
// any other is quoted as in Go, so a model can still use it as an argument.
func SafeName(name string) string {
	if strings.Contains(name, "```") || strings.HasPrefix(strings.TrimSpace(name), "~~~") ||
		strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return quote(name)
	}
	return name
}

func quote(text string) string {
	return strings.ReplaceAll(strconv.QuoteToGraphic(text), "`", `\x60`)
}

// oneLine makes a name safe to stand in a heading: it can neither start a line, nor
// open a fence, nor pass for a passage's label.
func oneLine(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	name = strings.ReplaceAll(strings.Join(words, " "), "`", "")
	return withoutLabels(clip(name, maxHeading))
}

func withoutLabels(text string) string { return bracketedLabel.ReplaceAllString(text, "($1)") }

// clip drops the middle of a text that has more than limit bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+"…"+text[len(text)-limit/2:], "")
}
