package ingest

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// A directive, perhaps in a substitution's definition. The group is its name.
	rstDirective = regexp.MustCompile(`\A\.\. +(?:\|[^|]+\| +)?([\pL\d]+(?:[-_+:.][\pL\d]+)*) ?::(?:\s+|\z)`)
	rstOption    = regexp.MustCompile(`\A:([\w -]+):(?:\s+|\z)`)

	// Directives of docutils and Sphinx, by what their parts hold. In any other,
	// such as a note or a function's description, the argument and body are text.
	rstCode = strings.Fields(`code code-block sourcecode parsed-literal doctest testcode testoutput ipython graphviz mermaid`)
	// The argument is a file, a name or a condition.
	rstTargets = strings.Fields(`image figure include literalinclude raw container class rst-class cssclass only ifconfig
		highlight role default-role default-domain currentmodule tabularcolumns unicode youtube video grid`)
	// Nothing in them is text of this page.
	rstHidden       = strings.Fields(`toctree index meta contents sectnum testsetup testcleanup`)
	rstShownOptions = strings.Fields(`alt caption header synopsis`)
)

// explicit reads the directive, link target or comment at an offset of line i. It
// returns the first line that is left to be read as ordinary elements.
func (r *rstReader) explicit(i, at, column int) int {
	l := r.lines[i]
	end := r.indented(i+1, column)
	match := rstDirective.FindStringSubmatch(r.text[at:l.end])
	if match == nil && r.body(i) == ".." && !r.continues(i+1) {
		end = i + 1 // an empty comment takes no block with it
	}
	if match == nil || slices.Contains(rstHidden, strings.ToLower(match[1])) {
		r.hide(at, r.lines[end-1].end)
		return end
	}

	name := strings.ToLower(match[1])
	isCode := slices.Contains(rstCode, name)
	isTarget := slices.Contains(rstTargets, name)
	argument := span{at + len(match[0]), l.end}
	r.hide(at, argument.start)
	r.labels[l.start] = end > i+1 && !isTarget
	next := i + 1
	for ; !isCode && next < end && r.continues(next) && !rstOption.MatchString(r.body(next)); next++ {
		argument.end = r.lines[next].end
	}
	if isCode || isTarget {
		r.hide(argument.start, argument.end)
	} else {
		maskRSTInline(r.mask, argument)
	}
	next = r.options(next, end)
	switch {
	case name == "list-table" || name == "csv-table":
		r.directiveTable(i, next, end, name == "list-table")
	case isCode || name == "math":
		return r.code(next, end)
	case name == "raw" && next < end:
		maskHTML(r.mask, r.extent(next, end))
		return end
	case strings.HasSuffix(r.text[argument.start:argument.end], "::"):
		return r.code(next, r.indented(next, column+len(".. ")))
	}
	return next
}

// options masks a directive's options from line i on, and returns the line after them.
func (r *rstReader) options(i, end int) int {
	if i == end || !rstOption.MatchString(r.body(i)) {
		return i
	}
	shown := false
	for ; i < end && r.continues(i); i++ {
		l := r.lines[i]
		value := l.first
		if match := rstOption.FindStringSubmatch(r.body(i)); match != nil {
			shown = slices.Contains(rstShownOptions, match[1])
			value += len(match[0])
		}
		r.hide(l.first, l.end)
		if shown {
			r.show(value, l.end)
		}
	}
	return i
}
