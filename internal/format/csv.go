package format

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// readCSV numbers rows by the lines that they start on. A file whose quotes do not
// pair up is read as plain text, where nothing can be misread.
func readCSV(_ context.Context, f file, w *writer) error {
	text, err := f.text()
	if err != nil {
		return err
	}
	delimiters := ",;\t|"
	if first, _, _ := strings.Cut(text, "\n"); len(first) == len("sep=;") && strings.HasPrefix(first, "sep=") {
		delimiters = first[len("sep="):] // Excel's own hint
		text = text[len(first):]
	} else if strings.EqualFold(path.Ext(f.name), ".tsv") {
		delimiters = "\t,;|"
	}
	comma := delimiter(text, delimiters)
	if !w.reserveCells(strings.Count(text, string(comma)) + strings.Count(text, "\n")) {
		return w.err
	}
	rows, err := records(text, comma, -1)
	if err != nil && comma != '\t' {
		return errPlainText
	} else if err != nil { // in tab-separated values as first defined, a quote is like any character
		rows = nil
		for i, line := range strings.Split(text, "\n") {
			rows = append(rows, row{at: numbered("row", i+1), cells: strings.Split(line, "\t")})
		}
	}
	w.table(rows)
	return nil
}

// delimiter returns the candidate that best divides the first rows. A comma is also
// part of "12,50" and of "Price, EUR", so it has more to prove than the others.
func delimiter(text, candidates string) rune {
	best, bestScore, bestFields := rune(candidates[0]), 0, 0
	for _, comma := range candidates {
		rows, _ := records(text, comma, 5*headRows) // the rows before an error still count
		score, fields := agreement(rows)
		if comma == ',' && len(rows) > 0 {
			head := text[:min(len(text), 4096)]
			fields -= (strings.Count(head, ", ") + strings.Count(head, "\n")) / (strings.Count(head, "\n") + 1)
		}
		if score > bestScore || score == bestScore && score > 0 && (fields > bestFields || fields == bestFields && best == ',') {
			best, bestScore, bestFields = comma, score, fields
		}
	}
	return best
}

// agreement returns the commonest number of fields, and a score for the rows that have
// it: one each, and more if a number with a decimal comma has stayed whole.
func agreement(rows []row) (score, fields int) {
	scores := map[int]int{}
	for _, r := range rows {
		n := len(r.cells)
		if n > 1 {
			scores[n]++
		} else if strings.Contains(rows[0].cells[0], ",") {
			continue // one column of numbers needs a name
		}
		if slices.ContainsFunc(r.cells, decimalComma().MatchString) {
			scores[n] += 2
		}
		if scores[n] > score || scores[n] == score && n > fields {
			score, fields = scores[n], n
		}
	}
	return score, fields
}

var decimalComma = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+−\p{Sc} ]*(?:\d{1,3}(?:[.'\p{Zs}]\d{3})+|\d+),\d+(?:[eE][-+]?\d+)?\p{Zs}*[\p{Sc}%]?$`)
})

// records reads up to limit rows, or all if it is negative. It allows a quote within
// a field, as in 5" nail, but only once it has met one: a lenient reader also lets a
// quote that is never closed swallow the rest of the file.
func records(text string, comma rune, limit int) (rows []row, err error) {
	for _, lenient := range []bool{false, true} {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma = comma
		r.FieldsPerRecord = -1
		r.TrimLeadingSpace = comma != '\t'
		r.LazyQuotes = lenient
		for rows = nil; len(rows) != limit; {
			var cells []string
			if cells, err = r.Read(); err != nil {
				break
			}
			line, _ := r.FieldPos(0)
			rows = append(rows, row{at: numbered("row", line), cells: cells})
		}
		if !errors.Is(err, csv.ErrBareQuote) {
			break
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, err
}
