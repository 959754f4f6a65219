package format

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/format/pdfium"
)

// A pdfBlock is lines that were drawn one below the other, and stay together.
type pdfBlock struct {
	box
	lines []pdfLine
	drawn int // its turn
}

func blockOf(l pdfLine, drawn int) pdfBlock {
	bottom := l.y
	if l.grid != nil {
		bottom = l.grid.ys[0] + slack
	}
	return pdfBlock{box{l.left, -l.y - 0.6*l.size, l.right, -bottom}, []pdfLine{l}, drawn}
}

// A pdfOrder puts one page's lines in reading order, whatever order they were drawn in.
type pdfOrder struct{ rules []pdfium.Rect }

func (o pdfOrder) order(lines []pdfLine) (ordered []pdfLine) {
	var blocks []pdfBlock
	var turned []pdfLine
	balance := 0
	for _, l := range splitStrays(o.splitColumns(lines)) {
		balance += direction(l.text)
		last := len(blocks) - 1
		switch b := blockOf(l, len(blocks)); {
		case l.turned:
			turned = append(turned, l)
		case last >= 0 && blocks[last].continuesWith(l) && !o.ruledOff(blocks[last].lines[len(blocks[last].lines)-1], l):
			blocks[last].box = blocks[last].union(b.box)
			blocks[last].lines = append(blocks[last].lines, l)
		default:
			blocks = append(blocks, b)
		}
	}
	for _, b := range (layout[pdfBlock]{byRows: o.byRows, across: across, ends: endsSection, rest: asDrawn, rightToLeft: balance > 0}).order(blocks) {
		ordered = append(ordered, b.lines...)
	}
	return append(gridsApart(ordered), turned...)
}

// ruledOff reports whether a table's rule runs between two lines. An underline is no wider than its text.
func (o pdfOrder) ruledOff(above, l pdfLine) bool {
	return slices.ContainsFunc(o.rules, func(r pdfium.Rect) bool {
		return l.y < r.Bottom && r.Top < above.y && r.Left < above.right && above.left < r.Right && r.Right-r.Left > above.right-above.left+above.size/2
	})
}

// continuesWith reports whether a line is the block's next.
func (b pdfBlock) continuesWith(l pdfLine) bool {
	above := b.lines[len(b.lines)-1]
	drop := above.y - l.y
	if len(l.cells) > 1 && l.cells[0].right < b.left { // a row of which the block is one cell
		return false
	}
	return 0 < drop && drop < 1.9*min(l.size, above.size) && l.left < b.right && b.left < l.right && sameSize(above, l)
}

// endsSection reports whether there is a wide gap, and all above it was drawn first.
func endsSection(above, below []pdfBlock) bool {
	size := below[0].lines[0].size
	if boundsOf(below).top-boundsOf(above).bottom < 2.5*size {
		return false
	}
	byTurn := func(a, b pdfBlock) int { return cmp.Compare(a.drawn, b.drawn) }
	return slices.MaxFunc(above, byTurn).drawn < slices.MinFunc(below, byTurn).drawn
}

func asDrawn(blocks []pdfBlock) []pdfBlock {
	slices.SortFunc(blocks, func(a, b pdfBlock) int { return cmp.Compare(a.drawn, b.drawn) })
	return blocks
}

func linesIn(blocks []pdfBlock) (lines []pdfLine) {
	for _, b := range blocks {
		lines = append(lines, b.lines...)
	}
	return lines
}

// byRows tells the columns of a table from those of a page.
func (o pdfOrder) byRows(left, right []pdfBlock) bool {
	a, b := linesIn(left), linesIn(right)
	l, r := boundsOf(left), boundsOf(right)
	switch {
	case o.ruled((l.right+r.left)/2, -max(l.top, r.top), -min(l.bottom, r.bottom)):
		return true
	case isProse(a) && isProse(b):
		return false
	}
	return turns(left, right) > 2 || linesPairUp(a, b)
}

// ruled reports whether rules cross a gutter between two heights, as they do between a table's rows.
func (o pdfOrder) ruled(x, top, bottom float64) bool {
	heights := map[float64]bool{}
	for _, r := range o.rules {
		if r.Left < x+1 && x-1 < r.Right && bottom < r.Bottom && r.Top < top {
			heights[math.Round(r.Top/4)] = true
		}
	}
	return len(heights) > 0 && float64(len(heights)) > (top-bottom)/150
}

// turns counts how often the drawing went from one side to the other.
func turns(left, right []pdfBlock) (n int) {
	onLeft := map[int]bool{}
	for _, b := range left {
		onLeft[b.drawn] = true
	}
	all := asDrawn(slices.Concat(left, right))
	for i := 1; i < len(all); i++ {
		if onLeft[all[i].drawn] != onLeft[all[i-1].drawn] {
			n++
		}
	}
	return n
}

// isProse reports whether most of the lines are long and unbroken.
func isProse(lines []pdfLine) bool {
	long := 0
	for _, l := range lines {
		if len(l.cells) < 3 && isLong(l.cells[len(l.cells)-1]) {
			long++
		}
	}
	return len(lines) > 1 && 2*long > len(lines)
}

func isLong(c pdfCell) bool {
	return c.right-c.left > 9*c.size && (strings.Count(c.text, " ") > 2 || isUnspaced(firstRune(c.text)))
}

// linesPairUp reports whether two columns are labels beside their values or figures.
func linesPairUp(left, right []pdfLine) bool {
	pairs, labels := 0, 0
	for _, b := range right[:min(len(right), maxOrdered)] {
		if i := slices.IndexFunc(left, func(a pdfLine) bool { return sameBaseline(a, b) }); i >= 0 {
			pairs++
			const numberedLines = 20 // as on a page of a transcript
			if a := left[i]; strings.HasSuffix(a.text, ":") || isNumber(a.text) && (len(left) < numberedLines || len(a.text) > 2) || isNumber(b.cells[0].text) || b.filled {
				labels++
			}
		}
	}
	return 4*pairs >= 3*min(len(left), len(right)) && 2*labels >= pairs
}

func sameBaseline(a, b pdfLine) bool { return math.Abs(a.y-b.y) < 0.3*min(a.size, b.size) }

// across orders a table by its rows. Cells of several lines stay whole, unless they
// are entire columns, or lists of figures.
func across(blocks []pdfBlock) (rows []pdfBlock) {
	columns, bands := columnsOf(blocks), bandsOf(blocks)
	inCells := len(bands) > 2 || turns(columns[0], slices.Concat(columns[1:]...)) > 2
	for _, band := range bands {
		if inCells && slices.ContainsFunc(band, func(b pdfBlock) bool { return len(b.lines) > 1 }) && !slices.ContainsFunc(band, listsFigures) {
			rows = append(rows, asDrawn(band)...)
		} else {
			rows = append(rows, pdfBlock{lines: byBaseline(linesIn(band))})
		}
	}
	return rows
}

func listsFigures(b pdfBlock) bool {
	return len(b.lines) > 1 && !slices.ContainsFunc(b.lines, func(l pdfLine) bool { return !isNumber(l.text) })
}

// byBaseline makes one line of those that stand side by side.
func byBaseline(lines []pdfLine) (joined []pdfLine) {
	slices.SortStableFunc(lines, func(a, b pdfLine) int { return cmp.Compare(b.y, a.y) })
	for len(lines) > 0 {
		var cells []pdfCell
		n := 0
		for ; n < len(lines) && (n == 0 || sameBaseline(lines[0], lines[n])); n++ {
			cells = append(cells, lines[n].cells...)
		}
		slices.SortStableFunc(cells, func(a, b pdfCell) int { return cmp.Compare(a.left, b.left) })
		joined = append(joined, lineOf(cells, lines[0].page))
		lines = lines[n:]
	}
	return joined
}
