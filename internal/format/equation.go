package format

import (
	"regexp"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/text/unicode/norm"
)

// Equations are written on one line, as one would type them: (a+b)/2, x^2, √(x),
// ∑_(i=1)^n, and [a, b; c, d] for a matrix.

// equation writes an element of Office Math (ECMA-376, part 1, 22.1), and reports whether n was one.
func (r runReader) equation(in *inline, n *node, f font) bool {
	if r.inMath = r.inMath || n.name == "oMath"; !r.inMath {
		return false
	}
	text := func(n *node) string {
		var part inline
		r.children(&part, n, font{hidden: f.hidden})
		return part.String()
	}
	each := func(n *node, name string, read func(*node) string) (parts []string) {
		for c := range n.named(name) {
			parts = append(parts, read(c))
		}
		return parts
	}
	arg := func(name string) string { return text(n.child(name)) }
	property := func(name, usual string) string {
		if p := n.child(n.name+"Pr", name); p != nil {
			return p.attr("val")
		}
		return usual
	}
	// The bar of a fraction and the like have a look of their own, and may be deleted.
	control := n.child(n.name+"Pr", "ctrlPr")
	if control.child("del") != nil {
		return false
	}
	f = fontOf(control.first("rPr")).over(f)
	l := f.look()
	switch n.name {
	case "oMath":
		var part inline
		r.children(&part, n, f)
		if f.hidden != "on" {
			in.apart(plainMath(part.String()), look{})
		}
	case "f":
		if property("type", "") == "noBar" {
			in.add(arg("num")+"; "+arg("den"), l)
		} else if f.hidden != "on" {
			in.fraction(arg("num"), arg("den"), l)
		}
	case "sSup", "sSub", "sSubSup":
		in.add(base(arg("e")), l)
		in.scripts(arg("sub"), arg("sup"), l)
	case "sPre":
		in.add(" ", l)
		in.scripts(arg("sub"), arg("sup"), l)
		in.add(arg("e"), l)
	case "limLow":
		in.add(arg("e"), l)
		in.scripts(arg("lim"), "", l)
	case "limUpp":
		in.add(arg("e"), l)
		in.scripts("", arg("lim"), l)
	case "rad":
		in.root(arg("deg"), arg("e"), l)
	case "nary":
		in.add(property("chr", "∫"), l)
		in.scripts(arg("sub"), arg("sup"), l)
		in.add(" "+arg("e"), l)
	case "func":
		in.apart(arg("fName"), l)
		in.add(operand(arg("e")), l)
	case "d":
		in.add(property("begChr", "(")+strings.Join(each(n, "e", text), property("sepChr", "|"))+property("endChr", ")"), l)
	case "acc":
		in.add(base(arg("e"))+property("chr", "\u0302"), l)
	case "bar":
		in.add(base(arg("e"))+"\u0305", l)
	case "eqArr":
		in.add(strings.Join(each(n, "e", text), "; "), l)
	case "m":
		in.add("["+strings.Join(each(n, "mr", func(row *node) string { return strings.Join(each(row, "e", text), ", ") }), "; ")+"]", l)
	case "borderBox":
		for _, line := range []string{"strikeH", "strikeBLTR", "strikeTLBR"} {
			l.struck = l.struck || toggleOf(n.child("borderBoxPr", line)) == "on"
		}
		in.add(arg("e"), l)
	case "phant":
		if toggleOf(n.child("phantPr", "show")) != "off" {
			in.add(arg("e"), l)
		}
	default:
		return false
	}
	return true
}

// base puts in brackets what a power would otherwise seem to belong to only the end of.
func base(text string) string {
	text = strings.TrimSpace(text)
	depth := 0
	for _, r := range text {
		switch {
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth--
		case depth == 0 && strings.ContainsRune("+-−/^ ", r):
			return operand(text)
		}
	}
	return text
}

var (
	betweenNumbers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d(?:[\x{2062}-\x{2064}]\d+)+`) })
	invisibleSigns = strings.NewReplacer("\u2062", "×", "\u2063", ",", "\u2064", " ")
)

// plainMath gives the italic and bold letters of equations as ordinary ones, and drops
// the invisible signs for a product or a function's argument, unless they part two numbers.
func plainMath(text string) string {
	if strings.ContainsAny(text, "\u2062\u2063\u2064") {
		text = betweenNumbers().ReplaceAllStringFunc(text, invisibleSigns.Replace)
	}
	return strings.Map(func(r rune) rune {
		switch {
		case '\U0001d400' <= r && r <= '\U0001d7ff' || r == 'ℎ':
			return firstRune(norm.NFKC.String(string(r)))
		case r == '\u2061':
			return ' '
		case '\u2062' <= r && r <= '\u2064':
			return -1
		}
		return r
	}, text)
}

// localName is an element's name without a prefix, as in a book's <m:math>.
func localName(n *html.Node) string {
	if n.Type != html.ElementNode {
		return ""
	}
	return n.Data[strings.IndexByte(n.Data, ':')+1:]
}

func mathMLText(nodes ...*html.Node) string {
	var in inline
	for _, n := range nodes {
		writeMathML(&in, n)
	}
	return in.String()
}

// writeMathML writes an element of presentation MathML.
func writeMathML(in *inline, n *html.Node) {
	var args []*html.Node
	for c := range n.ChildNodes() {
		if c.Type == html.ElementNode || c.Type == html.TextNode && strings.TrimSpace(c.Data) != "" {
			args = append(args, c)
		}
	}
	arg := func(i int) string { return mathMLText(args[min(i, len(args)):min(i+1, len(args))]...) }
	joined := func(separator string) string {
		parts := make([]string, len(args))
		for i := range args {
			parts[i] = arg(i)
		}
		return strings.Join(parts, separator)
	}
	var l look
	switch name := localName(n); name {
	case "":
		in.add(oneLine(n.Data), l)
	case "annotation", "annotation-xml", "mphantom":
	case "mspace":
		in.add(" ", l)
	case "mtext":
		in.add(" "+joined("")+" ", l)
	case "mfrac":
		if thickness := attr(n, "linethickness"); thickness != "" && strings.Trim(thickness, "0.emptx") == "" {
			in.add(joined("; "), l)
		} else {
			in.fraction(arg(0), arg(1), l)
		}
	case "msup", "mover":
		in.add(base(arg(0)), l)
		if above := arg(1); name == "mover" && accents[above] != "" {
			in.add(accents[above], l)
		} else {
			in.scripts("", above, l)
		}
	case "msub", "munder", "msubsup", "munderover":
		in.add(base(arg(0)), l)
		in.scripts(arg(1), arg(2), l)
	case "mmultiscripts":
		writeMultiscripts(in, args)
	case "msqrt":
		in.root("", mathMLText(args...), l)
	case "mroot":
		in.root(arg(1), arg(0), l)
	case "mfenced":
		in.add(attrOr(n, "open", "(")+joined(attrOr(n, "separators", ","))+attrOr(n, "close", ")"), l)
	case "mtable":
		in.add("["+joined("; ")+"]", l)
	case "mtr", "mlabeledtr":
		in.add(joined(", "), l)
	case "menclose":
		in.add(mathMLText(args...), look{struck: strings.Contains(attr(n, "notation"), "strike")})
	default:
		for _, c := range args {
			writeMathML(in, c)
		}
	}
}

// accents gives the combining forms of what MathML sets over a letter.
var accents = map[string]string{"^": "\u0302", "ˆ": "\u0302", "~": "\u0303", "˜": "\u0303", "¯": "\u0305", "‾": "\u0305", "ˉ": "\u0305", "˙": "\u0307", "¨": "\u0308", "→": "\u20d7"}

// writeMultiscripts writes a base, followed by pairs of scripts for its right and then its left.
func writeMultiscripts(in *inline, args []*html.Node) {
	if len(args) == 0 {
		return
	}
	right, left := args[1:], args[:0]
	for i, c := range right {
		if localName(c) == "mprescripts" {
			right, left = right[:i], right[i+1:]
			break
		}
	}
	pairs := func(scripts []*html.Node) {
		for ; len(scripts) > 1; scripts = scripts[2:] {
			in.scripts(mathMLText(scripts[0]), mathMLText(scripts[1]), look{})
		}
	}
	pairs(left)
	writeMathML(in, args[0])
	pairs(right)
}
