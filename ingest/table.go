package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxHeaderRows = 6
	maxColumns    = 100
)

// A table is one in a page's markup, named by its header.
type table struct {
	scope
	rows []int // the starts of the lines that begin one, if a row may have several
}

// A header collects the names of a table's columns. Of several rows it makes one, in
// which each column has all the labels above it: "2025 Returns".
type header struct {
	names       []string
	below       []int // by column, the first row that no cell above spans
	row, column int   // of the next cell
}

// label adds text to the names of the columns from first up to end.
func (h *header) label(text string, first, end int) {
	for i := first; i < min(end, maxColumns); i++ {
		for len(h.names) <= i {
			h.names, h.below = append(h.names, ""), append(h.below, 0)
		}
		h.names[i] = shortName(strings.TrimSpace(h.names[i] + " " + strings.TrimSpace(text)))
	}
}

// add adds the next cell of the row under way, which spans some columns and rows.
func (h *header) add(text string, columns, rows int) {
	for h.column < len(h.below) && h.below[h.column] > h.row {
		h.column++
	}
	end := h.column + min(max(columns, 1), maxColumns)
	for h.label(text, h.column, end); h.column < end; h.column++ {
		if h.column < len(h.below) {
			h.below[h.column] = h.row + min(rows, maxHeaderRows)
		}
	}
}

func (h *header) endRow() { h.row, h.column = h.row+1, 0 }

func (h *header) String() string { return strings.Trim(strings.Join(h.names, " | "), "| ") }

// countOf returns a number from 0 to 65,535, and 0 for what is none.
func countOf(text string) int {
	n, _ := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	return int(n)
}

// keepRows makes the starts of a table's rows the places to cut it.
func (t table) keepRows(cuts []cut) {
	i, _ := slices.BinarySearchFunc(cuts, t.start+1, func(c cut, at int) int { return cmp.Compare(c.at, at) })
	for ; t.rows != nil && i < len(cuts) && cuts[i].at < t.end; i++ {
		if _, ok := slices.BinarySearch(t.rows, cuts[i].at); ok {
			cuts[i].cost = costItem
		} else {
			cuts[i].cost = max(cuts[i].cost, costAttached)
		}
	}
}

// pipeHeader returns the header of a Markdown table. The syntax has room for one row, so
// a second is told by standing under labels with gaps after them, and over numbers.
func pipeHeader(text string) string {
	lines := strings.SplitN(text, "\n", 5)
	cells := func(line string) []string {
		return strings.Split(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(markdownTitle(line)), "|"), "|"), "|")
	}
	blank := func(cell string) bool { return strings.TrimSpace(cell) == "" }
	numeric := func(cell string) bool {
		cell = strings.TrimLeft(cell, " -+$€£")
		return cell != "" && isDigit(cell[0])
	}
	if len(lines) < 4 {
		return markdownTitle(lines[0])
	}
	upper, lower := cells(lines[0]), cells(lines[2])
	if len(upper) != len(lower) || !slices.ContainsFunc(upper[1:], blank) || slices.ContainsFunc(lower[1:], blank) ||
		slices.ContainsFunc(lower, numeric) || !slices.ContainsFunc(cells(lines[3]), numeric) {
		return markdownTitle(lines[0])
	}
	var h header
	for i := range upper {
		if i > 1 && blank(upper[i]) {
			upper[i] = upper[i-1]
		}
		h.label(upper[i]+" "+lower[i], i, i+1)
	}
	return h.String()
}

var (
	tableTag  = regexp.MustCompile(`(?i)<(/?)(thead|tbody|tr|th|td|table)\b[^<>]*>`)
	tableSpan = regexp.MustCompile(`(?i)\b(col|row)span=["'{]*(\d+)`)
)

// htmlTable notes a table by its content. The header is its <thead>, or its first rows of <th>.
func (m *mask) htmlTable(content span) {
	text := m.text[content.start:content.end]
	if !m.spend(8 * len(text)) {
		return
	}
	t := table{scope: scope{span: content}}
	var h header
	var row [][]int // the cells of the row under way: where each tag starts and ends, and where its text ends
	inHead, plain, done, depth := false, false, false, 0
	tags := tableTag.FindAllStringSubmatchIndex(text, -1)
	for i, at := range tags {
		opens, name := at[2] == at[3], strings.ToLower(text[at[4]:at[5]])
		switch {
		case name == "table" && opens:
			depth, done = depth+1, true
		case name == "table":
			depth--
		case depth > 0:
		case name == "th" || name == "td":
			if opens && !done && i+1 < len(tags) {
				row = append(row, []int{at[0], at[1], tags[i+1][0]})
				plain = plain || name == "td" && !inHead && strings.TrimSpace(text[at[1]:tags[i+1][0]]) != ""
			}
		default:
			if done = done || plain || h.row == maxHeaderRows; !done && row != nil {
				h.addHTML(text, row)
			}
			row = nil
			if name != "tr" {
				inHead, done = name == "thead" && opens, done || name == "thead" && !opens
			} else if start := content.start + len(strings.TrimRight(text[:at[0]], " \t")); opens && done && m.text[start-1] == '\n' {
				t.rows = append(t.rows, start)
			}
		}
	}
	t.name = h.String()
	m.tables = append(m.tables, t)
}

func (h *header) addHTML(text string, row [][]int) {
	for _, cell := range row[:min(len(row), maxColumns)] {
		spans := map[string]int{}
		for _, match := range tableSpan.FindAllStringSubmatch(text[cell[0]:cell[1]], -1) {
			spans[strings.ToLower(match[1])] = countOf(match[2])
		}
		h.add(markdownTitle(clip(text[cell[1]:cell[2]], 4*maxNameBytes)), spans["col"], spans["row"])
	}
	h.endRow()
}

var (
	// The start of a cell, with the columns and rows that it spans, its alignment and its style.
	adocCell         = regexp.MustCompile(`(?:(?:\A|\s)(?:(\d*)(?:\.(\d+))?\+)?[<^>]?(?:\.[<^>])?[adehlms]?)?\|`)
	adocHeaderOption = regexp.MustCompile(`%header|opt(?:ion)?s="?[\w, ]*\bheader`)
)

// table notes the table between the delimiters at two lines. Its first row is a header if its
// options say so or a blank line follows, and so is the next if the first groups columns.
func (r *adocReader) table(open, end int, style string) {
	first := open + 1
	if first+1 >= end || strings.Contains(style, "noheader") {
		return
	}
	t := table{scope: scope{span: span{r.lines[open].start, r.lines[end].start}}}
	// A row is a line of several cells, or else lines up to a blank one.
	rowEnd := func(i int) int {
		j, oneCell := i+1, strings.Count(r.source(i), "|") == 1
		for j < end && !r.lines[j].afterBlank && (oneCell || !strings.Contains(r.source(j), "|")) {
			j++
		}
		return j
	}
	next := rowEnd(first)
	if next == end || !adocHeaderOption.MatchString(style) && (r.lines[first].afterBlank || !r.lines[first+1].afterBlank) {
		return
	}
	var h header
	for i, grouped := first, true; i < end; i = next {
		if next = rowEnd(i); !grouped || h.row == maxHeaderRows {
			t.rows = append(t.rows, r.lines[i].start)
			continue
		}
		text := r.plain(span{r.lines[i].start, r.lines[next-1].end})
		if r.source(open)[0] != '|' { // values between commas or colons
			text = "|" + strings.ReplaceAll(text, r.source(open)[:1], " |")
		}
		cells := append(adocCell.FindAllStringSubmatchIndex(text, maxColumns), []int{len(text)})
		grouped = false
		for k, at := range cells[:len(cells)-1] {
			columns := countOf(text[max(at[2], 0):max(at[3], 0)])
			h.add(emphasis.Replace(text[at[1]:cells[k+1][0]]), columns, countOf(text[max(at[4], 0):max(at[5], 0)]))
			grouped = grouped || columns > 1
		}
		h.endRow()
	}
	t.name = h.String()
	r.tables = append(r.tables, t)
}
