package format

import (
	"cmp"
	"math"
	"slices"

	"github.com/winnow/winnow/internal/format/pdfium"
)

const (
	// slack is how far apart, in points, lines may be and still meet or be one.
	slack = 3
	// maxEdges bounds the lines of one direction on a page. More make a drawing.
	maxEdges = 300
)

// An edge is a level or upright line: where it is across its direction, and along it.
type edge struct{ at, from, to float64 }

func (e edge) reaches(v float64) bool { return e.from-slack <= v && v <= e.to+slack }

func (e edge) meets(other edge) bool { return e.reaches(other.at) && other.reaches(e.at) }

// A lattice is lines that hang together, and so may be a table's.
type lattice struct{ level, upright []edge }

func latticeOf(page pdfium.Page) (l lattice) {
	for _, r := range page.Rules {
		l.level = append(l.level, edge{(r.Top + r.Bottom) / 2, r.Left, r.Right})
	}
	for _, r := range page.Borders {
		l.upright = append(l.upright, edge{(r.Left + r.Right) / 2, r.Bottom, r.Top})
	}
	for _, r := range page.Frames {
		l.level = append(l.level, edge{r.Top, r.Left, r.Right}, edge{r.Bottom, r.Left, r.Right})
		l.upright = append(l.upright, edge{r.Left, r.Bottom, r.Top}, edge{r.Right, r.Bottom, r.Top})
	}
	if l.level, l.upright = joinEdges(l.level), joinEdges(l.upright); max(len(l.level), len(l.upright)) > maxEdges {
		return lattice{}
	}
	return l
}

// joinEdges makes whole lines of pieces, and drops the dots that fill their corners.
func joinEdges(pieces []edge) (lines []edge) {
	slices.SortFunc(pieces, func(a, b edge) int { return cmp.Compare(a.at, b.at) })
	for i := 1; i < len(pieces); i++ {
		if pieces[i].at-pieces[i-1].at < slack {
			pieces[i].at = pieces[i-1].at
		}
	}
	slices.SortFunc(pieces, func(a, b edge) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.from, b.from)) })
	for _, e := range pieces {
		if last := len(lines) - 1; last >= 0 && lines[last].at == e.at && lines[last].reaches(e.from) {
			lines[last].to = max(lines[last].to, e.to)
		} else {
			lines = append(lines, e)
		}
	}
	return slices.DeleteFunc(lines, func(e edge) bool { return e.to-e.from < 2*slack })
}

// loose returns the rules that do not end at a border, and so may strike text or divide a fraction.
func (l lattice) loose(rules []pdfium.Rect) []pdfium.Rect {
	return slices.DeleteFunc(slices.Clone(rules), func(r pdfium.Rect) bool {
		endsAt := func(x float64) bool {
			return slices.ContainsFunc(l.upright, func(e edge) bool { return math.Abs(e.at-x) < slack/2.0 && e.reaches(r.Top) })
		}
		return endsAt(r.Left) && endsAt(r.Right)
	})
}

// parts returns the groups of lines that meet.
func (l lattice) parts() (parts []lattice) {
	level, upright := slices.Clone(l.level), slices.Clone(l.upright)
	take := func(from *[]edge, across edge) (met []edge) {
		*from = slices.DeleteFunc(*from, func(e edge) bool {
			if e.meets(across) {
				met = append(met, e)
			}
			return e.meets(across)
		})
		return met
	}
	for len(upright) > 0 {
		part := lattice{upright: []edge{upright[0]}}
		upright = upright[1:]
		for i := 0; i < len(part.upright); i++ {
			for _, e := range take(&level, part.upright[i]) {
				part.level, part.upright = append(part.level, e), append(part.upright, take(&upright, e)...)
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// stops returns where lines stand, in order. A table need not be closed at its sides,
// so the ends of the lines across them count too.
func stops(lines, across []edge) (at []float64) {
	first, last := math.Inf(1), math.Inf(-1)
	for _, e := range across {
		first, last = min(first, e.from), max(last, e.to)
	}
	for _, e := range lines {
		at = append(at, e.at)
	}
	slices.Sort(at)
	if at = slices.Compact(at); len(at) == 0 || len(across) == 0 {
		return nil
	}
	if first < at[0]-3*slack {
		at = slices.Insert(at, 0, first)
	}
	if last > at[len(at)-1]+3*slack {
		at = append(at, last)
	}
	return at
}

// A pdfGrid is a table whose cells are drawn.
type pdfGrid struct {
	xs, ys []float64     // of its lines, ascending
	rows   [][]*gridCell // from the top, with a merged cell in each place that it covers
}

type gridCell struct {
	row, column   int
	rows, columns int
	words         []pdfium.Word
	lines         []pdfLine
}

// grid returns the empty cells between the lines, or nil if those are too few for a table.
func (l lattice) grid() *pdfGrid {
	g := &pdfGrid{xs: stops(l.upright, l.level), ys: stops(l.level, l.upright)}
	height, width := len(g.ys)-1, len(g.xs)-1
	if height < 1 || width < 2 || width > maxColumns {
		return nil
	}
	drawn := func(lines []edge, at, from, to float64) bool {
		return slices.ContainsFunc(lines, func(e edge) bool { return e.at == at && e.from < (from+to)/2 && (from+to)/2 < e.to })
	}
	for range height {
		g.rows = append(g.rows, make([]*gridCell, width))
	}
	for r, cells := range g.rows {
		for c := range cells {
			if cells[c] != nil {
				continue
			}
			cell := &gridCell{row: r, column: c, rows: 1, columns: 1}
			for c+cell.columns < width && cells[c+cell.columns] == nil && !drawn(l.upright, g.xs[c+cell.columns], g.ys[height-r-1], g.ys[height-r]) {
				cell.columns++
			}
			for r+cell.rows < height && !drawn(l.level, g.ys[height-r-cell.rows], g.xs[c], g.xs[c+cell.columns]) {
				cell.rows++
			}
			for _, covered := range g.rows[r : r+cell.rows] {
				copy(covered[c:], slices.Repeat([]*gridCell{cell}, cell.columns))
			}
		}
	}
	return g
}

// cellOf returns the cell that a word stands in, or nil.
func (g *pdfGrid) cellOf(w pdfium.Word) *gridCell {
	c, _ := slices.BinarySearch(g.xs, (w.Left+w.Right)/2)
	r, _ := slices.BinarySearch(g.ys, w.Y+w.Size/3)
	if c == 0 || c == len(g.xs) || r == 0 || r == len(g.ys) {
		return nil
	}
	return g.rows[len(g.rows)-r][c-1]
}

// starting returns the cells that start in a row.
func (g *pdfGrid) starting(r int) []*gridCell {
	return slices.DeleteFunc(slices.Compact(slices.Clone(g.rows[r])), func(c *gridCell) bool { return c.row != r })
}
