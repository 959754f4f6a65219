package format

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type deck struct {
	*writer
	archive *archive
	size    box
	layouts map[string][]*node // by a layout's name: it and its master
	themes  map[string]*node   // by a layout's name
	hidden  []int              // the slides that were read though they are
}

// readSlides reads each slide under its title, in the order of the show, with its speaker's notes.
func readSlides(a *archive, w *writer) error {
	main, err := a.main("ppt/presentation.xml", "presentation")
	if err != nil {
		return err
	}
	d := deck{writer: w, archive: a, size: frameBox(main.node, "", "sldSz"), layouts: map[string][]*node{}, themes: map[string]*node{}}
	for i, id := range slices.Collect(main.child("sldIdLst").all("sldId")) {
		w.at = numbered("slide", i+1)
		if err := cmp.Or(d.slide(main.byID[id.attr("r:id")]), w.err); err != nil {
			return err
		}
	}
	if len(d.hidden) > 0 {
		w.warnHidden([]string{ranges("slide", d.hidden)})
	}
	return nil
}

// layout returns a layout and its master, which stay in memory.
func (d *deck) layout(name string) ([]*node, error) {
	if d.layouts[name] == nil && d.archive.has(name) {
		layout, err := d.archive.part(name)
		if err != nil {
			return nil, err
		}
		master, err := d.archive.optional(layout.byType["slideMaster"])
		if err != nil {
			return nil, err
		}
		links, err := d.archive.links(layout.byType["slideMaster"])
		if err != nil {
			return nil, err
		}
		d.layouts[name] = []*node{layout.node, master}
		d.themes[name], _ = d.archive.optional(links.byType["theme"]) // without it, white text is read
	}
	return d.layouts[name], nil
}

func (d *deck) slide(name string) error {
	slide, err := d.archive.links(name)
	if err != nil {
		return err
	}
	c := canvas{slide: d.size}
	if c.layouts, err = d.layout(slide.byType["slideLayout"]); err != nil {
		return err
	}
	defer func(held int) { d.archive.nodes = held }(d.archive.nodes)
	if slide.node, err = d.archive.tree(name); err != nil {
		return err
	}
	hidden := slide.attr("show") != "" && !isSet(slide.attr("show"))
	if hidden && d.archive.file.SkipHiddenSheets {
		return nil
	}
	c.hidden = dropIllegible(slide.node, c.layouts, d.themes[slide.byType["slideLayout"]])
	c.add(slide.node, func(b box) box { return b })
	if c.hidden {
		d.warn("text that cannot be seen, or is off the edge of its slide, was left out")
	}
	shapes := slices.DeleteFunc(c.shapes, func(s placedShape) bool { return slices.Contains([]string{"sldNum", "dt", "ftr"}, placeholder(s.node)) })
	title := fmt.Sprint("Slide ", d.at.First)
	if i := slices.IndexFunc(shapes, func(s placedShape) bool { return slices.Contains([]string{"title", "ctrTitle"}, placeholder(s.node)) }); i >= 0 {
		title = shapes[i].text
		shapes = slices.Delete(shapes, i, i+1)
	}
	if hidden {
		d.hidden = append(d.hidden, d.at.First)
		title += " (hidden slide)"
	}
	d.heading(2, title)
	for _, shape := range inReadingOrder(shapes) {
		switch shape.node.name {
		case "sp":
			writeShape(d.writer, shape.node)
		case "pic":
			d.paragraph(shape.text)
		default:
			if err := d.frame(slide, shape.node); err != nil {
				return err
			}
		}
	}
	notes, err := d.archive.optional(slide.byType["notesSlide"])
	for shape := range notes.all("sp") {
		if text := strings.TrimSpace(shape.lines()); placeholder(shape) == "body" && text != "" {
			d.paragraph("Notes: " + text)
		}
	}
	return err
}

func placeholder(shape *node) string { return shape.first("ph").attr("type") }

func writeShape(w *writer, shape *node) {
	// A slide's body takes its bullets from the master.
	kind := placeholder(shape)
	body := shape.first("ph") != nil && (kind == "" || kind == "body" || kind == "obj")
	var counts [listLevels]int
	for p := range shape.all("p") {
		format, text := p.child("pPr"), p.runs()
		if strings.TrimSpace(text) == "" {
			continue
		}
		depth := max(digit(format.attr("lvl")), 0)
		count := counts[depth]
		clear(counts[depth:])
		switch number, sign := format.child("buAutoNum"), format.child("buChar"); {
		case number != nil:
			counts[depth] = count + 1
			w.item(depth, autoNumber(number.attr("type"), max(number.number("startAt"), 1)+count), text)
		case sign != nil || body && format.child("buNone") == nil:
			w.item(depth, bulletFor(inFont(sign.attr("char"), format.child("buFont").attr("typeface"))), text)
		default:
			w.paragraph(text)
		}
	}
	w.end()
}

// autoNumber writes a number in a scheme such as "alphaLcParenR".
func autoNumber(scheme string, n int) string {
	formats := map[string]string{"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}
	number := numeral(n, formats[scheme[:min(len(scheme), len("alphaLc"))]])
	switch {
	case strings.HasSuffix(scheme, "ParenBoth"):
		return "(" + number + ")"
	case strings.HasSuffix(scheme, "ParenR"):
		return number + ")"
	}
	return number + "."
}

// frame writes a table, a chart or a diagram.
func (d *deck) frame(slide part, frame *node) error {
	g := grid{w: d.writer}
	for tr := range frame.all("tr") {
		g.newRow(false)
		for tc := range tr.all("tc") {
			if !isSet(tc.attr("hMerge")) && !isSet(tc.attr("vMerge")) { // else another spans it
				g.add(tc.lines(), tc.number("gridSpan"), tc.number("rowSpan"))
			}
		}
	}
	g.write()
	for link := range frame.all("chart", "relIds") {
		if err := writeGraphic(d.archive, d.writer, slide, link); err != nil {
			return err
		}
	}
	return nil
}
