package format

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// maxHeaderRows is more than any header that a person could read.
	maxHeaderRows = 6
	// maxGroupBytes bounds a label that is repeated for each column under it.
	maxGroupBytes = 120
)

// divide parts a table into titles, a header and a body. A header of several rows
// becomes one, in which each column has all the labels above it: "2025 Returns".
func divide(rows []row) (titles []row, header row, body []row) {
	top := rows[:min(len(rows), headRows)]
	columns := usedColumns(top)
	n := 0
	for n+1 < len(top) && isTitle(top[n:], columns) {
		n++
	}
	if n+1 == len(top) { // a list, not titles
		n = 0
	}
	if len(columns) == 2 && !top[n].head && len(top[n].spans) == 0 && n+1 < len(top) && isValue(top[n].cell(columns[1])) {
		return rows[:n], row{at: top[n].at}, rows[n:] // names beside their values, with no header
	}
	h := heading{names: slices.Clone(top[n].cells), columns: columns}
	taken := 1
	for last := top[n]; ; taken++ {
		rest := top[n+taken:]
		if taken == maxHeaderRows || len(rest) < 2 || !h.continuesInto(last, rest, taken) {
			h.spread(last.spans)
			break
		}
		h.add(last, rest[0])
		last = rest[0]
	}
	return rows[:n], row{at: top[n].at, cells: h.names}, rows[n+taken:]
}

// headerLength returns how many rows are titles and header.
func headerLength(rows []row) int {
	if len(rows) == 0 {
		return 0
	}
	_, _, body := divide(rows)
	return len(rows) - len(body)
}

// isValue reports whether a cell is an amount or a long text, which no column is named by.
func isValue(cell string) bool {
	const longestName = 80
	return len(cell) > longestName || isNumber(cell) && !isYear(cell) && !strings.ContainsAny(cell, "-/:") && strings.Count(cell, ".") < 2 && lettersOf(cell) == ""
}

// isTitle reports whether the first row is above the header: it is one cell across the
// table, or stops well short of the rows below, or has few labels and groups nothing.
func isTitle(rows []row, columns []int) bool {
	this, next := rows[0], rows[1]
	if spansAll(this, columns) {
		return true
	}
	if len(rows) > 2 && (&heading{names: this.cells, columns: columns}).continuesInto(this, rows[1:], 1) {
		return false
	}
	filled, _, last := this.extent()
	for _, s := range this.spans {
		if this.cell(s.first) != "" && filled > 1 {
			filled += s.last - s.first
			last = max(last, s.last)
		}
	}
	nextFilled, _, nextLast := next.extent()
	reach, _ := slices.BinarySearch(columns, last)
	// Columns far to the right may be another table's, so the next row counts too.
	short := 2*(reach+1) <= len(columns) && (filled <= 2 || nextLast > last)
	return short || nextFilled > 2 && 2*filled <= nextFilled && !hasNumber(next)
}

func spansAll(r row, columns []int) bool {
	return len(columns) > 1 && len(r.spans) > 0 && r.spans[0].first <= columns[0] && r.spans[0].last >= columns[len(columns)-1]
}

// A heading is a table's header, as its rows are joined.
type heading struct {
	names   []string
	columns []int        // those in use
	starts  map[int]bool // the columns where a label above starts, which no group runs into
}

func (h *heading) name(i int) string { return row{cells: h.names}.cell(i) }

// groups returns the labels of r that stand for several columns. Where no cells are
// merged, as in CSV, a label stands for the empty cells after it, or is repeated.
func (h *heading) groups(r, below row) (groups []span) {
	for _, s := range r.spans {
		if r.cell(s.first) != "" && len(r.cell(s.first)) <= maxGroupBytes {
			groups = append(groups, s)
		}
	}
	if len(r.spans) > 0 {
		return groups
	}
	for i := 0; i < len(r.cells); i++ {
		s, label := span{i, i}, r.cells[i]
		for ; label != "" && len(label) <= maxGroupBytes && below.cell(s.first) != "" && !h.starts[i+1]; i++ {
			if _, used := slices.BinarySearch(h.columns, i+1); !used || r.cell(i+1) != "" && r.cell(i+1) != label {
				break
			}
			s.last++
		}
		if s.last > s.first {
			groups = append(groups, s)
		}
	}
	return groups
}

// evidence is what two rows and the body below them say of whether both are a header.
type evidence struct {
	groups     int // labels above several different ones
	shared     int // other columns, that only one of the rows names
	clashes    int // columns of text that have something else in each row
	labels     int // columns of numbers that have text in the lower row
	figures    int // cells of the lower row that are numbers, other than years
	unlabelled int // columns of numbers whose lower cell could be one more of them
}

func (h *heading) weigh(upper, lower row, body []row) (e evidence) {
	grouped := map[int]bool{}
	for _, g := range h.groups(upper, lower) {
		under := slices.DeleteFunc(slices.Clone(lower.cells[min(g.first, len(lower.cells)):min(g.last+1, len(lower.cells))]), func(s string) bool { return s == "" })
		if len(slices.Compact(under)) > 1 && (g.first > h.columns[0] || g.last < h.columns[len(h.columns)-1]) {
			e.groups++
			for i := g.first; i <= min(g.last, len(lower.cells)); i++ {
				grouped[i] = true
			}
		}
	}
	for _, i := range h.columns {
		above, below := upper.cell(i), lower.cell(i)
		numeric := isNumeric(body, i)
		switch {
		case grouped[i]:
		case below == "" || below == above || h.name(i) == "":
			e.shared++
		case !numeric:
			e.clashes++
		}
		switch {
		case below == "" || below == above:
		case isNumber(below) && !isYear(below):
			e.figures++
		case !numeric:
		case isYear(below) && (!grouped[i] || isYear(body[0].cell(i))) || slices.Contains(missingValues, strings.ToLower(below)):
			e.unlabelled++
		default:
			e.labels++
		}
	}
	return e
}

var missingValues = strings.Fields("- – — ? . .. ... x n/a #n/a na n.a. nan null none nil tbd tbc unknown missing")

// continuesInto reports whether the first of the rest is also part of the header, which
// has some rows so far. To take data for a header is the worse error, so it needs evidence.
func (h *heading) continuesInto(upper row, rest []row, rows int) bool {
	lower, body := rest[0], rest[1:]
	if lower.at.FirstRow > upper.at.FirstRow+1 || spansAll(lower, h.columns) {
		return false
	}
	filled, first, _ := lower.extent()
	if upper.head && lower.head {
		return filled > 1 || h.name(first) == "" || first > h.columns[0]
	}
	if filled == 1 && first == h.columns[0] { // pandas names its index in a row of its own
		return rows > 1 && h.name(first) == "" && !slices.ContainsFunc(body, func(r row) bool { n, _, _ := r.extent(); return n == 1 })
	}
	e := h.weigh(upper, lower, body)
	names := e.labels > 0 && e.figures == 0 && e.unlabelled == 0
	stub := h.columns[0]
	open := lower.cell(stub) == "" || lower.cell(stub) == upper.cell(stub) // a row of data has a name
	upperFilled, upperFirst, _ := upper.extent()
	switch {
	case upperFilled == 1 && upperFirst == stub: // a title
		return false
	case e.groups == 0: // such as units
		return names && e.clashes == 0 && 2*upperFilled > filled && (e.labels > 1 || open)
	case len(upper.spans) > 0:
		// Numbers can be labels too, under a group and beside a cell that spans both rows.
		return names || e.clashes == 0 && (e.figures == 0 && e.unlabelled == 0 || h.name(stub) != "" && open)
	case names:
		return e.groups > 1 || e.clashes == 0 && (e.shared > 0 || e.labels > 1 && 2*upperFilled > filled)
	}
	return e.figures == 0 && e.clashes == 0 && e.shared > 0 && (e.groups > 1 || lower.cell(stub) == "")
}

// spread gives each group's name to all its columns.
func (h *heading) spread(groups []span) {
	for _, g := range groups {
		name := h.name(g.first)
		last := min(g.last, h.columns[len(h.columns)-1])
		for i := g.first + 1; i <= last && len(name) <= maxHeaderRows*maxGroupBytes; i++ {
			h.set(i, name)
		}
	}
}

func (h *heading) set(i int, name string) {
	h.names = append(h.names, make([]string, max(i+1-len(h.names), 0))...)
	h.names[i] = name
}

// add joins one more row to the header, below the last.
func (h *heading) add(last, next row) {
	h.spread(h.groups(last, next))
	h.starts = map[int]bool{}
	for i := range h.names {
		h.starts[i] = i > 0 && h.names[i] != h.names[i-1]
	}
	for i, label := range next.cells {
		if label != "" && label != last.cell(i) { // else one cell spans both rows
			h.set(i, strings.TrimSpace(h.name(i)+" "+label))
		}
	}
}

// isNumeric reports whether most of a column's cells are numbers.
func isNumeric(rows []row, column int) bool {
	const enough = 8
	balance := 0
	for _, r := range rows[:min(len(rows), enough)] {
		if cell := r.cell(column); isNumber(cell) {
			balance++
		} else if cell != "" {
			balance--
		}
	}
	return balance > 0
}

// A number, a date or a time may have a currency before it, and a unit or a note's mark after.
var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[^\pL\d]*(?:[A-Z]{3} |[A-Z]{1,2}\$)?\d[^\pL]*(?:[eE][-+]?\d+|\pL{1,4}\.?)?$`)
})

func isNumber(cell string) bool { return len(cell) < 64 && numberPattern().MatchString(cell) }

func hasNumber(r row) bool { return slices.ContainsFunc(r.cells, isNumber) }

func isYear(text string) bool {
	return len(text) == 4 && allDigits(text) && "1900" <= text && text <= "2100"
}
