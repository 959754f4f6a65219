package format

import (
	"math"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/format/pdfium"
)

// maxGridCellBytes tells a table from the frames around the columns of a page.
const maxGridCellBytes = 1500

// tablesOf returns the lattice's tables, filled with the words that stand in them.
func tablesOf(l lattice, open *pdfGrid, words []pdfium.Word, read func([]pdfium.Word) []pdfLine) (tables []*pdfGrid) {
	for _, part := range l.parts() {
		g := part.grid()
		if g != nil && !slices.ContainsFunc(tables, g.overlaps) && g.fill(words, read) && g.isTable(open != nil && g.hasColumnsOf(open)) {
			tables = append(tables, g)
		}
	}
	return tables
}

func (g *pdfGrid) overlaps(other *pdfGrid) bool {
	cross := func(a, b []float64) bool { return a[0] < b[len(b)-1] && b[0] < a[len(a)-1] }
	return cross(g.xs, other.xs) && cross(g.ys, other.ys)
}

// fill reports whether every word keeps within its cell.
func (g *pdfGrid) fill(words []pdfium.Word, read func([]pdfium.Word) []pdfLine) bool {
	var last *gridCell
	for _, w := range words {
		c := g.cellOf(w)
		if c != last {
			w.Gap = pdfium.Break
		}
		if last = c; c == nil {
			continue
		}
		if w.Font != fieldFont && (w.Left < g.xs[c.column]-slack || w.Right > g.xs[c.column+c.columns]+slack) {
			return false
		}
		c.words = append(c.words, w)
	}
	balance := 0
	for r := range g.rows {
		for _, c := range g.starting(r) {
			c.lines, c.words = read(c.words), nil
			for _, l := range c.lines {
				balance += direction(l.text)
			}
		}
	}
	for r := 0; r < len(g.rows) && balance > 0; r++ {
		slices.Reverse(g.rows[r])
	}
	return true
}

// isTable rules out charts, forms, and tables that draw only some of their rows or columns.
func (g *pdfGrid) isTable(continues bool) bool {
	cells, filled, fullRows := 0, 0, 0
	for r := range g.rows {
		var heights []int
		for _, c := range g.starting(r) {
			cells++
			if len(c.lines) == 0 {
				continue
			}
			if c.holdsSeveral() || r == 0 && !continues && c.columns < len(g.xs)-1 && slices.ContainsFunc(c.lines, func(l pdfLine) bool { return l.filled || strings.Contains(l.text+" ", ": ") }) {
				return false
			}
			heights = append(heights, len(c.lines))
		}
		filled += len(heights)
		if len(heights) > 1 {
			fullRows++
			// Under a header and over a total, one tall row is more likely to be many.
			if least := slices.Min(heights); r > 0 && !continues && (len(g.rows) == 2 && least > 1 || len(g.rows) == 3 && least > 2) {
				return false
			}
		}
	}
	return (fullRows > 1 || continues) && 3*filled > cells
}

// holdsSeveral reports whether a cell has rows or columns of its own, or a page's worth of text.
func (c *gridCell) holdsSeveral() bool {
	size, numbers := 0, 0
	for i, l := range c.lines {
		if i > 0 && len(l.cells) > 1 && len(c.lines[i-1].cells) > 1 && math.Abs(l.cells[1].left-c.lines[i-1].cells[1].left) < 0.1 && len(l.cells[0].text) > 4 {
			return true
		}
		size += len(l.text)
		for _, part := range l.cells {
			if isNumber(part.text) && !startsItem(part.text) {
				numbers++
			}
		}
	}
	return size > maxGridCellBytes || numbers > 1 && (c.row > 0 || numbers > 2)
}

// line returns one that stands for the whole table, at its top, while a page is put in order.
func (g *pdfGrid) line(page int) pdfLine {
	var texts []string
	sizes := map[float64]int{}
	for r := range g.rows {
		for _, c := range g.starting(r) {
			for _, l := range c.lines {
				texts = append(texts, l.text)
				sizes[l.size] += len(l.text)
			}
		}
	}
	size := commonest(sizes)
	return lineOf([]pdfCell{{text: strings.Join(texts, " "), left: g.xs[0], right: g.xs[len(g.xs)-1], y: g.ys[len(g.ys)-1] - size, size: size, grid: g}}, page)
}

// gridsApart gives back its own line to a table that was joined with what stands beside it.
func gridsApart(lines []pdfLine) (out []pdfLine) {
	for _, l := range lines {
		if !slices.ContainsFunc(l.cells, func(c pdfCell) bool { return c.grid != nil }) {
			out = append(out, l)
			continue
		}
		for _, c := range l.cells {
			out = append(out, lineOf([]pdfCell{c}, l.page))
		}
	}
	return out
}

// grid writes the table that lines start with, which may go on over pages, and returns the rest.
func (t *reflower) grid(lines []pdfLine) []pdfLine {
	rows := cleanRows(t.rowsOf(lines[0]))
	header := headerLength(rows) // a row of data that comes again is data again
	n := 1
	for ; n < len(lines) && lines[n].grid != nil && lines[n].page == lines[n-1].page+1 && lines[n].grid.hasColumnsOf(lines[0].grid); n++ {
		more := cleanRows(t.rowsOf(lines[n]))
		repeated := 0
		for repeated < min(header, len(more)) && slices.Equal(rows[repeated].cells, more[repeated].cells) {
			repeated++
		}
		if repeated == 0 && lines[n].grid.startsInBold() {
			break
		}
		rows = append(rows, more[repeated:]...)
	}
	t.table(rows)
	return lines[n:]
}

func (g *pdfGrid) hasColumnsOf(other *pdfGrid) bool {
	return slices.EqualFunc(g.xs, other.xs, func(a, b float64) bool { return math.Abs(a-g.xs[0]-b+other.xs[0]) < slack })
}

func (g *pdfGrid) startsInBold() bool {
	return !slices.ContainsFunc(g.rows[0], func(c *gridCell) bool { return len(c.lines) > 0 && !c.lines[0].bold })
}

func (t *reflower) rowsOf(l pdfLine) []row {
	g := grid{w: t.writer}
	for r := range l.grid.rows {
		g.newRow(false)
		g.rows[r].at = numbered("page", l.page)
		for _, c := range l.grid.starting(r) {
			g.add(t.joined(c.lines), c.columns, c.rows)
		}
	}
	g.endSpans()
	return g.rows
}

// joined returns a cell's lines as one.
func (t *reflower) joined(lines []pdfLine) string {
	var text strings.Builder
	rest := ""
	for _, l := range lines {
		whole, after, _ := t.words.dehyphenate(rest, l.text)
		text.WriteString(whole)
		if rest = after; !isUnspaced(lastRune(whole)) {
			text.WriteByte(' ')
		}
	}
	return oneLine(text.String() + rest)
}
