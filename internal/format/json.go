package format

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// JSON stays as it is written, valid or not, so that its lines are the file's.
const jsonExtractor = "json/2"

// An escaped backslash is matched so that it is skipped.
var jsonEscapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}`)
})

// unescapeLetters writes out the characters that a program has escaped without need, as
// Python does all but ASCII. No search for "café" finds "caf\u00e9", and the escape of
// a joiner or a space becomes part of the word after it.
func unescapeLetters(text string) string {
	if !strings.Contains(text, `\u`) {
		return text
	}
	return jsonEscapes().ReplaceAllStringFunc(text, func(escape string) string {
		var s string
		_ = json.Unmarshal([]byte(`"`+escape+`"`), &s) // the pattern admits only what is valid
		if r := firstRune(s); unicode.IsControl(r) || strings.ContainsRune("\"\\\u2028\u2029\ufffd", r) {
			return escape
		}
		return s
	})
}
