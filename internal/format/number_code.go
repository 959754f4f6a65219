package format

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A numberFormat is a format code, parsed: ECMA-376, part 1, 18.8.31. Its sections are
// for numbers above, below and at zero, and for text. The nil format is General.
type numberFormat []formatSection

type formatSection struct {
	tokens  []token
	applies func(float64) bool // nil unless it has a condition, such as [<1000]
}

type token struct {
	kind tokenKind
	text string
}

type tokenKind int

const (
	literalToken tokenKind = iota
	digitToken             // 0, # or ?
	commaToken
	pointToken
	percentToken
	exponentToken
	slashToken // with the denominator
	generalToken
	textToken
	timeToken // in lower case: "yyyy", "[h]"
)

func (s formatSection) has(kind tokenKind) bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return t.kind == kind })
}

var (
	formatToken = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)"[^"]*"?|[\\_*].|\[[^]]*\]|general|am/pm|a/p|e[-+]|/[0-9#?]+|[a-z]+|.`)
	})
	formatCondition = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[([<>=]+) *([-+.\d]+)\]$`) })
)

func parseFormat(code string) numberFormat {
	const longest = 1024 // Excel allows 255 characters
	if code == "" || len(code) > longest || strings.EqualFold(code, "general") {
		return nil
	}
	f := numberFormat{{}}
	for _, text := range formatToken().FindAllString(code, -1) {
		if text == ";" {
			f = append(f, formatSection{})
		} else {
			f[len(f)-1].add(text)
		}
	}
	return f[:min(len(f), 4)]
}

var signTokens = map[string]tokenKind{
	"0": digitToken, "#": digitToken, "?": digitToken, "%": percentToken, "@": textToken,
	"general": generalToken, "e+": exponentToken, "e-": exponentToken, "am/pm": timeToken, "a/p": timeToken,
}

// calendarCodes are for the weekdays and eras of Asian calendars.
var calendarCodes = strings.Fields("aaa aaaa ge gee gge ggee ggge gggee bbbb")

func (s *formatSection) add(text string) {
	lower := strings.ToLower(text)
	t := token{signTokens[lower], text}
	var before token
	if len(s.tokens) > 0 {
		before = s.tokens[len(s.tokens)-1]
	}
	switch {
	case text[0] == '"':
		t.text = strings.Trim(text, `"`)
	case text[0] == '\\':
		t.text = text[1:]
	case text[0] == '_' || text[0] == '*': // padding
		return
	case strings.HasPrefix(text, "[$") && len(text) > 2: // a currency and its locale: [$€-407]
		t.text, _, _ = strings.Cut(text[2:len(text)-1], "-")
	case strings.Trim(lower, "[]") != "" && strings.Trim(lower, "[]ymdhs") == "":
		t = token{timeToken, lower}
	case slices.Contains(calendarCodes, lower):
		t = token{timeToken, "yyyy"}
	case text[0] == '[':
		s.addCondition(text) // else a colour
		return
	case text == "," && (before.kind == digitToken || before.kind == commaToken):
		t.kind = commaToken
	case text == "." && !s.has(pointToken) && (before.kind == digitToken || before.kind == commaToken || !s.has(digitToken) && !isAlphanumeric(lastRune(before.text)) || before.kind == timeToken):
		t.kind = pointToken
	case text[0] == '/' && len(text) > 1 && before.kind == digitToken && (strings.Trim(text, "/0") != "" || before.text != "0"):
		t.kind = slashToken
	case text[0] == '/' && len(text) > 1: // 0000/00
		s.add("/")
		for _, digit := range text[1:] {
			s.add(string(digit))
		}
		return
	}
	if t.text != "" {
		s.tokens = append(s.tokens, t)
	}
}

func (s *formatSection) addCondition(text string) {
	m := formatCondition().FindStringSubmatch(text)
	if m == nil {
		return
	}
	if limit, err := strconv.ParseFloat(m[2], 64); err == nil {
		s.applies = func(n float64) bool {
			return n < limit && strings.Contains(m[1], "<") || n > limit && strings.Contains(m[1], ">") || n == limit && strings.Contains(m[1], "=")
		}
	}
}

// builtInFormat returns as much as matters of a code that files name by its number:
// ECMA-376, part 1, 18.8.30. Excel writes out the currency of any locale but the US's.
func builtInFormat(id int) string {
	switch id {
	case 5, 6, 42:
		return "$#,##0"
	case 7, 8, 44:
		return "$#,##0.00"
	case 9, 10, 67, 68:
		return "0%"
	case 12, 69:
		return "# ?/?"
	case 13, 70:
		return "# ??/??"
	case 14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58, 71, 72, 73, 74, 81:
		return "d-m-yy"
	case 22, 77, 34, 35, 52, 53, 55, 56: // from 34, each is a date or a time, by the language
		return "d-m-yy h:mm"
	case 18, 19, 20, 21, 32, 33, 45, 75, 76, 78:
		return "h:mm:ss"
	case 46, 79:
		return "[h]:mm:ss"
	case 47, 80:
		return "mm:ss.0"
	}
	return ""
}
