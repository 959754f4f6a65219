package mcp

import (
	"fmt"
	"sort"
	"strings"
)

// A span is a part of a text: some lines, the first of them from a column on. All
// count from 1, and 0 stands for the text's own end.
type span struct{ first, last, column int }

// page ends the answer with as much of the span as fits, and says where to go on.
func (a *answer) page(text string, want span) (string, error) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	first, last, column := max(want.first, 1), len(lines), max(want.column, 1)
	if want.last > 0 {
		last = min(last, want.last)
	}
	if first > last {
		return "", fmt.Errorf("there are no such lines: the text has %d", len(lines))
	}
	line := []rune(lines[first-1])
	if column > max(len(line), 1) {
		return "", fmt.Errorf("there is no such column: line %d has %d", first, len(line))
	}
	line = line[column-1:]
	wanted := lines[first-1 : last]
	wanted[0] = string(line)

	entry := func(n int, text string) string {
		heading := fmt.Sprintf("lines %d-%d of %d", first, first+n-1, len(lines))
		if column > 1 {
			heading += fmt.Sprintf(", from column %d", column)
		}
		return a.entry("The text", heading, text)
	}
	const goOn = "The rest did not fit the budget: go on with first_line %d"
	if n := a.writeMost(len(wanted), func(n int) string { return entry(n, strings.Join(wanted[:n], "\n")) }); n == len(wanted) {
		return a.end(""), nil
	} else if n > 0 {
		return a.end(fmt.Sprintf(goOn+".", first+n)), nil
	}
	// One line may be a whole tool result, as minified JSON is.
	n := a.writeMost(len(line), func(n int) string { return entry(1, string(line[:n])) })
	if n == 0 {
		return "", fmt.Errorf("nothing of line %d fits the budget", first)
	}
	return a.end(fmt.Sprintf(goOn+" and column %d.", first, column+n)), nil
}

// writeMost writes text(n) for the greatest n up to limit at which it fits, and returns n.
func (a *answer) writeMost(limit int, text func(n int) string) int {
	n := sort.Search(limit, func(i int) bool { return !a.fits(text(i + 1)) })
	if n > 0 {
		a.write(text(n))
	}
	return n
}
