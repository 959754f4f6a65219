package format

import (
	"math"
	"slices"
	"strings"
)

const (
	minTableRows = 3
	// maxCellBytes is less than a column of prose has on a line.
	maxCellBytes = 35
	maxColumns   = 100
	// maxUpperLines is how many lines of a header may come before one that has every column.
	maxUpperLines = 4
)

// detectTable returns the table that lines start with, if any, and the lines after it.
// A PDF does not say what is a table, so this takes only the plain case: a header, and
// rows whose cells each stand under one of its own. A table may go on over pages.
func detectTable(lines []pdfLine) (rows []row, rest []pdfLine) {
	full := 0
	for i, l := range lines[:min(len(lines), maxUpperLines+1)] {
		if l.page != lines[0].page || i > 0 && math.Abs(lines[i-1].y-l.y) > 3*l.size {
			break
		}
		if len(l.cells) > len(lines[full].cells) {
			full = i
		}
	}
	if full > 0 {
		if upper := upperRows(lines[:full], lines[full]); upper != nil {
			if rows, rest := rowsUnder(lines, full); len(rows) >= minTableRows-1 {
				return append(upper, rows...), rest
			}
		}
	}
	if isHeader(lines[0]) {
		if rows, rest := rowsUnder(lines, 0); len(rows) >= minTableRows {
			return rows, rest
		}
	}
	return nil, lines
}

func isHeader(l pdfLine) bool {
	first := l.cells[0].text
	switch {
	case len(l.cells) < 2 || len(first) > maxCellBytes || l.level != 0:
		return false
	case len(l.cells) == 2 && len(lettersOf(first)) < 2: // a list has only a marker in its first column
		return false
	}
	return !l.filled && !strings.HasSuffix(first, ":") && !hasFigures(l) // else it is a form, or data
}

func hasFigures(l pdfLine) bool {
	return slices.ContainsFunc(l.cells, func(c pdfCell) bool { return lettersOf(c.text) == "" && !isYear(c.text) })
}

// rowsUnder returns the rows from one that has every column. The lines before it are of the header.
func rowsUnder(lines []pdfLine, full int) (rows []row, rest []pdfLine) {
	heads := lines[full].cells
	if len(heads) > maxColumns {
		return nil, lines
	}
	header := lines[:full+1]
	columns := slices.Clone(heads) // as wide as their cells so far, which a centred head is not
	n, repeats := full, false
	for ; n < len(lines); n++ {
		l := lines[n]
		newPage := n > full && l.page != lines[n-1].page
		if repeats = (newPage || repeats) && slices.ContainsFunc(header, func(h pdfLine) bool { return h.text == l.text }); repeats {
			continue
		}
		cells := alignCells(columns, l.cells)
		if cells == nil {
			cells = alignCells(heads, l.cells)
		}
		if cells == nil || l.level != 0 || n > full && !newPage && (l.y >= lines[n-1].y || lines[n-1].y-l.y > 4*l.size) {
			break
		}
		rows = append(rows, row{at: numbered("page", l.page), cells: cells})
		for _, c := range l.cells {
			column := &columns[nearestColumn(columns, c)]
			column.left, column.right = min(column.left, c.left), max(column.right, c.right)
		}
	}
	return rows, lines[n:]
}

func distanceTo(head, c pdfCell) float64 { return max(head.left-c.right, c.left-head.right) }

func nearestColumn(heads []pdfCell, c pdfCell) (nearest int) {
	for i, h := range heads {
		if distanceTo(h, c) < distanceTo(heads[nearest], c) {
			nearest = i
		}
	}
	return nearest
}

// alignCells puts each cell in the column whose head is nearest, or returns nil if the line is no row.
func alignCells(heads, cells []pdfCell) []string {
	if len(cells) < 2 || len(cells) > len(heads) || 2*len(cells) < len(heads) {
		return nil
	}
	texts := make([]string, len(heads))
	for _, c := range cells {
		i := nearestColumn(heads, c)
		if texts[i] != "" || i > 0 && distanceTo(heads[i-1], c) < 0 || i+1 < len(heads) && distanceTo(heads[i+1], c) < 0 {
			return nil
		}
		texts[i] = c.text
	}
	return texts
}
