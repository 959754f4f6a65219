package format

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A placedShape is a shape that says something, and where it stands on its slide.
type placedShape struct {
	box
	node *node
	text string
}

// A canvas places the shapes of one slide.
type canvas struct {
	slide   box
	layouts []*node // the slide's layout and master, which place its placeholders
	shapes  []placedShape
	hidden  bool // text was met that the show does not show
}

// add adds the shapes of a group, whose own coordinates toSlide converts.
func (c *canvas) add(group *node, toSlide func(box) box) {
	for n := range group.all("sp", "pic", "graphicFrame", "grpSp") {
		text := n.lines()
		if n.name == "pic" {
			text = n.first("cNvPr").attr("descr")
		}
		frame := cmp.Or(n.child("spPr", "xfrm"), n.child("grpSpPr", "xfrm"), n.child("xfrm"), c.inherited(n))
		at := toSlide(frameBox(frame, "off", "ext"))
		off := c.slide.right > 0 && (at.right < 0 || at.bottom < 0 || at.left > c.slide.right || at.top > c.slide.bottom)
		switch {
		case off && n.name != "grpSp" || isSet(n.first("cNvPr").attr("hidden")):
			c.hidden = c.hidden || strings.TrimSpace(text) != ""
		case n.name == "grpSp":
			c.add(n, within(frameBox(frame, "chOff", "chExt"), at, toSlide))
		case strings.TrimSpace(text) != "" || n.name == "graphicFrame":
			c.shapes = append(c.shapes, placedShape{core(at), n, oneLine(text)})
		}
	}
}

func frameBox(frame *node, offset, extent string) box {
	length := func(name, axis string) float64 {
		n, _ := strconv.ParseInt(frame.child(name).attr(axis), 10, 64) // 0 if there is none
		return float64(n)
	}
	x, y := length(offset, "x"), length(offset, "y")
	return box{x, y, x + length(extent, "cx"), y + length(extent, "cy")}
}

// within returns the conversion that stretches a group's inner space over its outer.
func within(inner, outer box, otherwise func(box) box) func(box) box {
	if inner.right <= inner.left || inner.bottom <= inner.top {
		return otherwise
	}
	x := func(v float64) float64 {
		return outer.left + (v-inner.left)*(outer.right-outer.left)/(inner.right-inner.left)
	}
	y := func(v float64) float64 {
		return outer.top + (v-inner.top)*(outer.bottom-outer.top)/(inner.bottom-inner.top)
	}
	return func(b box) box { return box{x(b.left), y(b.top), x(b.right), y(b.bottom)} }
}

// core leaves out a shape's edges, which are empty and often overlap its neighbours.
func core(b box) box {
	dx, dy := (b.right-b.left)/8, (b.bottom-b.top)/8
	return box{b.left + dx, b.top + dy, b.right - dx, b.bottom - dy}
}

// inherited returns the frame of the placeholder that a shape fills: in the layout the
// one with its index, and in the master the one of its kind.
func (c *canvas) inherited(shape *node) *node {
	ph := shape.first("ph")
	if ph == nil {
		return nil
	}
	for i, layout := range c.layouts {
		for other := range layout.all("sp") {
			theirs := other.first("ph")
			if theirs == nil || i == 0 && theirs.number("idx") != ph.number("idx") || i > 0 && theirs.attr("type") != cmp.Or(ph.attr("type"), "body") {
				continue
			}
			if frame := other.child("spPr", "xfrm"); frame != nil {
				return frame
			}
		}
	}
	return nil
}

// inReadingOrder orders shapes by where they stand. The file has them from back to front.
func inReadingOrder(shapes []placedShape) []placedShape {
	balance := 0
	for _, s := range shapes {
		balance += direction(s.text)
	}
	l := layout[placedShape]{byRows: shapesPairUp, rightToLeft: balance > 0}
	l.rest = func(shapes []placedShape) []placedShape {
		slices.SortStableFunc(shapes, func(a, b placedShape) int { return cmp.Or(cmp.Compare(a.top, b.top), cmp.Compare(a.left, b.left)) })
		return shapes
	}
	l.across = func(shapes []placedShape) (ordered []placedShape) {
		for _, band := range bandsOf(shapes) {
			columns := columnsOf(band)
			if l.rightToLeft {
				slices.Reverse(columns)
			}
			for _, column := range columns {
				ordered = append(ordered, l.rest(column)...)
			}
		}
		return ordered
	}
	return l.order(shapes)
}

// shapesPairUp reports whether two columns make rows: labels beside their values, or
// steps that are numbered across.
func shapesPairUp(left, right []placedShape) bool {
	rows, labels, steps := 0, 0, 0
	bands := bandsOf(slices.Concat(left, right))
	for _, band := range bands {
		pair := columnsOf(band)
		if len(pair) != 2 {
			continue
		}
		rows++
		a, b := pair[0][0], pair[1][0]
		if step := stepNumber(a.text); step > 0 && stepNumber(b.text) == step+1 {
			steps++
		}
		narrow := a.right-a.left < 0.6*(b.right-b.left)
		brief := strings.Count(a.text, " ") < 2 && strings.Count(b.text, " ") > 3 && len(pair[0]) == 1
		if narrow || brief || strings.HasSuffix(a.text, ":") && !strings.HasSuffix(b.text, ":") || isNumber(a.text) != isNumber(b.text) {
			labels++
		}
	}
	return rows > 1 && (steps > 0 && 2*steps >= rows || 3*labels >= 2*rows && 3*rows >= 2*len(bands))
}

// stepNumber returns the number in the first two words of a text, or 0.
func stepNumber(text string) int {
	for _, word := range strings.SplitN(text, " ", 3)[:min(strings.Count(text, " ")+1, 2)] {
		if n, err := strconv.Atoi(strings.Trim(word, ".:()")); err == nil && n < 100 {
			return n
		}
	}
	return 0
}
