package format

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

type cellStyle struct {
	format numberFormat
	font   font
	white  bool // its text is, and it has no fill
}

func readCellStyles(root *node) (styles []cellStyle) {
	formats := map[int]numberFormat{}
	for n := range root.child("numFmts").all("numFmt") {
		formats[n.number("numFmtId")] = parseFormat(n.attr("formatCode"))
	}
	fonts := slices.Collect(root.child("fonts").named("font"))
	fills := slices.Collect(root.child("fills").named("fill"))
	for xf := range root.child("cellXfs").all("xf") {
		id := xf.number("numFmtId")
		if _, ok := formats[id]; !ok {
			formats[id] = parseFormat(builtInFormat(id))
		}
		style := cellStyle{format: formats[id]}
		if i := xf.number("fontId"); 0 <= i && i < len(fonts) {
			style.font = fontOf(fonts[i])
			fill := xf.number("fillId")
			style.white = isWhiteInSheet(fonts[i].child("color")) && 0 <= fill && fill < len(fills) && isNoFill(fills[fill])
		}
		styles = append(styles, style)
	}
	return styles
}

// isWhiteInSheet reports whether a colour is white, or the theme's for the background.
func isWhiteInSheet(colour *node) bool {
	return strings.HasSuffix(strings.ToUpper(colour.attr("rgb")), "FFFFFF") || colour.attr("theme") == "0" && colour.attr("tint") == ""
}

func isNoFill(fill *node) bool {
	pattern := fill.child("patternFill")
	kind := pattern.attr("patternType")
	return pattern != nil && (kind == "" || kind == "none")
}

// isWhite reports whether all of a cell's text is white, with no fill behind it.
func (b *workbook) isWhite(c *node) bool {
	if i := c.number("s"); i < 0 || i >= len(b.styles) || !b.styles[i].white {
		return false
	}
	if i, err := strconv.Atoi(c.child("v").value()); c.attr("t") == "s" && err == nil && 0 <= i && i < len(b.strings) {
		return !strings.Contains(b.strings[i], ownFonts)
	}
	return c.child("is", "r") == nil
}

// value returns what a cell shows. For a formula, that is its last result or, if
// it was never calculated, the formula.
func (b *workbook) value(c *node) string {
	var style cellStyle
	if i := c.number("s"); i >= 0 && i < len(b.styles) {
		style = b.styles[i]
	}
	v := c.child("v").value()
	switch kind := c.attr("t"); {
	case kind == "inlineStr":
		return style.showText(richText(c.child("is")))
	case v == "" && kind != "str" && c.child("f").value() != "":
		return "=" + c.child("f").value()
	case kind == "s":
		if i, err := strconv.Atoi(strings.TrimSpace(v)); err == nil && i >= 0 && i < len(b.strings) {
			return style.showText(b.strings[i])
		}
		return ""
	case kind == "str":
		return style.showText(unescapeCell(v))
	case kind == "b" && v != "":
		v = strings.ToUpper(strconv.FormatBool(isSet(v)))
	case kind == "" || kind == "n":
		v = style.format.show(v, b.from)
	}
	return style.font.show(v)
}

// ownFonts marks where in a string the cell's font ends, and its runs' own begin.
// XML cannot hold the character.
const ownFonts = "\x01"

// richText returns the text of a string. Only its first run can be without a font.
func richText(s *node) string {
	text := unescapeCell(s.runs())
	for r := range s.named("r") {
		if r.child("rPr") != nil {
			return ownFonts + text
		}
		if first := unescapeCell(r.runs()); strings.HasPrefix(text, first) {
			return first + ownFonts + text[len(first):]
		}
	}
	return text
}

func (s cellStyle) showText(text string) string {
	plain, rich, _ := strings.Cut(text, ownFonts)
	if text = s.font.show(plain) + rich; text == "" {
		return ""
	}
	return s.format.showText(text)
}

func (f font) show(text string) string {
	if f.look() == (look{}) && symbolFonts[fontKey(f.name)] == nil {
		return text
	}
	var in inline
	f.write(&in, text)
	return in.String()
}

var cellEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[[:xdigit:]]{4}_`) })

// unescapeCell decodes the characters that XML cannot hold, such as _x000D_.
func unescapeCell(s string) string {
	if !strings.Contains(s, "_x") {
		return s
	}
	return cellEscape().ReplaceAllStringFunc(s, func(escape string) string {
		code, _ := strconv.ParseInt(escape[2:6], 16, 32) // the pattern admits only what is valid
		return string(max(rune(code), ' '))
	})
}
