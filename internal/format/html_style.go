package format

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// looks holds the look of each node of a page that has one.
type looks map[*html.Node]look

// A styler makes a page say what a browser shows.
type styler struct {
	sheet    styleSheet
	looks    looks
	scripted bool // a script may fade in what is transparent
	coloured bool // some part of the page may not be white
}

// applyStyles removes what is hidden, spells symbols as they are drawn, and returns the
// looks of the rest. The page's own style sheets come after any linked ones.
func applyStyles(root *html.Node, linked ...string) looks {
	s := styler{looks: looks{}}
	for _, css := range linked {
		s.sheet.add(css)
		s.coloured = true
	}
	for n := range root.Descendants() {
		s.scripted = s.scripted || n.DataAtom == atom.Script
		s.coloured = s.coloured || mayColour(n)
		if n.DataAtom == atom.Style && n.FirstChild != nil && slices.Contains([]string{"", "all", "screen"}, attr(n, "media")) {
			s.sheet.add(n.FirstChild.Data)
		}
	}
	s.apply(root, look{}, "")
	return s.looks
}

// mayColour reports whether an element can put something behind text, its own or others'.
func mayColour(n *html.Node) bool {
	css := strings.ToLower(attr(n, "style"))
	return is(atom.Link, atom.Style, atom.Script)(n) || attr(n, "bgcolor") != "" || attr(n, "background") != "" || attr(n, "class") != "" ||
		slices.ContainsFunc([]string{"background", "position", "shadow", "scheme"}, func(word string) bool { return strings.Contains(css, word) })
}

func (s *styler) apply(parent *html.Node, inherited look, font string) {
	var hidden []*html.Node
	for n := range parent.ChildNodes() {
		l := inherited
		switch n.Type {
		case html.TextNode:
			if font != "" {
				n.Data = inFont(n.Data, font)
			}
		case html.ElementNode:
			style := s.sheet.styleOf(n)
			if s.hides(n, style) {
				hidden = append(hidden, n)
				continue
			}
			l = look{cmp.Or(shiftOf(n, style), l.shift), l.struck || isStruck(n, style)}
			spellLayout(n, style)
			s.apply(n, l, cmp.Or(style["font-family"], attr(n, "face"), font))
		default:
		}
		if l != (look{}) {
			s.looks[n] = l
		}
	}
	for _, n := range hidden {
		parent.RemoveChild(n)
	}
}

// spellLayout puts spaces where only a style keeps text apart, so that 12 above 34 is
// not 1234, and gives a list the letters that its style does.
func spellLayout(n *html.Node, style declarations) {
	space := func() *html.Node { return &html.Node{Type: html.TextNode, Data: " "} }
	kind := map[string]string{"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A", "lower-roman": "i", "upper-roman": "I"}
	if n.DataAtom == atom.Ol && kind[style["list-style-type"]] != "" {
		n.Attr = slices.Insert(n.Attr, 0, html.Attribute{Key: "type", Val: kind[style["list-style-type"]]})
	}
	if n.FirstChild == nil || is(atom.Pre, atom.Code)(n) || is(atom.Pre, atom.Code)(n.Parent) {
		return
	}
	switch style["display"] {
	case "flex", "grid":
		for c := n.FirstChild.NextSibling; c != nil; c = c.NextSibling {
			n.InsertBefore(space(), c)
		}
		fallthrough
	case "block", "table-cell", "list-item":
		n.InsertBefore(space(), n.FirstChild)
		n.AppendChild(space())
	}
}

func (s *styler) hides(n *html.Node, style declarations) bool {
	switch {
	case attr(n, "role") == "tabpanel" || is(atom.Html, atom.Body)(n) || isNote(n): // a click or a script shows these
		return false
	case hasClass(n, "sr-only", "visually-hidden"):
		return !speaksForPicture(n) && !speaksForLayout(n)
	case n.FirstChild != nil && n.FirstChild == n.LastChild && localName(n.FirstChild) == "math": // a picture of it is shown
		return false
	}
	zero := func(property string) bool { size, ok := style.length(property); return ok && size == 0 }
	left, _ := style.length("left")
	top, _ := style.length("top")
	white := slices.Contains([]string{"white", "#fff", "#ffffff"}, cmp.Or(style["color"], strings.ToLower(attr(n, "color"))))
	const offScreen = -999
	return attr(n, "hidden") != "" && attr(n, "hidden") != "until-found" || attr(n, "aria-hidden") == "true" && isOrnament(n) || n.DataAtom == atom.Template ||
		style["display"] == "none" || style["visibility"] == "hidden" || style["visibility"] == "collapse" ||
		zero("opacity") && !s.scripted || min(left, top) <= offScreen && !is(atom.H1, atom.H2, atom.H3)(n) ||
		(zero("height") || zero("max-height")) && style["overflow"] == "hidden" && !s.scripted ||
		(zero("font-size") || style["font-size"] == "1px" || white && !s.coloured) && find(n, func(*html.Node) bool { return true }) == nil // elements within may set their own
}

// isOrnament reports whether what is hidden only from screen readers may be left out.
// A tick that is alone in its cell may not, nor a page that a dialog was open over.
func isOrnament(n *html.Node) bool {
	if find(n, isMain) != nil || isMain(n) {
		return false
	}
	if !isCell(n.Parent) || n.FirstChild == nil || n.FirstChild.Type != html.TextNode {
		return true
	}
	for _, other := range []*html.Node{n.PrevSibling, n.NextSibling} {
		if other != nil && (strings.TrimSpace(other.Data) != "" || other != n.Parent.FirstChild && other != n.Parent.LastChild) {
			return true
		}
	}
	return false
}

// speaksForPicture reports whether text for screen readers stands beside an icon, as "Yes" beside a tick.
func speaksForPicture(n *html.Node) bool {
	for _, step := range []func(*html.Node) *html.Node{
		func(n *html.Node) *html.Node { return n.PrevSibling }, func(n *html.Node) *html.Node { return n.NextSibling },
	} {
		other := step(n)
		if other != nil && other.Type == html.TextNode && strings.TrimSpace(other.Data) == "" {
			other = step(other)
		}
		if other != nil && (other.DataAtom == atom.Svg || attr(other, "aria-hidden") == "true") {
			return !is(atom.A, atom.Button)(n.Parent)
		}
	}
	return false
}

// speaksForLayout reports whether text for screen readers is a sign that is otherwise
// drawn, as the bar of a stacked fraction is.
func speaksForLayout(n *html.Node) bool {
	return n.FirstChild != nil && n.FirstChild.Type == html.TextNode && !strings.ContainsFunc(n.FirstChild.Data, isAlphanumeric)
}

// marksNote reports whether an element is a number that clings to a word and links
// within its page. The style sheet that raises it is seldom at hand.
func marksNote(n *html.Node) bool {
	before, text := n.PrevSibling, n.FirstChild
	if n.DataAtom != atom.A || !strings.HasPrefix(attr(n, "href"), "#") || before == nil || before.Type != html.TextNode || text == nil || !allDigits(text.Data) {
		return false
	}
	return isAlphanumeric(lastRune(before.Data)) || strings.ContainsRune(".,)", lastRune(before.Data))
}

func hasClass(n *html.Node, names ...string) bool {
	for class := range strings.FieldsSeq(attr(n, "class")) {
		if slices.Contains(names, class) {
			return true
		}
	}
	return false
}

// purpose returns what a book or a page says that an element is for, such as "footnote".
func purpose(n *html.Node) string {
	return cmp.Or(attr(n, "epub:type"), strings.TrimPrefix(attr(n, "role"), "doc-"))
}

func isNote(n *html.Node) bool {
	kind := strings.TrimSuffix(purpose(n), "s")
	return kind == "footnote" || kind == "endnote" || kind == "rearnote" || hasClass(n, "footnote", "footnotes", "footnote-list")
}

// isStruck also knows the classes of Tailwind and Bootstrap, whose sheets are seldom in the page.
func isStruck(n *html.Node, style declarations) bool {
	return is(atom.S, atom.Del, atom.Strike)(n) || strings.Contains(style["text-decoration"], "line-through") ||
		hasClass(n, "line-through", "text-decoration-line-through", "strike", "strikethrough")
}

// clings reports whether an element follows other text with no space between.
func clings(n *html.Node) bool {
	before := n.PrevSibling
	return before != nil && before.DataAtom != atom.Br && before.DataAtom != atom.Img && !unicode.IsSpace(lastRune(before.Data))
}

func shiftOf(n *html.Node, style declarations) shift {
	align := cmp.Or(style["font-variant-position"], style["vertical-align"])
	switch {
	case n.DataAtom == atom.Sup || purpose(n) == "noteref" || marksNote(n) || hasClass(n, "superscript") || n.DataAtom == atom.A && hasClass(n, "footnote-ref", "footnote-reference"):
		return raised
	case n.NextSibling != nil && firstRune(n.NextSibling.Data) == '⁄' && n.FirstChild != nil && allDigits(n.FirstChild.Data): // a numerator
		return raised
	case n.DataAtom == atom.Sub || hasClass(n, "subscript"):
		return lowered
	case style == nil || !is(atom.Span, atom.A, atom.Small, atom.Font, atom.I, atom.Em, atom.B)(n):
		return 0
	case align == "super" || (align == "top" || align == "text-top") && style["font-size"] != "" && style["display"] == "" && clings(n):
		return raised
	case align == "sub":
		return lowered
	}
	// A pixel or two only lines text up with its neighbours.
	up := func(property string) float64 {
		n, _ := style.length(property)
		switch value := style[property]; {
		case strings.HasSuffix(value, "%"):
			return n / 100
		case strings.HasSuffix(value, "em"):
			return n
		case strings.HasSuffix(value, "ex"):
			return n / 2
		}
		return n / 14
	}
	ems := up("vertical-align")
	if style["position"] == "relative" {
		ems += up("bottom") - up("top")
	}
	switch {
	case ems >= 0.2:
		return raised
	case ems <= -0.2:
		return lowered
	}
	return 0
}
