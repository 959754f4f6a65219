package format

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/winnow/winnow/internal/format/pdfium"
)

// frameOf returns how far a cell reaches by the borders beside it, or else by the rule under it.
func frameOf(c pdfCell, page pdfium.Page) [2]float64 {
	if len(c.text) > maxCellBytes {
		return [2]float64{}
	}
	left, right := math.Inf(-1), math.Inf(1)
	for _, b := range page.Borders {
		switch {
		case b.Bottom > c.y || b.Top < c.y+c.size/2:
		case b.Left < c.left:
			left = max(left, b.Left)
		case b.Right > c.right:
			right = min(right, b.Right)
		}
	}
	if !math.IsInf(right-left, 0) {
		return [2]float64{left, right}
	}
	for _, r := range page.Rules {
		if r.Top < c.y && c.y-r.Top < c.size && r.Left < c.left-c.size/2 && c.right+c.size/2 < r.Right {
			return [2]float64{r.Left, r.Right}
		}
	}
	return [2]float64{}
}

// upperRows returns the rows of a header that stand above a line with every column, or
// nil if the lines are not that.
func upperRows(lines []pdfLine, full pdfLine) (rows []row) {
	columns := full.cells
	lines = slices.Clone(lines)
	slices.SortStableFunc(lines, func(a, b pdfLine) int { return cmp.Compare(b.y, a.y) })
	if len(columns) < 3 || len(columns) > maxColumns || lines[len(lines)-1].y <= full.y {
		return nil
	}
	for i, l := range lines {
		if !mayBeLabels(l) {
			return nil
		}
		r := row{at: numbered("page", l.page), cells: make([]string, len(columns)), head: true}
		labels := l.cells
		if labels[0].left < columns[0].right && labels[0].right < columns[1].left {
			r.cells[0], labels = labels[0].text, labels[1:]
		}
		names := columns
		if last := lines[len(lines)-1].cells; i < len(lines)-1 && len(last) == len(columns)-1 { // the first column is named elsewhere
			names = slices.Concat(columns[:1], last)
		}
		switch {
		case len(labels) == 0 && i > 0: // the first column's name, between the other rows
			rows[0].cells[0] = strings.TrimSpace(rows[0].cells[0] + " " + r.cells[0])
		case len(labels) == 0 || i > 0 && r.cells[0] != "" && rows[0].cells[0] != "":
			return nil
		case r.place(labels, columns, repeatedColumns(labels, names), len(l.cells) == 1):
			rows = append(rows, r)
		default:
			return nil
		}
	}
	// Over figures, the last of them must name the columns.
	if filled, _, _ := rows[len(rows)-1].extent(); hasFigures(full) && 2*filled <= len(columns) {
		return nil
	}
	return rows
}

func mayBeLabels(l pdfLine) bool {
	first := l.cells[0].text
	sentence := len(l.cells) == 1 && (unicode.IsLower(firstRune(first)) || strings.HasSuffix(first, "."))
	return !sentence && !hasFigures(l) && !l.filled && !strings.HasSuffix(first, ":") &&
		!slices.ContainsFunc(l.cells, func(c pdfCell) bool { return len(c.text) > maxCellBytes })
}

// place gives each label its columns, and reports whether all had a place. One that is
// alone could be a caption, and must be exactly in place.
func (r *row) place(labels, columns []pdfCell, repeats []span, alone bool) bool {
	// Labels that start where a column does are left to the table to spread.
	flush := !slices.ContainsFunc(labels, func(c pdfCell) bool { return math.Abs(c.left-columns[nearestColumn(columns, c)].left) > 1 })
	first := 1
	if r.cells[0] == "" && !alone && labels[0].left < columns[1].left-2*columns[1].size {
		first = 0
	}
	for k, c := range labels {
		s, ok := framedColumns(c, labels, columns)
		if !ok && repeats != nil {
			s, ok = repeats[k], true
		}
		if i := nearestColumn(columns, c); !ok && (flush || len(labels) >= len(columns)-1) {
			s, ok = span{i, i}, true
		} else if !ok {
			s, ok = centredColumns(c, columns, first, alone)
		}
		if !ok || s.first < first {
			return false
		}
		first = s.last + 1
		// The names of narrow columns run together.
		if words := strings.Fields(c.text); len(words) == first-s.first && c.right-c.left > 0.8*(columns[s.last].right-columns[s.first].left) {
			copy(r.cells[s.first:], words)
			continue
		}
		if r.cells[s.first] = c.text; s.last > s.first {
			r.spans = append(r.spans, s)
		}
	}
	return true
}

// repeatedColumns returns each label's columns if the same names repeat under them all, or nil.
func repeatedColumns(labels, columns []pdfCell) (spans []span) {
	for first := 1; first < len(columns) && len(labels) > 1; first++ {
		names := columns[first:]
		width := len(names) / len(labels)
		if width < 2 || len(names)%len(labels) != 0 || !slices.EqualFunc(names[width:], names[:len(names)-width], func(a, b pdfCell) bool { return a.text == b.text }) {
			continue
		}
		for i := first; i < len(columns); i += width {
			spans = append(spans, span{i, i + width - 1})
		}
		return spans
	}
	return nil
}

// framedColumns returns the columns within a label's frame, if that is its own.
func framedColumns(c pdfCell, labels, columns []pdfCell) (s span, ok bool) {
	inside := func(other pdfCell) bool {
		middle := (other.left + other.right) / 2
		return c.frame[0] < middle && middle < c.frame[1]
	}
	s.first = slices.IndexFunc(columns, inside)
	if s.first <= 0 || slices.ContainsFunc(labels, func(other pdfCell) bool { return other != c && inside(other) }) {
		return s, false
	}
	for s.last = s.first; s.last+1 < len(columns) && inside(columns[s.last+1]); {
		s.last++
	}
	return s, true
}

// centredColumns returns those that a label is centred over. It takes up where the last
// left off, unless it fits much better further on.
func centredColumns(c pdfCell, columns []pdfCell, first int, alone bool) (best span, ok bool) {
	least := math.Inf(1)
	for a := first; a < len(columns); a++ {
		for b := a; b < len(columns); b++ {
			if miss := math.Abs(columns[a].left+columns[b].right-c.left-c.right)/2 + c.size*float64(a-first); miss < least {
				best, least = span{a, b}, miss
			}
		}
	}
	return best, !math.IsInf(least, 1) && (!alone || best.last > best.first && least < 3*c.size)
}
