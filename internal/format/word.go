package format

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A style is what a Word paragraph's properties mean here.
type style struct {
	name    string // in English and lower case, whatever the language of Word
	basedOn string
	outline string // a heading's level, from "0"; "9" is body text
	list    string
	depth   string // in the list
	font    font
}

func styleOf(properties *node) style {
	return style{
		basedOn: properties.child("pStyle").attr("val"),
		outline: properties.child("outlineLvl").attr("val"),
		list:    properties.child("numPr", "numId").attr("val"),
		depth:   properties.child("numPr", "ilvl").attr("val"),
		font:    font{shaded: isShaded(properties)},
	}
}

type word struct {
	*writer
	*wordText
	archive *archive
	main    part
	lists   numbering
	initial string // a dropped capital, which is a paragraph of its own
}

// readWord reads the body, as it stands with tracked changes accepted, and then the notes.
func readWord(a *archive, w *writer) error {
	main, err := a.main("word/document.xml", "document")
	if err != nil {
		return err
	}
	parts := map[string]*node{}
	for _, kind := range []string{"styles", "numbering", "footnotes", "endnotes"} {
		if parts[kind], err = a.optional(main.byType[kind]); err != nil {
			return err
		}
	}
	d := word{w, &wordText{styles: map[string]style{}, marks: map[string]string{}, counts: map[string]int{}}, a, main, readNumbering(parts["numbering"]), ""}
	for n := range parts["styles"].all("style") {
		s := styleOf(n.child("pPr"))
		s.name = strings.ToLower(n.child("name").attr("val"))
		s.basedOn = n.child("basedOn").attr("val")
		s.depth = cmp.Or(s.depth, d.lists.depthOf(s.list, n.attr("styleId")))
		s.font = fontOf(n.child("rPr")).over(s.font)
		d.styles[n.attr("styleId")] = s
	}
	d.onPaper = d.hasPlainPaper()
	d.blocks(main.node)
	w.paragraph(d.initial)
	d.writeNotes(parts)
	if d.hidden {
		w.warn("its hidden text was left out")
	}
	if d.oldEquation {
		w.warn("equations made with Equation Editor 3 or MathType were not read, and [equation] stands for each: convert them to Office Math in Word")
	}
	return nil
}

// hasPlainPaper reports whether no colour, shape or floating picture can lie behind the body.
func (d *word) hasPlainPaper() bool {
	plain := func(root *node) bool {
		for range root.all("background", "anchor", "pict", "txbxContent") {
			return false
		}
		return true
	}
	checked := map[string]bool{}
	for ref := range d.main.all("headerReference", "footerReference") {
		if name := d.main.byID[ref.attr("r:id")]; !checked[name] {
			checked[name] = true
			if margin, err := d.archive.optional(name); err != nil || !plain(margin) {
				return false
			}
		}
	}
	return plain(d.main.node)
}

// writeNotes writes those that the text refers to.
func (d *word) writeNotes(parts map[string]*node) {
	byKey := map[string]*node{}
	for _, kind := range []string{"footnote", "endnote"} {
		for note := range parts[kind+"s"].all(kind) {
			byKey[kind+note.attr("id")] = note
		}
	}
	heading := "Notes"
	d.onPaper = false // they may hold tables
	for _, key := range d.notes {
		if text := oneLine(d.flat(byKey[key])); text != "" {
			d.heading(1, heading)
			d.writer.paragraph(d.wordText.marks[key] + ": " + text)
			heading = ""
		}
	}
}

func (d *word) blocks(parent *node) {
	for n := range parent.all("p", "tbl", "sdt", "altChunk") {
		switch {
		case d.err != nil:
			return
		case n.name == "tbl":
			d.table(n)
		case n.name == "altChunk":
			d.imported(d.main.byID[n.attr("r:id")])
		case n.name == "p":
			d.paragraph(n)
			d.drawings(n)
		case !isPrompt(n):
			d.blocks(n)
		}
	}
}

// drawings writes the text boxes, charts, diagrams and pictures that hang on a paragraph.
func (d *word) drawings(p *node) {
	for n := range p.all("txbxContent", "docPr", "chart", "relIds", "del", "moveFrom") {
		switch n.name {
		case "txbxContent":
			d.blocks(n)
		case "docPr":
			d.writer.paragraph(n.attr("descr"))
		case "chart", "relIds":
			d.err = cmp.Or(writeGraphic(d.archive, d.writer, d.main, n), d.err)
		}
	}
}

// imported writes a page or a document that a program has left for Word to convert.
func (d *word) imported(name string) {
	f := d.archive.file
	var err error
	if f.data, err = d.archive.bytes(name); err != nil {
		d.err = err
		return
	}
	switch f.name = path.Base(name); path.Ext(f.name) {
	case ".rtf":
		d.warn("a part in RTF was not read: open the file in Word, and save it")
		return
	case ".mht", ".mhtml":
		f.name += ".eml" // the same format
	}
	d.embed(d.archive.ctx, f, 0)
}

// digit returns the value of a string of one digit, or -1.
func digit(s string) int {
	s = strings.TrimSpace(s)
	if len(s) != 1 || s[0] < '0' || s[0] > '9' {
		return -1
	}
	return int(s[0] - '0')
}

// read returns a paragraph's style, its marker in a list, and its text.
func (d *word) read(p *node) (s style, marker, text string) {
	s = d.resolve(styleOf(p.child("pPr")))
	if drop := p.child("pPr", "framePr").attr("dropCap"); (drop == "drop" || drop == "margin") && d.initial == "" {
		var letters strings.Builder
		for t := range p.all("t") {
			letters.Write(t.text)
		}
		d.initial = letters.String()
		return s, "", ""
	}
	text, d.initial = d.initial+runReader{style: s.font, word: d.wordText}.text(p), ""
	d.fields = slices.DeleteFunc(d.fields, func(f field) bool { return !f.hasResult }) // or one that never ends would hide the rest
	// One that is deleted or hidden as a whole takes no number.
	if end := p.child("pPr", "rPr"); text == "" && (end.child("del") != nil || end.child("moveFrom") != nil || fontOf(end).over(s.font).hidden == "on") {
		return s, "", ""
	}
	return s, d.lists.next(s.list, max(digit(s.depth), 0)), text
}

func (d *word) paragraph(p *node) {
	s, marker, text := d.read(p)
	switch level := digit(s.outline); {
	case strings.TrimSpace(text) == "" || strings.HasPrefix(s.name, "toc"):
	case s.name == "title":
		d.title = cmp.Or(d.title, text)
		d.heading(1, text)
	case level >= 0 && level < 9:
		d.heading(level+1, strings.TrimPrefix(marker, bullet)+" "+text)
	case marker != "":
		d.item(max(digit(s.depth), 0), marker, text)
	default:
		d.writer.paragraph(text)
	}
}

// flat returns all the text of a cell or a note, with its lists' numbers and its text boxes.
func (d *word) flat(parent *node) string {
	var lines []string
	for n := range parent.all("p", "sdt", "txbxContent", "docPr", "del", "moveFrom") {
		switch n.name {
		case "p":
			_, marker, text := d.read(n)
			lines = append(lines, strings.TrimPrefix(marker, bullet), text, d.flat(n))
		case "docPr":
			lines = append(lines, n.attr("descr"))
		case "sdt", "txbxContent":
			if !isPrompt(n) {
				lines = append(lines, d.flat(n))
			}
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func (d *word) table(t *node) {
	defer func(was bool) { d.onPaper = was }(d.onPaper)
	d.onPaper = false
	g := grid{w: d.writer}
	widest := 0
	for tr := range t.all("tr") {
		widest = max(widest, len(slices.Collect(tr.all("tc"))))
	}
	if widest < 2 { // a frame around text
		d.blocks(t)
		return
	}
	above := map[int]string{} // by column
	for tr := range t.all("tr") {
		if tr.child("trPr", "del") != nil {
			continue
		}
		g.newRow(toggleOf(tr.child("trPr", "tblHeader")) == "on")
		column := max(tr.child("trPr", "gridBefore").number("val"), 0)
		if column > 0 {
			g.add("", column, 1)
		}
		for tc := range tr.all("tc") {
			span := max(tc.child("tcPr", "gridSpan").number("val"), 1)
			if merge := tc.child("tcPr", "vMerge"); merge == nil || merge.attr("val") == "restart" {
				above[column] = d.flat(tc)
			} else {
				d.reserveCells(len(above[column]) / spanBytes)
			}
			g.add(above[column], span, 1)
			column += span
		}
	}
	g.write()
	for n := range t.all("chart", "relIds") {
		d.err = cmp.Or(writeGraphic(d.archive, d.writer, d.main, n), d.err)
	}
}
