package ingest

import (
	"cmp"
	"slices"
	"strings"
)

// costPage outweighs any size penalty, so that a chunk is cited by one page or slide.
const costPage = -10

// A Location is where some text stands in the file that it was extracted from.
type Location struct {
	// Unit is what First and Last count, from 1 and inclusive: "page", "slide",
	// "sheet", "row", "cell" or "message". It is "section" for a format that numbers nothing.
	Unit        string
	First, Last int
	// FirstRow and LastRow are the rows of a sheet.
	FirstRow, LastRow int
}

// Through returns the location that runs from l to the end of a later one.
func (l Location) Through(later Location) Location {
	l.Last = later.Last
	l.FirstRow = cmp.Or(l.FirstRow, later.FirstRow)
	l.LastRow = cmp.Or(later.LastRow, l.LastRow)
	return l
}

// A Mark gives the location of a document's text from a line, counted from 1,
// up to the next mark.
type Mark struct {
	Line int
	Location
}

// addPageBreaks forces a cut before each slide and sheet, and before each
// page unless that would divide a paragraph or part a heading from its text.
func addPageBreaks(text string, cuts []cut, marks []Mark) {
	line, at := 1, 0
	for i := 1; i < len(marks); i++ {
		m := marks[i]
		if m.First == marks[i-1].First || m.Unit == "row" || m.Unit == "cell" {
			continue
		}
		for ; line < m.Line && at < len(text); line++ {
			at = lineEnd(text, at)
		}
		j, found := slices.BinarySearchFunc(cuts, at, func(c cut, at int) int { return cmp.Compare(c.at, at) })
		if found && strings.HasSuffix(text[:at], "\n\n") && (m.Unit != "page" || cuts[j].cost < costAttached) {
			cuts[j].cost = costPage
		}
	}
}

func addLocations(chunks []Chunk, marks []Mark) {
	if len(marks) == 0 {
		return
	}
	first := 0
	for i := range chunks {
		c := &chunks[i]
		for first+1 < len(marks) && marks[first+1].Line <= c.FirstLine {
			first++
		}
		c.Location = marks[first].Location
		for next := first + 1; next < len(marks) && marks[next].Line <= c.LastLine; next++ {
			c.Location = c.Location.Through(marks[next].Location)
		}
	}
}
