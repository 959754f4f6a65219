package format

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxColumn is Excel's last, XFD.
const maxColumn = 16384

type workbook struct {
	*writer
	strings    []string
	styles     []cellStyle
	from       epoch
	skipHidden bool
	hidden     []string // what was read though it is hidden
	white      [][2]int // the rows, by index, and columns of the sheet's white cells
	size       int      // of the cells so far: one shared string may stand in millions
}

// readWorkbook reads each sheet's values under its name. Only cells that hold something
// cost anything, so a range that was merely formatted does not matter.
func readWorkbook(a *archive, w *writer) error {
	main, err := a.main("xl/workbook.xml", "workbook")
	if err != nil {
		return err
	}
	styles, err := a.optional(main.byType["styles"])
	if err != nil {
		return err
	}
	b := workbook{writer: w, styles: readCellStyles(styles), from: epoch(isSet(main.child("workbookPr").attr("date1904"))), skipHidden: a.file.SkipHiddenSheets}
	if name := main.byType["sharedStrings"]; a.has(name) {
		_, err := a.stream(name, "si", func(si *node) error {
			b.strings = append(b.strings, richText(si))
			if len(b.strings) > maxCells {
				return errTooManyCells
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for i, sheet := range slices.Collect(main.child("sheets").all("sheet")) {
		w.at = numbered("sheet", i+1)
		if err := b.sheet(a, sheet, main.byID[sheet.attr("r:id")]); err != nil {
			return err
		}
	}
	w.warnHidden(b.hidden)
	return nil
}

func (b *workbook) sheet(a *archive, sheet *node, part string) error {
	name := cmp.Or(oneLine(unescapeCell(sheet.attr("name"))), "Sheet")
	state := sheet.attr("state")
	hidden := state == "hidden" || state == "veryHidden"
	if hidden && b.skipHidden || part == "" && hidden { // a macro's module has no part
		return nil
	}
	rows, hiddenRows, root, err := b.rows(a, part)
	if err != nil {
		return err
	}
	if rows, err = b.withoutWhite(a, part, rows, root); err != nil {
		return err
	}
	b.merge(rows, root)
	rows, columns := b.hide(rows, hiddenRows, root, name)
	boxes, err := textBoxes(a, part)
	if err != nil || len(rows) == 0 && boxes == nil {
		return cmp.Or(err, b.err)
	}
	if hidden {
		b.hidden = append(b.hidden, fmt.Sprintf("sheet %.40q", name))
		name += " (hidden sheet)"
	}
	b.heading(2, name)
	for _, text := range boxes {
		b.paragraph(text)
	}
	for len(rows) > 0 {
		n := tableLength(rows)
		b.labelledTable(rows[:n], columns)
		rows = rows[n:]
	}
	return b.err
}

// withoutWhite leaves out white cells, unless a table, a rule or a picture may colour the sheet.
func (b *workbook) withoutWhite(a *archive, name string, rows []row, sheet *node) ([]row, error) {
	if b.white == nil {
		return rows, nil
	}
	links, err := a.links(name)
	if err != nil || sheet.first("conditionalFormatting") != nil || cmp.Or(links.byType["table"], links.byType["pivotTable"], links.byType["drawing"], links.byType["image"]) != "" {
		return rows, err
	}
	for _, at := range b.white {
		rows[at[0]].cells[at[1]] = ""
	}
	b.warn("cells in white on white were left out")
	return slices.DeleteFunc(rows, func(r row) bool { filled, _, _ := r.extent(); return filled == 0 }), nil
}

// textBoxes returns the text that is drawn on a sheet, such as "Prices exclude VAT".
func textBoxes(a *archive, sheet string) (texts []string, err error) {
	links, err := a.links(sheet)
	if err != nil {
		return nil, err
	}
	drawing, err := a.optional(links.byType["drawing"])
	for shape := range drawing.all("sp") {
		if text := shape.lines(); strings.TrimSpace(text) != "" && !isSet(shape.first("cNvPr").attr("hidden")) {
			texts = append(texts, text)
		}
	}
	return texts, err
}

// rows returns those of a sheet that are not empty, the numbers of the hidden ones
// among them, and the rest of the sheet.
func (b *workbook) rows(a *archive, name string) (rows []row, hidden []int, sheet *node, err error) {
	r := row{at: b.at}
	b.white = nil
	sheet, err = a.stream(name, "row", func(n *node) error {
		r.cells = nil
		r.at.FirstRow = max(n.number("r"), r.at.FirstRow+1)
		r.at.LastRow = r.at.FirstRow
		column := -1
		for c := range n.all("c") {
			column++
			if c.attr("r") != "" {
				column, _ = coordinates(c.attr("r"))
			}
			if b.set(&r, column, b.value(c)); r.cell(column) != "" && b.isWhite(c) {
				b.white = append(b.white, [2]int{len(rows), column})
			}
		}
		if len(r.cells) > 0 {
			rows = append(rows, r)
			if isSet(n.attr("hidden")) || n.attr("ht") == "0" {
				hidden = append(hidden, r.at.FirstRow)
			}
		}
		return b.err
	})
	return rows, hidden, sheet, cmp.Or(err, b.err)
}

func (b *workbook) set(r *row, column int, text string) {
	b.size += len(text)
	if b.size > maxText {
		b.err = errTooMuchText
	}
	if b.err == nil && strings.TrimSpace(text) != "" {
		b.put(r, column, text)
	}
}

// merge notes the columns that each merged cell spans, and repeats it in the rows that
// it spans, where they hold anything else.
func (b *workbook) merge(rows []row, sheet *node) {
	for merged := range sheet.all("mergeCell") {
		from, to, _ := strings.Cut(merged.attr("ref"), ":")
		left, top := coordinates(from)
		right, bottom := coordinates(to)
		first, ok := slices.BinarySearchFunc(rows, top, func(r row, n int) int { return cmp.Compare(r.at.FirstRow, n) })
		if ok && right > left && b.reserveCells(right-left) {
			rows[first].spans = append(rows[first].spans, span{left, right})
		}
		for i := first + 1; ok && i < len(rows) && rows[i].at.FirstRow <= bottom && b.reserveCells(1); i++ {
			b.set(&rows[i], left, rows[first].cell(left))
		}
	}
}

// hide leaves out a sheet's hidden rows and columns, or else labels the rows and returns the columns.
func (b *workbook) hide(rows []row, hiddenRows []int, sheet *node, name string) ([]row, map[int]bool) {
	columns := map[int]bool{}
	last := 0
	for c := range sheet.child("cols").all("col") {
		for i := max(c.number("min"), last+1); (isSet(c.attr("hidden")) || c.attr("width") == "0") && i <= min(c.number("max"), maxColumn); i++ {
			columns[i-1], last = true, i
		}
	}
	isHidden := func(r row) bool { _, ok := slices.BinarySearch(hiddenRows, r.at.FirstRow); return ok }
	if b.skipHidden {
		for _, r := range rows {
			for i := range r.cells {
				if columns[i] {
					r.cells[i] = ""
				}
			}
		}
		return cleanRows(slices.DeleteFunc(rows, isHidden)), nil
	}
	for _, r := range rows {
		if isHidden(r) {
			_, first, _ := r.extent()
			r.cells[first] += " (hidden row)"
		}
	}
	if len(hiddenRows) > 0 {
		b.hidden = append(b.hidden, fmt.Sprintf("%s of %.40q", ranges("row", hiddenRows), name))
	}
	if len(columns) > 0 && slices.ContainsFunc(usedColumns(rows), func(i int) bool { return columns[i] }) {
		b.hidden = append(b.hidden, fmt.Sprintf("columns of %.40q", name))
	}
	return rows, columns
}

// coordinates reads "C7" as column 2 and row 7.
func coordinates(ref string) (column, row int) {
	letters := strings.TrimRight(ref, "0123456789")
	for _, c := range []byte(strings.ToUpper(letters[:min(len(letters), len("XFD"))])) {
		column = 26*column + int(c-'A')%26 + 1
	}
	row, _ = strconv.Atoi(ref[len(letters):]) // 0 is no row
	return max(column-1, 0), row
}

// tableLength returns how many rows the first table of a sheet has. An empty row alone
// does not end it. Another table must start after one: perhaps a title, and then a
// header that is in other columns, or stands between rows with numbers.
func tableLength(rows []row) int {
	for i := 2; i < len(rows); i++ {
		if before, _, _ := rows[i-1].extent(); before < 2 || rows[i].at.FirstRow == rows[i-1].at.FirstRow+1 {
			continue
		}
		head := i
		if filled, _, _ := rows[head].extent(); filled == 1 {
			head++
		}
		if head+1 >= len(rows) {
			continue
		}
		if len(rows[head].spans) > 0 && head+2 < len(rows) && hasNumber(rows[i-1]) && !hasNumber(rows[head+1]) && hasNumber(rows[head+2]) {
			return i
		}
		filled, first, last := rows[head].extent()
		_, wasFirst, wasLast := rows[i-1].extent()
		if filled > 1 && !hasNumber(rows[head]) && (first > wasLast || last < wasFirst || hasNumber(rows[i-1]) && hasNumber(rows[head+1])) {
			return i
		}
	}
	return len(rows)
}
