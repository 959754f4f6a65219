package format

// A grid lays out cells that may span rows and columns. A cell's text stands in each
// row that it spans, so that rows can be read apart, but only in its first column.
type grid struct {
	w     *writer
	rows  []row
	above []rowSpan // by column
}

// A rowSpan is a cell that continues into the rows below.
type rowSpan struct {
	text string
	rows int
}

func (g *grid) newRow(head bool) {
	g.fill(len(g.above))
	g.rows = append(g.rows, row{head: head})
}

// endSpans keeps the cells so far from spanning into any more rows.
func (g *grid) endSpans() {
	g.fill(len(g.above))
	g.above = nil
}

// fill extends the last row over the cells that span into it, and at least to a width.
func (g *grid) fill(width int) {
	if len(g.rows) == 0 {
		return
	}
	r := &g.rows[len(g.rows)-1]
	for i := len(r.cells); i < len(g.above) && (i < width || g.above[i].rows > 0); i++ {
		text := ""
		if g.above[i].rows > 0 {
			g.above[i].rows--
			text = g.above[i].text
		}
		if !g.w.reserveCells(1 + len(text)/spanBytes) {
			return
		}
		r.cells = append(r.cells, text)
	}
}

// spanBytes of repeated text count as a cell, so that the limit on cells bounds them too.
const spanBytes = 4

func (g *grid) add(text string, columns, rows int) {
	g.fill(0)
	r := &g.rows[len(g.rows)-1]
	columns = max(columns, 1)
	if !g.w.reserveCells(columns + min(columns-1, maxCells)*(len(text)/spanBytes)) {
		return
	}
	if columns > 1 {
		r.spans = append(r.spans, span{len(r.cells), len(r.cells) + columns - 1})
	}
	for i := range columns {
		if i > 0 {
			text = ""
		}
		if len(r.cells) >= len(g.above) {
			g.above = append(g.above, rowSpan{})
		}
		g.above[len(r.cells)] = rowSpan{text, max(rows, 1) - 1}
		r.cells = append(r.cells, text)
	}
}

func (g *grid) write() {
	g.fill(len(g.above))
	if g.w.err == nil {
		g.w.table(g.rows)
	}
}
