package format

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A font holds the properties of a run that matter here, in the terms of any Office
// format. Those that are empty are left to a style.
type font struct {
	position       string // "superscript", "subscript" or "baseline"
	struck, hidden toggle
	doubly         toggle // struck twice
	size           string // in half points, in Word
	colour         string // in Word
	shaded         bool
	name           string
	symbols        string // the font of a slide's private characters
}

// A toggle is "on", "off" or not said.
type toggle string

func toggleOf(n *node) toggle {
	switch v := n.attr("val"); {
	case n == nil:
		return ""
	case v == "" || isSet(v):
		return "on"
	}
	return "off"
}

// within combines a run's style with its paragraph's. They cancel out: ECMA-376, part 1, 17.7.3.
func (t toggle) within(paragraph toggle) toggle {
	if t == "on" && paragraph == "on" {
		return "off"
	}
	return t
}

func isSet(flag string) bool { return flag == "1" || flag == "true" || flag == "on" }

// fontOf reads the properties of a run or a style. Word and Excel keep them in
// elements, and PowerPoint in attributes.
func fontOf(p *node) font {
	f := font{
		position: p.child("vertAlign").attr("val"),
		struck:   toggleOf(p.child("strike")),
		doubly:   toggleOf(p.child("dstrike")),
		hidden:   toggleOf(p.child("vanish")),
		size:     p.child("sz").attr("val"),
		colour:   p.child("color").attr("val"),
		shaded:   isShaded(p),
		name:     cmp.Or(p.child("rFonts").attr("ascii"), p.child("rFonts").attr("asciiTheme"), p.child("rFonts").attr("hAnsi"), p.child("rFont").attr("val"), p.child("name").attr("val"), p.child("latin").attr("typeface")),
		symbols:  p.child("sym").attr("typeface"),
	}
	// Word moves text by half points. A point or so only lines it up with a picture.
	const leastMove = 4
	percent, _ := strconv.ParseFloat(strings.TrimSuffix(p.attr("baseline"), "%"), 64) // 0 if there is none
	switch by := p.child("position").number("val"); {
	case percent > 0 || by >= leastMove:
		f.position = "superscript"
	case percent < 0 || by <= -leastMove:
		f.position = "subscript"
	}
	if strike := p.attr("strike"); strike == "noStrike" {
		f.struck = "off"
	} else if strike != "" {
		f.struck = "on"
	}
	return f
}

// isShaded reports whether Word may draw something behind or around a run or a paragraph.
func isShaded(properties *node) bool {
	return properties != nil && slices.ContainsFunc(properties.children, func(n *node) bool { return slices.Contains(shadings, n.name) })
}

var shadings = strings.Fields("shd highlight framePr outline shadow emboss imprint textOutline textFill glow")

// over fills in what f does not say from a style.
func (f font) over(style font) font {
	return font{
		cmp.Or(f.position, style.position), cmp.Or(f.struck, style.struck), cmp.Or(f.hidden, style.hidden),
		cmp.Or(f.doubly, style.doubly), cmp.Or(f.size, style.size),
		cmp.Or(f.colour, style.colour), f.shaded || style.shaded, cmp.Or(f.name, style.name), cmp.Or(f.symbols, style.symbols),
	}
}

func (f font) look() look {
	l := look{struck: f.struck == "on" || f.doubly == "on"}
	switch f.position {
	case "superscript":
		l.shift = raised
	case "subscript":
		l.shift = lowered
	}
	return l
}

func (f font) write(in *inline, text string) {
	if f.symbols != "" && strings.ContainsFunc(text, isPrivateSymbol) {
		for _, r := range text {
			if isPrivateSymbol(r) {
				in.add(inFont(string(r), f.symbols), f.look())
			} else {
				in.add(inFont(string(r), f.name), f.look())
			}
		}
		return
	}
	in.add(inFont(text, f.name), f.look())
}

// A runReader reads the text of paragraphs and strings in any Office format.
type runReader struct {
	style  font      // of the paragraph or cell
	word   *wordText // nil in the other formats
	inMath bool      // elsewhere, the names of its elements mean other things
}

func (r runReader) text(n *node) string {
	var in inline
	r.children(&in, n, r.style)
	return in.String()
}

func (r runReader) children(in *inline, n *node, f font) {
	if n == nil {
		return
	}
	for p := range n.named("rPr") { // a run of an equation has two
		style := r.word.font(p.child("rStyle").attr("val"))
		style.struck, style.hidden = style.struck.within(r.style.struck), style.hidden.within(r.style.hidden)
		f = fontOf(p).over(style.over(f))
	}
	for _, c := range n.children {
		r.element(in, c, f)
	}
}

func (r runReader) element(in *inline, n *node, f font) {
	if r.word.element(in, n, f) {
		return
	}
	switch n.name {
	case "t":
		f.write(in, n.value())
	case "tab", "ptab":
		in.add(" ", look{})
	case "br", "cr":
		in.add("\n", look{})
	case "noBreakHyphen":
		in.add("-", f.look())
	case "sym", "symEx":
		if code, err := strconv.ParseInt(n.attr("char"), 16, 32); err == nil {
			in.add(inFont(string(rune(code)), n.attr("font")), f.look())
		}
	case "pPr", "rPr", "endParaRPr", "sdtPr": // which name tab stops and fonts as text names tabs and symbols
	case "del", "moveFrom": // tracked changes
	case "rPh", "rt": // readings of kanji
	case "txbxContent": // paragraphs of their own
	default:
		if !r.equation(in, n, f) {
			r.children(in, n, f)
		}
	}
}

// runs returns the text of a paragraph of a slide or a chart.
func (n *node) runs() string { return runReader{}.text(n) }

// lines returns the text of all such paragraphs below n.
func (n *node) lines() string {
	var lines []string
	for p := range n.all("p") {
		lines = append(lines, p.runs())
	}
	return strings.Join(lines, "\n")
}
