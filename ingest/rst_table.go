package ingest

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
)

var (
	rstColumn   = regexp.MustCompile(`[-=]+`)
	rstGridCell = regexp.MustCompile(`[^|+]+`)
)

// drawnTable notes the grid table or simple table whose top border is line i.
func (r *rstReader) drawnTable(i int) {
	if r.lines[i].start < r.tableEnd {
		return
	}
	grid := r.body(i)[0] == '+'
	var t table
	rule, end := 0, i+1 // the line under the header, and the one after the table
	for ; end < len(r.lines) && (!grid || r.continues(end)) && r.spend(r.lines[end].end-r.lines[end].start); end++ {
		border := rstBorder.MatchString(r.body(end))
		if rule > 0 && !border && r.lines[end].indent(r.text) == r.lines[i].indent(r.text) && (!grid || r.body(end - 1)[0] == '+') {
			t.rows = append(t.rows, r.lines[end].start)
		}
		if border && !r.continues(end+1) {
			break
		}
		if border && rule == 0 && strings.Contains(r.body(end), "=") {
			rule = end
		}
	}
	t.span = r.extent(i, min(end+1, len(r.lines)))
	if r.tableEnd = t.end; rule > 0 && end < len(r.lines) && rule-i < 4*maxHeaderRows {
		t.name = r.drawnHeader(i, rule, grid)
		r.tables = append(r.tables, t)
	}
}

// drawnHeader names each column by the text above it, between two borders.
func (r *rstReader) drawnHeader(top, rule int, grid bool) string {
	whole := func(i int) string { return r.text[r.lines[i].start:r.lines[i].end] }
	columns := rstColumn.FindAllStringIndex(whole(rule), maxColumns)
	var h header
	for i := top + 1; i < rule; i++ {
		line := whole(i)
		if strings.Trim(line, "-+| ") == "" {
			continue
		}
		cells := columns
		if grid {
			cells = rstGridCell.FindAllStringIndex(line, maxColumns)
		} else if strings.Trim(whole(i+1), "- ") == "" { // which joins columns
			cells = rstColumn.FindAllStringIndex(whole(i+1), maxColumns)
		}
		// Columns are counted in characters.
		chars := []rune(line)
		for k, cell := range cells {
			from, to := cell[0], cell[1]
			if grid {
				from, to = len([]rune(line[:from])), len([]rune(line[:to]))
			} else if k == len(cells)-1 {
				to = max(to, len(chars))
			}
			text := strings.Trim(string(chars[min(from, len(chars)):min(to, len(chars))]), "- ")
			for c, column := range columns {
				if middle := (column[0] + column[1]) / 2; from <= middle && middle < to {
					h.label(emphasis.Replace(text), c, c+1)
				}
			}
		}
	}
	return h.String()
}

// directiveTable notes a list-table or csv-table at line i, whose rows run from first up to end.
func (r *rstReader) directiveTable(i, first, end int, list bool) {
	if first == end || !r.spend(r.lines[end-1].end-r.lines[i].start) {
		return
	}
	var h header
	addValues := func(line string) {
		values := csv.NewReader(strings.NewReader(line))
		values.TrimLeadingSpace, values.LazyQuotes = true, true
		cells, _ := values.Read() // a bad line names nothing
		for _, cell := range cells {
			h.add(cell, 1, 1)
		}
		h.endRow()
	}
	rows := 0
	for j := i + 1; j < first; j++ {
		if n, ok := strings.CutPrefix(r.body(j), ":header-rows:"); ok {
			rows = min(countOf(n), maxHeaderRows)
		} else if names, ok := strings.CutPrefix(r.body(j), ":header:"); ok {
			addValues(names)
		}
	}
	t := table{scope: scope{span: r.extent(i, end)}}
	for j := first; j < end; j++ {
		line := r.body(j)
		if r.lines[j].indent(r.text) == r.lines[first].indent(r.text) {
			t.rows = append(t.rows, r.lines[j].start)
			h.endRow()
		}
		switch bullets := rstBullet.FindString(line + " "); {
		case len(t.rows) > rows:
		case !list:
			addValues(line)
		case bullets == "":
			h.label(line, max(h.column-1, 0), h.column)
		case t.rows[len(t.rows)-1] != r.lines[j].start || len(strings.Fields(bullets)) > 1:
			h.add(emphasis.Replace((line + " ")[len(bullets):]), 1, 1)
		}
	}
	t.name, t.rows = h.String(), slices.Delete(t.rows, 0, min(rows+1, len(t.rows)))
	r.tables = append(r.tables, t)
}
