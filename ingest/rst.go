package ingest

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	rstBullet = regexp.MustCompile(`\A(?:(?:[-*+•]|#\.|\d+[.)]) +)+`)
	rstBorder = regexp.MustCompile(`\A(?:\+(?:[-=]+\+)+|=+(?: +=+)+)\z`)
	// A field that tells Sphinx how to treat the page.
	rstPageField = regexp.MustCompile(`\A:(?:orphan|tocdepth|no-?search|no-?comments):(?: +\w+)?\z`)
)

// An rstReader reads reStructuredText line by line.
type rstReader struct {
	page
	lines  []line
	styles []string // of headings; a style's level is its order of appearance

	tableEnd int // of the last one that is drawn, which may hold blank lines
}

func readRST(m *mask, from int) page {
	r := rstReader{page: page{mask: m}, lines: linesOf(m.text, span{from, len(m.text)})}
	for i := 0; i < len(r.lines); {
		i = r.element(i)
	}
	return r.page
}

// body returns line i without the white space around it.
func (r *rstReader) body(i int) string {
	return strings.TrimRight(r.text[r.lines[i].first:r.lines[i].end], " \t")
}

// continues reports whether there is a line i, with no blank line before it.
func (r *rstReader) continues(i int) bool { return i < len(r.lines) && !r.lines[i].afterBlank }

// indented returns the first line from i on that is not indented past a column.
func (r *rstReader) indented(i, column int) int {
	for i < len(r.lines) && r.lines[i].indent(r.text) > column && r.spend(1+r.lines[i].first-r.lines[i].start) {
		i++
	}
	return i
}

// extent returns the span of the lines from first up to end.
func (r *rstReader) extent(first, end int) span {
	return span{r.lines[first].start, lineEnd(r.text, r.lines[end-1].end)}
}

// element reads the element that starts at line i, and returns the line after it.
func (r *rstReader) element(i int) int {
	l := r.lines[i]
	bullet := len(rstBullet.FindString(r.body(i)))
	body := r.body(i)[bullet:]
	column := l.indent(r.text) + bullet
	if body == ".." || strings.HasPrefix(body, ".. ") && !strings.HasPrefix(body, ".. [") || strings.HasPrefix(body, "__ ") {
		return r.explicit(i, l.first+bullet, column)
	}
	if rstPageField.MatchString(body) {
		r.hide(l.first, l.end)
		return i + 1
	}
	if next := r.heading(i); next > i {
		return next
	}

	end := i + 1
	for r.continues(end) && !rstBullet.MatchString(r.body(end)) && !strings.HasPrefix(r.body(end), ".. ") {
		end++
	}
	switch {
	case strings.HasPrefix(body, ">>> "):
		r.blocks = append(r.blocks, block{span: r.extent(i, end)})
		return end
	case rstBorder.MatchString(body):
		r.drawnTable(i)
		r.blocks = append(r.blocks, block{span: r.extent(i, end)})
	}
	for j := i; j < end; j++ {
		if rstBorder.MatchString(r.body(j)) {
			r.hide(r.lines[j].first, r.lines[j].end)
		}
	}
	maskRSTInline(r.mask, r.extent(i, end))
	if strings.HasSuffix(r.body(end-1), "::") && !r.continues(end) {
		if end > i+1 {
			column = r.lines[end-1].indent(r.text)
		}
		return r.code(end, r.indented(end, column))
	}
	return end
}

// code records the lines from first up to end as a code block, and returns end.
func (r *rstReader) code(first, end int) int {
	if first < end {
		r.blocks = append(r.blocks, block{span: r.extent(first, end)})
	}
	return end
}

// heading reads a title with its underline and perhaps an overline, if one starts at line i.
func (r *rstReader) heading(i int) int {
	title := i
	if r.isAdornment(i) && r.continues(i+2) && r.body(i+2) == r.body(i) {
		title++
	}
	under := title + 1
	if r.lines[i].first > r.lines[i].start || title > i && !r.continues(title) || !r.continues(under) || !r.isAdornment(under) ||
		r.isAdornment(title) || title == i && rstBorder.MatchString(r.body(i)) {
		return i
	}
	// Like docutils, accept an underline that is too short if it has four characters.
	if len(r.body(under)) < min(4, utf8.RuneCountInString(r.body(title))) {
		return i
	}
	style := strings.Repeat(r.body(under)[:1], under-i)
	if !slices.Contains(r.styles, style) {
		r.styles = append(r.styles, style)
	}
	r.hide(r.lines[i].start, r.lines[title].start)
	r.labels[r.lines[i].start] = title > i
	r.hide(r.lines[under].start, r.lines[under].end)
	maskRSTInline(r.mask, r.lines[title].span)
	r.blocks = append(r.blocks, block{
		span: r.extent(i, under+1), level: 1 + slices.Index(r.styles, style), title: emphasis.Replace(r.plain(r.lines[title].span)),
	})
	return under + 1
}

// isAdornment reports whether line i repeats one punctuation mark from its first column.
func (r *rstReader) isAdornment(i int) bool {
	b := r.text[r.lines[i].start]
	return b > ' ' && b < 0x7F && !isAlphanumeric(b) && strings.Trim(r.body(i), string(b)) == ""
}
