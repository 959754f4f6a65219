package format

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// writeGraphic writes the chart or the diagram that an element of a part links to.
func writeGraphic(a *archive, w *writer, from part, link *node) error {
	graphic, err := a.optional(from.byID[cmp.Or(link.attr("r:id"), link.attr("r:dm"))])
	if link.name == "chart" {
		writeChart(w, graphic)
	} else {
		writeDiagram(w, graphic)
	}
	return err
}

// writeDiagram writes SmartArt as a list. Its points are stored as they were made, and
// their connections give their order and nesting.
func writeDiagram(w *writer, diagram *node) {
	points := map[string]*node{}
	for pt := range diagram.all("pt") {
		points[pt.attr("modelId")] = pt
	}
	children := map[string][]*node{}
	for c := range diagram.all("cxn") {
		if kind := c.attr("type"); kind == "" || kind == "parOf" {
			children[c.attr("srcId")] = append(children[c.attr("srcId")], c)
		}
	}
	var write func(id string, depth int)
	write = func(id string, depth int) {
		pt := points[id]
		if pt == nil || depth > maxDepth {
			return
		}
		delete(points, id)
		w.item(depth, bullet, pt.lines())
		slices.SortStableFunc(children[id], func(a, b *node) int { return cmp.Compare(a.number("srcOrd"), b.number("srcOrd")) })
		for _, c := range children[id] {
			write(c.attr("destId"), depth+1)
		}
	}
	for pt := range diagram.all("pt") {
		write(pt.attr("modelId"), -1) // the first is the root, which has no text
	}
	w.end()
}

// A chart collects the data of one, with a column for each series.
type chart struct {
	*writer
	from  epoch
	rows  []row
	index map[string]int // of a row, by its category and that category's turn
}

// writeChart writes a chart's titles and its data.
func writeChart(w *writer, root *node) {
	for title := range root.all("title") {
		w.paragraph(cmp.Or(title.lines(), title.first("v").value()))
	}
	c := chart{writer: w, from: epoch(toggleOf(root.child("date1904")) == "on"), rows: []row{{cells: []string{""}}}, index: map[string]int{}}
	axes := map[string]*node{}
	for axis := range root.all("catAx", "dateAx", "valAx") {
		axes[axis.child("axId").attr("val")] = axis
	}
	for plot := range root.all("plotArea") {
		for _, kind := range plot.children {
			// An axis or a label may give a format to numbers that have none in the sheet.
			var formats [2]string
			for i, id := range slices.Collect(kind.named("axId")) {
				if axis := axes[id.attr("val")]; i < len(formats) && axis != nil {
					formats[i] = ownFormat(axis)
					if axis.name == "dateAx" {
						formats[i] = "d-m-yy"
					}
				}
			}
			if kind.child("grouping").attr("val") == "percentStacked" {
				formats[1] = "" // the axis shows shares, not the values
			}
			for series := range kind.named("ser") {
				c.addSeries(series, formats[0], cmp.Or(ownFormat(series.child("dLbls")), ownFormat(kind.child("dLbls")), formats[1]))
			}
		}
	}
	w.table(c.rows)
}

// ownFormat returns the format that an axis or a label has in place of its data's.
func ownFormat(n *node) string {
	if f := n.child("numFmt"); !isSet(f.attr("sourceLinked")) && toggleOf(n.child("showPercent")) != "on" {
		return f.attr("formatCode")
	}
	return ""
}

func (c *chart) addSeries(series *node, categoryFormat, valueFormat string) {
	name := cmp.Or(series.child("tx").first("v").value(), "Value")
	categories := c.categories(cmp.Or(series.child("cat"), series.child("xVal")), categoryFormat)
	c.addColumn(name, categories, c.points(cmp.Or(series.child("val"), series.child("yVal")), valueFormat))
	if sizes := series.child("bubbleSize"); sizes != nil {
		c.addColumn(name+" size", categories, c.points(sizes, ""))
	}
}

// A point is a value at a place in a series.
type point struct {
	index int
	text  string
}

// addColumn puts each value in its category's row, since series need not share their categories.
func (c *chart) addColumn(name string, categories map[int]string, values []point) {
	column := len(c.rows[0].cells)
	c.put(&c.rows[0], column, name)
	turns := map[string]int{}
	for _, p := range values {
		category := categories[p.index]
		turns[category]++
		key := category + "\n" + strconv.Itoa(turns[category])
		if category == "" {
			key = strconv.Itoa(p.index)
		}
		if c.index[key] == 0 {
			c.index[key] = len(c.rows)
			c.rows = append(c.rows, row{cells: []string{category}})
		}
		if c.put(&c.rows[c.index[key]], column, p.text); c.err != nil {
			return
		}
	}
}

// categories returns them by index. Of several levels, the first is the innermost, and
// a label of the others holds until the next.
func (c *chart) categories(data *node, format string) map[int]string {
	levels := slices.Collect(data.all("lvl"))
	if len(levels) == 0 {
		levels = []*node{data}
	}
	labels := map[int]string{}
	for _, p := range c.points(levels[0], format) {
		labels[p.index] = p.text
	}
	for _, level := range levels[1:min(len(levels), maxHeaderRows)] {
		outer := c.points(level, format)
		for index, label := range labels {
			if i, _ := slices.BinarySearchFunc(outer, index+1, func(p point, n int) int { return cmp.Compare(p.index, n) }); i > 0 {
				labels[index] = truncate(outer[i-1].text) + " " + label
			}
		}
	}
	return labels
}

func (c *chart) points(data *node, fallback string) (points []point) {
	code := data.first("formatCode").value()
	if code == "" || strings.EqualFold(code, "general") {
		code = fallback
	}
	format := parseFormat(code)
	numbers := cmp.Or(data.first("numCache"), data.first("numLit")) != nil
	for pt := range data.all("pt") {
		text, f := pt.child("v").value(), format
		if own := pt.attr("formatCode"); own != "" {
			f = parseFormat(own)
		}
		if numbers {
			text = cmp.Or(f.show(text, c.from), text)
		}
		points = append(points, point{pt.number("idx"), text})
	}
	return points
}
