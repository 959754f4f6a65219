package format

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A page writes HTML as Markdown. It keeps what shapes chunks (headings, lists, tables
// and code) and drops what only costs tokens: links' targets and emphasis.
type page struct {
	*writer
	looks
	inContent   bool // within <main> or an article
	marksQuotes bool // in mail, where a quotation is someone else's message

	inline inline // the paragraph under way
	quotes int    // around it
	depth  int    // in lists
	marker string // of an item that has yet to be written
}

var (
	isBlock = is(atom.P, atom.Div, atom.Section, atom.Article, atom.Main, atom.Header, atom.Footer, atom.Aside, atom.Blockquote,
		atom.Figure, atom.Figcaption, atom.Dl, atom.Dt, atom.Dd, atom.Address, atom.Details, atom.Summary, atom.Hr, atom.Form,
		atom.Fieldset, atom.Legend, atom.Center, atom.Table, atom.Caption, atom.Tr, atom.Td, atom.Th, atom.Ul, atom.Ol, atom.Li, atom.Pre,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6)
	isCell = is(atom.Td, atom.Th)
)

func (p *page) write(n *html.Node) {
	p.children(n)
	p.flush()
}

func (p *page) flush() {
	text := p.inline.String()
	p.inline = inline{}
	switch {
	case strings.TrimSpace(text) == "":
	case p.marker != "":
		p.item(p.depth-1, p.marker, text)
		p.marker = ""
	case p.quotes > 0:
		p.paragraph(eachLine(text, func(line string) string { return strings.Repeat(">", min(p.quotes, 8)) + " " + line }))
	default:
		p.paragraph(text)
	}
}

func (p *page) children(n *html.Node) {
	for c := range n.ChildNodes() {
		switch {
		case p.err != nil || c.Type == html.ElementNode && isChrome(c, p.inContent):
		case isBlock(c):
			p.flush()
			p.block(c)
			p.flush()
		case p.addOwn(&p.inline, c, false):
			p.children(c)
		}
	}
}

func (p *page) block(n *html.Node) {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		p.heading(digit(n.Data[1:]), p.textOf(n))
	case atom.Pre:
		var text inline
		p.gather(&text, n, true)
		p.code(language(n), text.String())
	case atom.Ul, atom.Ol:
		p.list(n)
	case atom.Table:
		p.table(n)
	case atom.Blockquote:
		was := p.quotes
		if p.marksQuotes {
			p.quotes++
		}
		p.write(n)
		p.quotes = was
	case atom.Article, atom.Section:
		was := p.inContent
		p.inContent = true
		p.children(n)
		p.inContent = was
	default:
		p.children(n)
	}
}

func (p *page) list(n *html.Node) {
	number, step := 1, 1
	if attr(n, "reversed") != "" {
		number, step = 0, -1
		for c := range n.ChildNodes() {
			if c.DataAtom == atom.Li {
				number++
			}
		}
	}
	if start, err := strconv.Atoi(attr(n, "start")); err == nil {
		number = start
	}
	format := map[string]string{"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}[attr(n, "type")]
	p.depth++
	for c := range n.ChildNodes() {
		if c.Type == html.ElementNode && isChrome(c, p.inContent) {
			continue
		}
		if c.DataAtom == atom.Li {
			if value, err := strconv.Atoi(attr(c, "value")); err == nil {
				number = value
			}
			p.marker = bullet
			if n.DataAtom == atom.Ol {
				p.marker = numeral(number, format) + "."
			}
			number += step
		}
		if p.addOwn(&p.inline, c, false) {
			p.block(c)
		}
		p.flush()
	}
	p.depth--
	p.marker = ""
	if p.depth == 0 {
		p.end()
	}
}

func (p *page) table(n *html.Node) {
	// One that holds headings, code or other tables lays out the page.
	if attr(n, "role") == "presentation" || find(n, is(atom.Table, atom.H1, atom.H2, atom.H3, atom.Pre)) != nil {
		p.children(n)
		return
	}
	g := grid{w: p.writer}
	var feet []*html.Node // which come last wherever they are written
	for group := range n.ChildNodes() {
		switch group.DataAtom {
		case atom.Caption:
			p.paragraph(p.textOf(group))
		case atom.Tfoot:
			feet = append(feet, group)
		default:
			p.rows(&g, group)
		}
	}
	for _, group := range feet {
		p.rows(&g, group)
	}
	if slices.ContainsFunc(g.rows, func(r row) bool { return len(r.cells) > 1 }) {
		g.write()
		return
	}
	for group := range n.ChildNodes() { // a frame around text
		if group.DataAtom != atom.Caption {
			p.children(group)
		}
	}
}

// rows adds those of a table's head, body or foot. No cell spans out of them.
func (p *page) rows(g *grid, group *html.Node) {
	for tr := range group.ChildNodes() {
		if tr.DataAtom != atom.Tr {
			continue
		}
		g.newRow(group.DataAtom == atom.Thead || namesColumns(tr))
		for cell := range tr.ChildNodes() {
			if isCell(cell) {
				// One that is no number is 0, which counts as 1. Browsers stop at 1,000 columns.
				columns, _ := strconv.Atoi(attr(cell, "colspan"))
				rows, _ := strconv.Atoi(attr(cell, "rowspan"))
				if attr(cell, "rowspan") == "0" {
					rows = maxCells
				}
				g.add(p.textOf(cell), min(columns, 1000), rows)
			}
		}
	}
	g.endSpans()
}

// namesColumns reports whether a row has only header cells, and not all for the rows that they span.
func namesColumns(tr *html.Node) (names bool) {
	for cell := range tr.ChildNodes() {
		if cell.DataAtom == atom.Td && cell.FirstChild != nil || strings.HasPrefix(attr(cell, "scope"), "row") {
			return false
		}
		names = names || cell.DataAtom == atom.Th && cmp.Or(attr(cell, "rowspan"), "1") == "1"
	}
	return names
}

// language reads a highlighter's class, such as "language-go".
func language(pre *html.Node) string {
	classes := attr(pre, "class")
	if pre.FirstChild != nil {
		classes += " " + attr(pre.FirstChild, "class")
	}
	for class := range strings.FieldsSeq(classes) {
		if name, ok := strings.CutPrefix(class, "language-"); ok {
			return name
		}
	}
	return ""
}
