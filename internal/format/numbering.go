package format

import (
	"strconv"
	"strings"
)

const (
	bullet     = "-"
	listLevels = 10
)

// numbering works out the numbers that Word shows before paragraphs, such as "4.2(a)".
// They are not in the text, yet a contract's clauses go by them.
type numbering map[string]*list

// A list is one use of a definition. Those of one definition count on from each
// other, unless they say where to start.
type list struct {
	levels  [listLevels]listLevel
	counts  *[listLevels]int // shared by the lists of a definition
	restart map[int]int      // by level
}

type listLevel struct {
	format, pattern string
	style           string // whose paragraphs are at this level
	start           int
	legal           bool // every number in its pattern is in digits
	continues       bool // a higher level does not restart it
}

func (l *list) readLevels(parent *node) {
	for n := range parent.all("lvl") {
		l.levels[max(digit(n.attr("ilvl")), 0)] = listLevel{
			format:    n.first("numFmt").attr("val"),
			pattern:   inFont(truncate(n.child("lvlText").attr("val")), fontOf(n.child("rPr")).name),
			style:     n.child("pStyle").attr("val"),
			start:     n.child("start").number("val"),
			legal:     toggleOf(n.child("isLgl")) == "on",
			continues: n.child("lvlRestart").attr("val") == "0",
		}
	}
}

func readNumbering(root *node) numbering {
	definitions, byStyle := map[string]*list{}, map[string]*list{}
	for n := range root.all("abstractNum") {
		def := &list{counts: new([listLevels]int)}
		def.readLevels(n)
		definitions[n.attr("abstractNumId")], byStyle[n.child("styleLink").attr("val")] = def, def
	}
	for n := range root.all("abstractNum") {
		if link := n.child("numStyleLink").attr("val"); link != "" {
			definitions[n.attr("abstractNumId")] = byStyle[link]
		}
	}
	lists := numbering{}
	for n := range root.all("num") {
		def := definitions[n.child("abstractNumId").attr("val")]
		if def == nil {
			continue
		}
		l := &list{def.levels, def.counts, map[int]int{}}
		l.readLevels(n)
		for o := range n.all("lvlOverride") {
			if start := o.child("startOverride"); start != nil {
				l.restart[o.number("ilvl")] = start.number("val")
			}
		}
		lists[n.attr("numId")] = l
	}
	return lists
}

// depthOf returns the level of a list that belongs to a style, or "".
func (lists numbering) depthOf(id, style string) string {
	if l := lists[id]; l != nil {
		for i, level := range l.levels {
			if level.style == style {
				return strconv.Itoa(i)
			}
		}
	}
	return ""
}

// next counts a paragraph of a list, and returns its marker, or "" if it has none.
func (lists numbering) next(id string, depth int) string {
	l := lists[id]
	switch {
	case id == "" || id == "0":
		return ""
	case l == nil:
		return bullet
	}
	this := l.levels[depth]
	l.counts[depth]++
	if start, ok := l.restart[depth]; ok {
		l.counts[depth] = start - this.start + 1
		delete(l.restart, depth)
	}
	for deeper := depth + 1; deeper < listLevels; deeper++ {
		if !l.levels[deeper].continues {
			l.counts[deeper] = 0
		}
	}
	if this.format == "bullet" || this.format == "" {
		return bulletFor(this.pattern)
	}
	marker := this.pattern
	for i, level := range l.levels[:depth+1] {
		if this.legal {
			level.format = "decimal"
		}
		marker = strings.ReplaceAll(marker, "%"+strconv.Itoa(i+1), numeral(level.start+max(l.counts[i]-1, 0), level.format))
	}
	return marker
}

// bulletFor keeps the bullets that say yes or no.
func bulletFor(sign string) string {
	if strings.ContainsAny(sign, "✓✔✗✘☐☑☒") {
		return bullet + " " + sign
	}
	return bullet
}

func numeral(n int, format string) string {
	s := strconv.Itoa(n)
	switch {
	case format == "none":
		return ""
	case format == "decimalZero" && len(s) == 1:
		s = "0" + s
	case n < 1 || n > 399:
	case strings.HasSuffix(format, "Letter"):
		s = strings.Repeat(string(rune('a'+(n-1)%26)), 1+(n-1)/26)
	case strings.HasSuffix(format, "Roman"):
		s = strings.Repeat("c", n/100) +
			[]string{"", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"}[n/10%10] +
			[]string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}[n%10]
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(s)
	}
	return s
}
