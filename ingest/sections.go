package ingest

import (
	"regexp"
	"strings"
)

const (
	costSection    = -1.1 // before a heading of level 1 or 2: always cut
	costSubsection = -0.9 // before a deeper one: cut, unless the sections are tiny
	costInBlock    = 0.5  // added within a code block or a table
	costToBlock    = 0.1  // before one, unless a colon announces it
)

// struckNote ends the trail of a chunk that lacks the mark which opened its struck text.
const struckNote = "starts in text that is struck out"

var struckText = regexp.MustCompile(`~~[^~\s](?:[^~\n]|\n[^\n~]|~[^~\n])*~~`)

// A page is what a reader of Markdown, reStructuredText or AsciiDoc makes of a text.
type page struct {
	*mask
	blocks []block // in order
}

// A block is a part of a page that is not running prose, in whole lines.
type block struct {
	span
	level  int // of a heading; 0 for code or a table
	title  string
	header string // of a table in Markdown
}

// title returns the heading that the page opens with, if it is of the top level.
func (p page) title() string {
	if len(p.blocks) == 0 {
		return ""
	}
	first := p.blocks[0]
	if before := p.visible(span{0, first.start}); first.level != 1 || before.start < before.end {
		return ""
	}
	return shortName(first.title)
}

// outline cuts at headings first, keeps code and tables whole where it can, and
// treats the rest as prose.
func (p page) outline(wholeTables bool) outline {
	m := sections{mask: p.mask, wholeTables: wholeTables}
	if p.body > 0 {
		m.cuts = append(lineCuts(nil, p.text, span{0, p.body}, costInBlock), cut{p.body, costPage})
		m.at = p.body
	}
	for _, b := range p.blocks {
		if b.start < m.at {
			continue
		}
		m.prose(b.start)
		if b.level > 0 {
			m.heading(b)
		} else {
			m.verbatim(b)
		}
		m.at = b.end
	}
	m.prose(len(p.text))
	for _, t := range p.tables {
		t.keepRows(m.cuts)
		m.headers = append(m.headers, t.scope)
	}
	for i, c := range m.cuts {
		if p.inside(c.at) {
			m.cuts[i].cost = costRune
		}
	}
	for _, s := range p.struck {
		m.headers = append(m.headers, scope{s, struckNote})
	}
	m.markup = p.mask
	return m.outline
}

// sections builds the outline of a page from left to right.
type sections struct {
	outline
	*mask
	at    int       // the end of the last block
	open  []section // those not yet ended, outermost first
	empty bool      // the last of them holds nothing yet

	wholeTables bool // no cut is offered within a table
}

type section struct{ level, scope int }

// begin rates the cut before a part, which must not leave a heading on its own.
func (m *sections) begin(at int, cost float64) {
	if m.empty {
		cost = costAttached
	}
	m.cuts = append(m.cuts, cut{at, cost})
	m.empty = false
}

func (m *sections) prose(end int) {
	if next, _ := skipSpace(m.text[:end], m.at); next < end {
		start := lineStart(m.text, next)
		if !m.empty || !m.onlyMarkup(span{start, end}) { // an anchor or an image does not fill a section
			m.begin(start, costParagraph)
		}
		m.cuts = proseCuts(m.cuts, m.text, span{start, end})
		for _, at := range struckText.FindAllStringIndex(m.text[start:end], -1) {
			m.struck = append(m.struck, span{start + at[0], start + at[1]})
		}
	}
}

func (m *sections) verbatim(b block) {
	if strings.HasSuffix(strings.TrimSpace(m.text[m.at:b.start]), ":") {
		m.begin(b.start, costLeadIn)
	} else {
		m.begin(b.start, costToBlock)
	}
	if b.header != "" && m.wholeTables {
		return
	}
	m.cuts = lineCuts(m.cuts, m.text, b.span, costInBlock)
	if b.header != "" {
		m.headers = append(m.headers, scope{b.span, strings.Trim(strings.Join(strings.Fields(b.header), " "), "| ")})
	}
}

func (m *sections) heading(b block) {
	for n := len(m.open) - 1; n >= 0 && m.open[n].level >= b.level; n-- {
		m.scopes[m.open[n].scope].end = b.start
		m.open = m.open[:n]
		m.empty = false
	}
	start := b.start
	if m.empty { // the parent's heading will share this one's chunk
		start = m.scopes[len(m.scopes)-1].start
	}
	if b.level <= 2 {
		m.begin(b.start, costSection)
	} else {
		m.begin(b.start, costSubsection)
	}
	m.open = append(m.open, section{b.level, len(m.scopes)})
	m.empty = true
	m.scopes = append(m.scopes, scope{span{start, len(m.text)}, b.title})
}
