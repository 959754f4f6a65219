package format

import (
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// addOwn adds what a node shows apart from its children, and reports whether those are to be read.
func (l looks) addOwn(in *inline, n *html.Node, keepSpace bool) bool {
	text, whole := "", true
	switch {
	case n.Type == html.TextNode && keepSpace:
		text = n.Data
	case n.Type == html.TextNode:
		text = strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) {
				return ' '
			}
			return r
		}, n.Data)
	case n.DataAtom == atom.Br:
		text = "\n"
	case n.DataAtom == atom.Img && attr(n, "alt") != "":
		text = " " + attr(n, "alt") + " "
	case localName(n) == "math":
		in.apart(oneLine(plainMath(cmp.Or(mathMLText(n), attr(n, "alttext")))), look{struck: l[n].struck})
	case isTeX(n) && n.FirstChild != nil:
		in.apart("$"+oneLine(n.FirstChild.Data)+"$", l[n])
	case is(atom.Input, atom.Select, atom.Textarea)(n):
		if value := l.fieldValue(n); value != "" {
			text = " " + value + " "
		}
	case n.DataAtom == atom.Svg || attr(n, "role") == "img":
		if label := attr(n, "aria-label"); label != "" && !is(atom.A)(n.Parent) {
			text = " " + label + " "
		} else {
			whole = n.DataAtom == atom.Svg
		}
	default:
		whole = false
	}
	in.add(text, l[n])
	return !whole
}

// isTeX reports whether an element holds an equation for MathJax to draw.
func isTeX(n *html.Node) bool {
	return n.DataAtom == atom.Script && strings.HasPrefix(attr(n, "type"), "math/tex")
}

// fieldValue returns what a form's field has been filled with.
func (l looks) fieldValue(n *html.Node) string {
	if n.DataAtom == atom.Textarea {
		return l.textOf(n)
	}
	var chosen []string
	for option := range n.Descendants() {
		if option.DataAtom == atom.Option && attr(option, "selected") != "" {
			chosen = append(chosen, l.textOf(option))
		}
	}
	switch strings.ToLower(attr(n, "type")) {
	case "checkbox", "radio":
		if attr(n, "role") == "button" { // opens a menu
			return ""
		}
		return checkbox(attr(n, "checked") != "")
	case "hidden", "password", "submit", "reset", "button", "image", "file", "search":
		return ""
	}
	return cmp.Or(strings.Join(chosen, ", "), strings.TrimSpace(attr(n, "value")))
}

// textOf returns all the text below n, which may be nil.
func (l looks) textOf(n *html.Node) string {
	var in inline
	if n != nil {
		l.gather(&in, n, false)
	}
	return in.String()
}

func (l looks) gather(in *inline, n *html.Node, keepSpace bool) {
	for c := range n.ChildNodes() {
		if c.Type == html.ElementNode && isChrome(c, true) {
			continue
		}
		block := isBlock(c)
		if block && !keepSpace {
			in.add(" ", look{})
		}
		if l.addOwn(in, c, keepSpace) {
			l.gather(in, c, keepSpace)
		}
		if block && in.last() != '\n' {
			in.add("\n", look{})
		}
	}
}
