package ingest

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	adocHeading   = regexp.MustCompile(`\A(={1,6}|#{1,6})[ \t]+(\S.*?)(?:[ \t]+=+)?\z`)
	adocDelimiter = regexp.MustCompile("\\A(?:-{4,}|\\.{4,}|/{4,}|\\+{4,}|={4,}|\\*{4,}|_{4,}|--|[|,:!]={3,}|```.*)\\z")
	// A comment, an attribute's definition, a list's continuation or a page break.
	adocHiddenLine = regexp.MustCompile(`\A(?://(?:[^/].*)?|:!?\w[\w-]*!?:(?:[ \t].*)?|\+|<<<)\z`)
	// The anchor, style or attributes of the next block.
	adocAttributes = regexp.MustCompile(`\A\[(?:\[[^]]+\]|[\w.#%{,"'][^]]*)\]\z`)
	adocCodeStyle  = regexp.MustCompile(`\A\[(?:source|listing|literal|,)`)
	adocListItem   = regexp.MustCompile(`\A(?:[-*.]+|\d+\.) `)
)

// An adocReader reads AsciiDoc line by line.
type adocReader struct {
	page
	lines []line
	open  []string // the delimiters of the blocks around the line, which hold no sections
	style string   // the attribute lines of the block to come

	tableLine  int // of the delimiter that opened the last table
	tableStyle string
}

func readAdoc(m *mask, from int) page {
	r := adocReader{page: page{mask: m}, lines: linesOf(m.text, span{from, len(m.text)})}
	for i := 0; i < len(r.lines); {
		i = r.element(i)
	}
	return r.page
}

// source returns line i without the white space at its end.
func (r *adocReader) source(i int) string {
	return strings.TrimRight(r.text[r.lines[i].start:r.lines[i].end], " \t")
}

// element reads the element that starts at line i, and returns the line after it.
func (r *adocReader) element(i int) int {
	l := r.lines[i]
	source := r.source(i)
	switch {
	case adocHiddenLine.MatchString(source):
		r.hide(l.start, l.end)
		return i + 1
	case adocAttributes.MatchString(source):
		r.hide(l.start, l.end)
		r.showMatches(adocShownValue, l.span)
		r.labels[l.start] = source[1] != '[' && source[1] != '#'
		r.style = source
		return i + 1
	case len(source) > 1 && source[0] == '.' && !strings.ContainsAny(source[1:2], ". \t"): // a block's title
		r.inline(l.span)
		return i + 1
	}
	style := r.style
	r.style = ""
	if adocDelimiter.MatchString(source) {
		return r.delimited(i, style)
	}
	if at := adocHeading.FindStringSubmatchIndex(source); at != nil {
		r.heading(span{l.start + at[4], l.start + at[5]}, l.span, at[3], style)
		return i + 1
	}
	if level := r.underlinedLevel(i); level > 0 {
		under := r.lines[i+1]
		r.hide(under.start, under.end)
		r.heading(l.span, span{l.start, under.end}, level, style)
		return i + 2
	}

	end := i + 1
	for end < len(r.lines) && !r.lines[end].afterBlank && !r.interrupts(r.source(end)) {
		end++
	}
	paragraph := span{l.start, lineEnd(r.text, r.lines[end-1].end)}
	if adocCodeStyle.MatchString(style) || l.first > l.start && !adocListItem.MatchString(r.text[l.first:l.end]) {
		r.blocks = append(r.blocks, block{span: paragraph})
	} else {
		r.inline(paragraph)
	}
	return end
}

// heading reads the title among a heading's lines, and starts a section if one may start here.
func (r *adocReader) heading(title, lines span, level int, style string) {
	r.inline(title)
	if len(r.open) == 0 && !strings.HasPrefix(style, "[discrete") && !strings.HasPrefix(style, "[float") {
		lines.end = lineEnd(r.text, lines.end)
		r.blocks = append(r.blocks, block{span: lines, level: level, title: emphasis.Replace(r.plain(title))})
	}
}

// underlinedLevel returns the level of a heading in the older, two-line form at line i, or 0.
// Only its length, within one of the title's, tells an underline from a block's delimiter.
func (r *adocReader) underlinedLevel(i int) int {
	if len(r.open) > 0 || i+1 == len(r.lines) || r.lines[i+1].afterBlank || r.lines[i].first > r.lines[i].start {
		return 0
	}
	under := r.source(i + 1)
	excess := len(under) - utf8.RuneCountInString(r.source(i))
	if len(under) < 2 || excess < -1 || excess > 1 || strings.Trim(under, under[:1]) != "" {
		return 0
	}
	return 1 + strings.IndexByte("=-~^+", under[0])
}

// interrupts reports whether a line ends the paragraph above it.
func (r *adocReader) interrupts(source string) bool {
	return adocDelimiter.MatchString(source) || adocHiddenLine.MatchString(source) || adocAttributes.MatchString(source)
}

// delimited reads the delimiter at line i, and with it a block whose content is not AsciiDoc.
func (r *adocReader) delimited(i int, style string) int {
	l := r.lines[i]
	delimiter := r.source(i)
	if delimiter[0] == '`' {
		delimiter = "```"
	}
	closes := len(r.open) > 0 && r.open[len(r.open)-1] == delimiter
	isCode := strings.ContainsAny(delimiter[:1], "-.`") && (delimiter != "--" || adocCodeStyle.MatchString(style))
	if closes || !isCode && delimiter[0] != '/' && delimiter[0] != '+' {
		r.hide(l.start, l.end)
		switch isTable := strings.ContainsAny(delimiter[:1], "|,:"); {
		case isTable && !closes:
			r.tableLine, r.tableStyle = i, style
		case isTable:
			r.table(r.tableLine, i, r.tableStyle)
			r.tableLine = i
		}
		if closes {
			r.open = r.open[:len(r.open)-1]
		} else {
			r.open = append(r.open, delimiter)
		}
		return i + 1
	}

	last := min(i+1, len(r.lines)-1)
	for last < len(r.lines)-1 && r.source(last) != delimiter {
		last++
	}
	whole := span{l.start, lineEnd(r.text, r.lines[last].end)}
	switch {
	case isCode:
		r.blocks = append(r.blocks, block{span: whole})
	case delimiter[0] == '/' && r.source(last) == delimiter:
		r.hide(whole.start, whole.end)
	default:
		maskHTML(r.mask, whole)
	}
	return last + 1
}
