package format

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/ingest"
)

const (
	// partTokens is just under the size of a chunk, which is the most of a table that
	// [ingest.Split] keeps whole.
	partTokens = 190
	// maxCells bounds the cells of a file's tables, with the empty ones between them
	// and those that spans cover. It allows 100,000 rows of 50.
	maxCells = 5_000_000
	// headRows is how far down a table its header is looked for.
	headRows = 20
)

var errTooManyCells = fmt.Errorf("its tables cover more than %d million cells, counting empty ones", maxCells/1_000_000)

// A row is a table's row. Its location is zero if it has none of its own.
type row struct {
	at    ingest.Location
	cells []string
	spans []span // of the cells that are merged across columns
	head  bool   // the file says that it is part of the header
}

// A span is the columns from first to last.
type span struct{ first, last int }

// extent returns how many cells are not empty, and the first and last of those.
func (r row) extent() (filled, first, last int) {
	for i, cell := range r.cells {
		if cell == "" {
			continue
		}
		filled++
		if filled == 1 {
			first = i
		}
		last = i
	}
	return filled, first, last
}

func (r row) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// reserveCells counts cells before they are made, and reports whether they are allowed.
func (w *writer) reserveCells(cells int) bool {
	w.cells += cells
	if w.cells > maxCells {
		w.err = errTooManyCells
	}
	return w.err == nil
}

// table writes rows, of which the first below any titles are the header. Every chunk
// must have it. So a long table is written in parts that each repeat it, and
// one that is too wide for that as records that name each value.
func (w *writer) table(rows []row) { w.labelledTable(rows, nil) }

// labelledTable also says in the header which columns are hidden.
func (w *writer) labelledTable(rows []row, hidden map[int]bool) {
	if rows = cleanRows(rows); len(rows) == 0 {
		return
	}
	titles, header, body := divide(rows)
	for _, title := range titles {
		w.at = cmp.Or(title.at, w.at)
		w.paragraph(strings.Join(slices.Compact(title.cells), " "))
	}
	columns := usedColumns(append([]row{header}, body...))
	for _, i := range columns {
		if hidden[i] {
			w.put(&header, i, strings.TrimSpace(header.cell(i)+" (hidden column)"))
		}
	}
	head := markdownRow(header, columns)
	rule := strings.Repeat("|-", len(columns)) + "|"
	room := partTokens - ingest.EstimateTokens(head+rule)
	sample := body[:min(len(body), headRows)]
	size := 0
	for _, r := range sample {
		size += ingest.EstimateTokens(markdownRow(r, columns))
	}
	wide := 2*size > room*len(sample) // two rows should fit under the header

	w.end()
	if len(body) == 0 {
		w.at = cmp.Or(header.at, w.at)
		w.line(head)
	}
	left := 0 // in the part under way
	for i, r := range body {
		if !w.reserveCells(len(columns) - min(len(r.cells), len(columns))) {
			return
		}
		w.at = cmp.Or(r.at, w.at)
		line := markdownRow(r, columns)
		size := ingest.EstimateTokens(line)
		if wide || size > room {
			w.record(header, r, columns, i == 0)
			left = 0
			continue
		}
		if size > left {
			w.end()
			if i == 0 {
				w.at = cmp.Or(header.at, w.at)
			}
			w.line(head)
			w.line(rule)
			w.at = cmp.Or(r.at, w.at)
			left = room
		}
		w.line(line)
		left -= size
	}
	w.end()
}

// record writes a row as "Name: value" lines. The first also has the names without
// values, so that none is lost.
func (w *writer) record(header, r row, columns []int, first bool) {
	w.end()
	for _, i := range columns {
		switch name, value := header.cell(i), r.cell(i); {
		case w.err != nil:
		case name != "" && (value != "" || first):
			w.prose(name + ": " + value)
		default:
			w.prose(value)
		}
	}
	w.end()
}

// cleanRows puts each cell on one line, and drops the empty rows.
func cleanRows(rows []row) []row {
	return slices.DeleteFunc(rows, func(r row) bool {
		for i, cell := range r.cells {
			r.cells[i] = oneLine(cell)
		}
		filled, _, _ := r.extent()
		return filled == 0
	})
}

func usedColumns(rows []row) []int {
	var used []bool
	for _, r := range rows {
		used = append(used, make([]bool, max(len(r.cells)-len(used), 0))...)
		for i, cell := range r.cells {
			used[i] = used[i] || cell != ""
		}
	}
	var columns []int
	for i, ok := range used {
		if ok {
			columns = append(columns, i)
		}
	}
	return columns
}

func markdownRow(r row, columns []int) string {
	var line strings.Builder
	for _, i := range columns {
		line.WriteString("| " + strings.ReplaceAll(r.cell(i), "|", `\|`) + " ")
	}
	return line.String() + "|"
}

// put sets a cell of a row, which grows to reach it.
func (w *writer) put(r *row, column int, text string) {
	if more := max(column+1-len(r.cells), 0); w.reserveCells(more) {
		r.cells = append(r.cells, make([]string, more)...)
		r.cells[column] = text
	}
}
