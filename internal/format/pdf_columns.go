package format

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// splitColumns divides the lines that were drawn across columns of prose.
func (o pdfOrder) splitColumns(lines []pdfLine) (out []pdfLine) {
	for len(lines) > 0 {
		left, right, n := alongGutter(lines)
		switch {
		case n < 2:
			out, n = append(out, lines[0]), 1
		case o.areColumns(left, right):
			out = append(append(out, left...), o.splitColumns(right)...)
		default:
			out = append(out, lines[:n]...)
		}
		lines = lines[n:]
	}
	return out
}

// splitStrays divides a line whose cells start where other lines show two columns of prose to.
func splitStrays(lines []pdfLine) (out []pdfLine) {
	starts := map[float64]bool{}
	for _, l := range lines {
		if len(l.cells) == 1 && isLong(l.pdfCell) {
			starts[math.Round(l.left)] = true
		}
	}
	for _, l := range lines {
		if c := l.cells; len(c) == 2 && starts[math.Round(c[0].left)] && starts[math.Round(c[1].left)] && isLong(c[0]) && isLong(c[1]) {
			out = append(out, lineOf(c[:1], l.page), lineOf(c[1:], l.page))
		} else {
			out = append(out, l)
		}
	}
	return out
}

// alongGutter takes the first wide gap of the first line, and returns what is on each
// side of it in the lines that leave it open, and how many those are.
func alongGutter(lines []pdfLine) (left, right []pdfLine, n int) {
	first := lines[0].cells
	if len(first) > 2 && startsItem(first[0].text) {
		first = first[1:]
	}
	if len(first) < 2 || first[1].left < first[0].right || len(first) > 8 {
		return nil, nil, 0
	}
	from, to := first[0].right, first[1].left
	for ; n < len(lines); n++ {
		l := lines[n]
		if n > 0 && math.Abs(lines[n-1].y-l.y) > 5*l.size {
			break
		}
		at := slices.IndexFunc(l.cells, func(c pdfCell) bool { return c.right > to })
		if at < 0 {
			at = len(l.cells)
		}
		if at > 0 {
			from = max(from, l.cells[at-1].right)
		}
		if at < len(l.cells) {
			to = min(to, l.cells[at].left)
		}
		if to-from < 0.8*l.size {
			break
		}
		if at > 0 {
			left = append(left, lineOf(l.cells[:at], l.page))
		}
		if at < len(l.cells) {
			right = append(right, lineOf(l.cells[at:], l.page))
		}
	}
	return left, right, n
}

// areColumns reports whether two sides are prose. Where each line is a sentence of its
// own, they are a table if they have a header.
func (o pdfOrder) areColumns(left, right []pdfLine) bool {
	if len(left) < 2 || len(right) < 2 {
		return false
	}
	var next []pdfLine // the first of the columns on the right
	gutter := math.Inf(1)
	for _, l := range right {
		next = append(next, lineOf(l.cells[:1], l.page))
		gutter = min(gutter, l.left)
	}
	figures := slices.ContainsFunc(right, func(l pdfLine) bool { return len(l.cells) > 1 && isNumber(l.cells[len(l.cells)-1].text) })
	if !isProse(left) || !isProse(next) || figures || o.ruled(gutter-left[0].size, left[0].y, left[len(left)-1].y) {
		return false
	}
	flowing := 0
	for _, l := range slices.Concat(left, next) {
		if r := firstRune(l.text); unicode.IsLower(r) || isUnspaced(r) {
			flowing++
		}
	}
	return 4*flowing > len(left)+len(next) || strings.Count(left[0].text, " ") > 2
}
