package mcp

import (
	"regexp"
	"slices"
	"strings"
)

// A name is an identifier in a query, such as Close or record.DB.Close.
type name struct {
	word      string // Close
	qualifier string // DB
}

var (
	identifiers = regexp.MustCompile(`[\pL\pN_$]+(?:(?:\)?\.|::|->|#)[\pL\pN_$]+)*`)
	separators  = regexp.MustCompile(`[^\pL\pN_$]+`)
	// onlyInCode matches a word that is spelled as no word of prose is.
	onlyInCode = regexp.MustCompile(`_|\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}{2}|\pL{2}(?:\)?\.|::|->|#)\pL`)
)

// These are the stop words of a question about a name. Those of the first list show
// that even a plain word is meant as one.
var (
	aboutCode = strings.Fields(`call calls called caller callers calling invoke invokes invoked invocations
		declare declares declared declaration define defines defined definition definitions signature
		ref refs reference references referenced use uses used usage usages
		class const def enum fn func function interface method struct symbol trait type var variable constant`)
	aboutNothing = strings.Fields(`a all an and are code does every find for from get gets implementation implemented
		in is it its list me of or places s show site sites source that the to what where which who`)
)

// nameIn returns the one name that a query holds, if there is one, and whether the
// query asks for nothing but where that is defined or used.
func nameIn(query string) (n name, only bool) {
	var subjects, spelled []string
	words := identifiers.FindAllString(query, -1)
	meant := len(words) == 1
	for _, word := range words {
		switch {
		case onlyInCode.MatchString(word) || strings.Contains(query, "`"+word+"`") || strings.Contains(query, word+"("):
			spelled = append(spelled, word)
		case len(words) > 1 && isAmong(aboutCode, word, query):
			meant = true
		case len(words) == 1 || !isAmong(aboutNothing, word, query):
			subjects = append(subjects, word)
		}
	}
	switch {
	case len(spelled) == 1:
		return parseName(spelled[0]), len(subjects) == 0
	case len(spelled) == 0 && len(subjects) == 1 && meant:
		return parseName(subjects[0]), true
	}
	return name{}, false
}

// isAmong lets only a query's first word have a capital: in "Who calls Get", Get is a name.
func isAmong(list []string, word, query string) bool {
	if strings.HasPrefix(query, word+" ") {
		word = strings.ToLower(word)
	}
	return slices.Contains(list, word)
}

func parseName(text string) name {
	parts := append([]string{""}, separators.Split(text, -1)...)
	return name{word: parts[len(parts)-1], qualifier: parts[len(parts)-2]}
}

// pattern matches the name as a whole word, which is its first group.
func (n name) pattern() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\pL\pN_])(` + regexp.QuoteMeta(n.word) + `)(?:$|[^\pL\pN_])`)
}
