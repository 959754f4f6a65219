package ingest

import (
	"html"
	"regexp"
	"slices"
	"strings"
)

var (
	startsWithTag = regexp.MustCompile(`\A\s*</?[A-Za-z]`)
	tagName       = regexp.MustCompile(`\A</?([A-Za-z][\w.-]*)(?:\s|/?>)`)
	closingTag    = regexp.MustCompile(`</([A-Za-z][\w.-]*)\s*>`)
	entity        = regexp.MustCompile(`\A&#?\w{1,32};`)
	// The attributes, and the named arguments of template tags, that a reader sees.
	shownAttribute = regexp.MustCompile(`(?i)[\s,](?:alt|title|label|caption|summary|description|header|heading|text|content)\s*[=:]\s*(?:"([^"{]*)"|'([^'{]*)')`)

	// Elements that need no closing tag. Any other name in angle brackets, if it is
	// never closed and has no attributes, is a placeholder such as <file>.
	unclosedElements = strings.Fields("br hr wbr p li dt dd tr td th")
	// Void elements, which have no content to hide.
	voidElements = strings.Fields("br hr wbr img input")
	hiddenTag    = regexp.MustCompile(`(?i)\A(?:[^"']|"[^"]*"|'[^']*')*?\s(?:hidden(?:=""|="hidden")?[\s>]|style=["'][^"']*(?:display: *none|visibility: *hidden))`)
	// Elements that may stand within a word.
	inlineElements = strings.Fields("b i u em strong mark wbr")
)

// An htmlScanner masks tags, comments and entities, and the components of JSX.
type htmlScanner struct {
	*mask
	closed       map[string]bool // the names that have a closing tag, in lower case
	paragraphEnd int             // no tag runs past it
}

func newHTMLScanner(m *mask, within span) htmlScanner {
	s := htmlScanner{mask: m, closed: map[string]bool{}}
	for _, tag := range closingTag.FindAllStringSubmatch(m.text[within.start:within.end], -1) {
		s.closed[strings.ToLower(tag[1])] = true
	}
	return s
}

// maskHTML masks a span that is all HTML.
func maskHTML(m *mask, within span) {
	s := newHTMLScanner(m, within)
	s.paragraphEnd = within.end
	for i := within.start; i < within.end; {
		i = max(s.html(i), i+1)
	}
}

// html reads the HTML at i, and returns where to go on: at i if there is none.
func (s *htmlScanner) html(i int) int {
	switch rest := s.text[i:]; {
	case rest[0] == '&':
		name := entity.FindString(rest[:min(len(rest), 40)])
		if decoded := html.UnescapeString(name); len(decoded) < len(name) {
			s.elide(i, i+len(name))
			if strings.TrimSpace(decoded) == "" || decoded == "\x00" {
				s.hide(i, i+len(name))
			} else {
				copy(s.masked[i:], decoded)
			}
			return i + len(name)
		}
	case rest[0] != '<':
	case strings.HasPrefix(rest, "<!--"):
		return s.hideThrough("-->", i, len(s.text))
	default:
		return s.tag(i)
	}
	return i
}

// hideThrough masks from i through a closing delimiter, if one comes before end.
func (s *htmlScanner) hideThrough(closer string, i, end int) int {
	at := s.find(closer, i+2, end)
	if at < 0 {
		return i
	}
	s.hide(i, at+len(closer))
	return at + len(closer)
}

func (s *htmlScanner) tag(i int) int {
	const maxNameBytes = 64
	match := tagName.FindStringSubmatch(s.text[i:min(len(s.text), i+maxNameBytes)])
	if match == nil {
		return i
	}
	end := s.tagEnd(i)
	if end < 0 {
		return i
	}
	tag := s.text[i:end]
	name := strings.ToLower(match[1])
	if !s.closed[name] && !slices.Contains(unclosedElements, name) && !strings.HasSuffix(tag, "/>") &&
		!strings.Contains(tag, `="`) && !strings.Contains(tag, `='`) && !strings.Contains(tag, " src=") {
		return i
	}
	opens := tag[1] != '/' && !strings.HasSuffix(tag, "/>")
	struck := name == "del" || name == "s" || name == "strike"
	switch {
	case struck:
		s.spell(i, end, "~~")
	case name == "sup" && opens:
		s.spell(i, end, "^")
	case name == "sub" && opens:
		s.spell(i, end, s.lowering(i))
	case name == "sub" || slices.Contains(inlineElements, name):
		s.elide(i, end)
	default:
		s.hide(i, end)
	}
	if name != "meta" {
		s.showMatches(shownAttribute, span{i, end})
	}
	switch {
	case !opens:
		return end
	case struck || strings.Contains(tag, "line-through"):
		s.struck = append(s.struck, span{i, s.closing(match[1], end)})
	case strings.Contains(tag, "hidden") || strings.Contains(tag, "none"):
		if hiddenTag.MatchString(tag) && !slices.Contains(voidElements, name) {
			closer := max(s.closing(match[1], end), end)
			s.hide(i, closer)
			return closer
		}
	}
	switch name {
	case "table":
		if closer := s.closing(match[1], end); closer > end {
			s.htmlTable(span{end, closer})
		}
	case "script", "style":
		return max(end, s.hideThrough("</"+match[1]+">", i, len(s.text)))
	case "pre", "code", "codeblock":
		if name == "pre" && strings.HasPrefix(s.text[end:], "<code") {
			return end
		}
		return max(end, s.find("</"+match[1]+">", end, len(s.text)))
	}
	return end
}

// closing returns the start of the tag that closes an element whose content starts at from, or -1.
func (s *htmlScanner) closing(name string, from int) int {
	for depth := 1; ; {
		at := s.find("</"+name+">", from, len(s.text))
		if at < 0 {
			return -1
		}
		depth += strings.Count(s.text[from:at], "<"+name+">") + strings.Count(s.text[from:at], "<"+name+" ") - 1
		if depth == 0 {
			return at
		}
		from = at + 1
	}
}

// tagEnd returns the end of the tag that starts at i, or -1.
func (s *htmlScanner) tagEnd(i int) int {
	for at := i + 1; at < s.paragraphEnd && s.spend(1); at++ {
		switch b := s.text[at]; {
		case b == '>':
			return at + 1
		case b == '<' || b == '`':
			return -1
		case b == '{':
			at = s.matching(at, '}', s.paragraphEnd)
		case (b == '"' || b == '\'') && s.text[at-1] == '=':
			at = s.find(s.text[at:at+1], at+1, s.paragraphEnd)
		}
		if at < 0 {
			break
		}
	}
	return -1
}

// matching returns the offset of the bracket that closes the one at open, or -1
// if none does before end.
func (m *mask) matching(open int, closer byte, end int) int {
	depth := 0
	for i := open; i < end && m.spend(1); i++ {
		switch m.text[i] {
		case '\\':
			i++
		case m.text[open]:
			depth++
		case closer:
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}
