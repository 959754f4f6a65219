package format

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/html"
)

// A styleSheet holds the rules that can hide, strike or move text, or set it in a font of
// symbols. It knows selectors of tags, classes and ids, nested or not, and passes over the rest.
type styleSheet struct {
	rules map[string][]cssRule // by one name that an element must have
	count int
	// shown has the names that some rule displays, even one that is passed over. What has
	// one of them is a tab or an answer that a click opens, and is not hidden.
	shown map[string]bool
	work  int
}

// maxStyleWork bounds the elements that selectors are tried on. Past it, rules are not applied.
const maxStyleWork = 20_000_000

type cssRule struct {
	path         [][]string // the names of each element, from the innermost: "p", ".old", "#top", and ">" if it is the parent
	rank         int
	declarations declarations
}

type declarations map[string]string

var (
	cssComment  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)/\*.*?\*/|<!--|-->`) })
	cssName     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[.#]?(?:[\w-]|\\.)+`) })
	cssSelector = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w\s.#>-]+$`) })
)

var cssProperties = strings.Fields("display visibility opacity font-size text-decoration vertical-align position top bottom left font-family " +
	"color font-variant-position height max-height overflow list-style-type")

func parseDeclarations(text string) declarations {
	var d declarations
	for declaration := range strings.SplitSeq(strings.ToLower(text), ";") {
		name, value, _ := strings.Cut(declaration, ":")
		if name = strings.TrimSuffix(strings.TrimSpace(name), "-line"); slices.Contains(cssProperties, name) {
			if d == nil {
				d = declarations{}
			}
			value, _, _ = strings.Cut(value, "!")
			d[name] = strings.TrimSpace(value)
		}
	}
	return d
}

// add reads CSS. The rules within @media and the like hold only at times, and are passed over.
func (s *styleSheet) add(css string) {
	if s.rules == nil {
		s.rules, s.shown = map[string][]cssRule{}, map[string]bool{}
	}
	depth := 0
	for block := range strings.SplitSeq(cssComment().ReplaceAllString(css, " "), "}") {
		parts := strings.Split(block, "{")
		depth += len(parts) - 1
		if len(parts) > 1 {
			selectors := parts[len(parts)-2]
			if d := parseDeclarations(parts[len(parts)-1]); d != nil {
				s.addRule(selectors[strings.LastIndexByte(selectors, ';')+1:], d, depth == 1)
			}
		}
		depth = max(depth-1, 0)
	}
}

func (s *styleSheet) addRule(selectors string, d declarations, always bool) {
	for selector := range strings.SplitSeq(selectors, ",") {
		steps := strings.Fields(strings.ReplaceAll(selector, ">", "> "))
		if len(steps) == 0 {
			continue
		}
		if d["display"] != "" && d["display"] != "none" || d["visibility"] == "visible" {
			for _, name := range cssName().FindAllString(steps[len(steps)-1], -1) {
				s.shown[strings.ReplaceAll(name, `\`, "")] = true // as in Tailwind's ".md\:block"
			}
		}
		if !always || !cssSelector().MatchString(selector) {
			continue
		}
		s.count++
		rule := cssRule{rank: (100*strings.Count(selector, "#")+strings.Count(selector, "."))<<32 + s.count, declarations: d}
		parent := false
		for _, step := range slices.Backward(steps) {
			parent = parent || strings.HasSuffix(step, ">")
			if names := cssName().FindAllString(step, -1); names != nil {
				if parent && rule.path != nil {
					names = append(names, ">")
				}
				rule.path, parent = append(rule.path, names), false
			}
		}
		if rule.path != nil {
			key := rule.path[0][len(rule.path[0])-1]
			s.rules[key] = append(s.rules[key], rule)
		}
	}
}

func namesOf(n *html.Node) []string {
	names := []string{n.Data}
	for class := range strings.FieldsSeq(attr(n, "class")) {
		names = append(names, "."+class)
	}
	if id := attr(n, "id"); id != "" {
		names = append(names, "#"+id)
	}
	return names
}

func (s *styleSheet) matches(path [][]string, n *html.Node) bool {
	for i, step := range path {
		for ; ; n = n.Parent {
			if n == nil || s.work > maxStyleWork {
				return false
			}
			names := namesOf(n)
			s.work += len(names) * len(step)
			if !slices.ContainsFunc(step, func(name string) bool { return name != ">" && !slices.Contains(names, name) }) {
				break
			}
			if i == 0 || slices.Contains(step, ">") {
				return false
			}
		}
		n = n.Parent
	}
	return true
}

// styleOf returns what the rules and an element's own style say of it.
func (s *styleSheet) styleOf(n *html.Node) declarations {
	own := parseDeclarations(attr(n, "style"))
	if len(s.rules) == 0 || s.work > maxStyleWork {
		return own
	}
	var rules []cssRule
	opens := false
	for _, name := range namesOf(n) {
		opens = opens || s.shown[name] && name != n.Data
		for _, rule := range s.rules[name] {
			if s.work > maxStyleWork {
				return own
			}
			if s.matches(rule.path, n) {
				rules = append(rules, rule)
			}
		}
	}
	if rules == nil {
		return own
	}
	slices.SortFunc(rules, func(a, b cssRule) int { return cmp.Compare(a.rank, b.rank) })
	style := declarations{}
	for _, rule := range rules {
		maps.Copy(style, rule.declarations)
	}
	if opens {
		delete(style, "visibility")
		if style["display"] == "none" {
			delete(style, "display")
		}
	}
	delete(style, "overflow") // a rule that folds something up is for a click to undo
	maps.Copy(style, own)
	return style
}

// length returns the number in a value such as "-0.5em", or 0.
func (d declarations) length(property string) (n float64, ok bool) {
	n, err := strconv.ParseFloat(strings.TrimRight(d[property], "abcdefghijklmnopqrstuvwxyz%"), 64)
	return n, err == nil
}
