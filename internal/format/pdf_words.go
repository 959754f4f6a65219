package format

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/format/pdfium"
)

// The words that are made here have these in place of a font's name, which has no zero byte.
const (
	fractionFont = "\x00fraction"
	fieldFont    = "\x00field"
)

// withRoots puts in brackets what is under the bar of a root's sign.
func withRoots(words []pdfium.Word, rules []pdfium.Rect) []pdfium.Word {
	for i := 0; i+1 < len(words); i++ {
		sign, first := &words[i], &words[i+1]
		if !strings.HasSuffix(sign.Text, "√") {
			continue
		}
		bar := slices.IndexFunc(rules, func(r pdfium.Rect) bool {
			return math.Abs(r.Left-sign.Right) < first.Size/2 && first.Y+first.Size/2 < r.Top && r.Top < first.Y+1.5*first.Size
		})
		if bar < 0 {
			continue
		}
		for i++; i+1 < len(words) && words[i+1].Left > sign.Left && words[i+1].Right < rules[bar].Right+1 && words[i+1].Y > first.Y-first.Size/2; {
			i++
		}
		sign.Text += "("
		sign.Y, sign.Size, first.Gap = first.Y, first.Size, pdfium.NoGap
		words[i].Text += ")"
	}
	return words
}

// withFractions makes one word of each fraction that is stacked about a rule.
func withFractions(words []pdfium.Word, rules []pdfium.Rect) []pdfium.Word {
	if len(rules) == 0 {
		return words
	}
	var out []pdfium.Word
	done := 0
	for i := 1; i < len(words); i++ {
		above, below := words[i-1], words[i]
		if drop := above.Y - below.Y; i <= done || drop < 0.6*below.Size || drop > 2.5*below.Size || below.Left > above.Right {
			continue
		}
		for _, bar := range rules {
			if start, end, fraction := fractionAt(words, done, i, bar); end > 0 {
				out = append(append(out, words[done:start]...), fraction)
				done = end
				break
			}
		}
	}
	return append(out, words[done:]...)
}

// fractionAt returns the fraction whose lower half starts at a word, and the words that
// it replaces. It must stand beside other text, or it may be a sum under its line.
func fractionAt(words []pdfium.Word, from, at int, bar pdfium.Rect) (start, end int, fraction pdfium.Word) {
	const longest = 40
	y, size := (bar.Top+bar.Bottom)/2, words[at].Size
	along := func(w pdfium.Word) bool {
		return w.Left > bar.Left-size/4 && w.Right < bar.Right+size/4 && math.Abs(w.Y-y) < 1.6*size
	}
	start, end = at, at
	for start > max(from, at-longest) && along(words[start-1]) && words[start-1].Y > y {
		start--
	}
	for end < min(len(words), at+longest) && along(words[end]) && words[end].Y+words[end].Size/3 < y {
		end++
	}
	if start == at || end == at || cellLength(words[start:at], nil) < at-start || cellLength(words[at:end], nil) < end-at {
		return 0, 0, fraction
	}
	for _, i := range []int{start - 1, end} {
		if i < 0 || i == len(words) {
			continue
		}
		if beside := words[i]; bar.Strikes(beside.Y, beside.Size) && max(beside.Left-bar.Right, bar.Left-beside.Right) < 2*beside.Size {
			top, bottom := cellOf(words[start:at], nil), cellOf(words[at:end], nil)
			beside.Text, beside.Font = operand(top.text)+"/"+operand(bottom.text), fractionFont
			beside.Left, beside.Right, beside.Gap = bar.Left, bar.Right, words[start].Gap
			return start, end, beside
		}
	}
	return 0, 0, fraction
}

// withFields puts each value of a form beside its label. One that has none near it
// goes by the name that the form gives it.
func withFields(words []pdfium.Word, fields []pdfium.Field) []pdfium.Word {
	if len(fields) == 0 {
		return words
	}
	before := make([][]pdfium.Word, len(words)+1)
	for _, f := range fields {
		value := pdfium.Word{Text: oneLine(f.Value), Left: f.Left, Right: f.Right, Gap: pdfium.Space}
		i := labelOf(f, words)
		if f.Box {
			value.Text = strings.TrimSpace(checkbox(f.Checked) + " " + value.Text)
			if i >= 0 && words[i].Left >= f.Left { // which names the choice
				value.Text = checkbox(f.Checked)
			}
		}
		if i < 0 && !f.Box && f.Name != "" {
			if i = captionOf(f, words); i >= 0 {
				if isAlphanumeric(lastRune(words[i].Text)) {
					words[i].Text += ":"
				}
				value.Left, value.Right, f.Left = words[i].Right, words[i].Right, math.Inf(1)
			}
		}
		if i < 0 {
			if name := cmp.Or(oneLine(f.Label), readableName(f.Name)); name != "" {
				value.Text = strings.TrimSuffix(name, ":") + ": " + value.Text
			}
			value.Style = pdfium.Style{Font: fieldFont, Size: 10}
			value.Y, value.Gap = max(f.Bottom+2, f.Top-14), pdfium.Break
			before[len(words)] = append(before[len(words)], value)
			continue
		}
		value.Style, value.Y = pdfium.Style{Font: fieldFont, Size: words[i].Size}, words[i].Y
		if words[i].Left < f.Left {
			i++
		}
		before[i] = append(before[i], value)
	}
	var out []pdfium.Word
	for i, values := range before {
		slices.SortStableFunc(values, func(a, b pdfium.Word) int { return cmp.Or(cmp.Compare(b.Y, a.Y), cmp.Compare(a.Left, b.Left)) })
		for _, value := range values {
			if len(out) == 0 || out[len(out)-1].Y != value.Y {
				value.Gap = pdfium.Break
			}
			out = append(out, value)
		}
		if i < len(words) {
			out = append(out, words[i])
		}
	}
	return out
}

// labelOf returns the nearest word on a field's line, or -1. Only a box has its label on the right.
func labelOf(f pdfium.Field, words []pdfium.Word) int {
	best, least := -1, math.Inf(1)
	for i, w := range words {
		if middle := w.Y + w.Size/3; middle < f.Bottom-1 || middle > f.Top+1 || w.Turned {
			continue
		}
		distance := max(f.Left-w.Right, 0)
		if w.Left >= f.Left {
			if distance = w.Left - f.Right; !f.Box || distance > 3*w.Size {
				continue
			}
		}
		if distance < least {
			best, least = i, distance
		}
	}
	return best
}

// captionOf returns the last word of the text that starts just above or below a field's left end, or -1.
func captionOf(f pdfium.Field, words []pdfium.Word) int {
	best, least := -1, math.Inf(1)
	for i, w := range words {
		distance := max(w.Y-f.Top, f.Bottom-w.Y-0.7*w.Size)
		if !w.Turned && math.Abs(w.Left-f.Left) < 1.5*w.Size && distance < min(least, 1.2*w.Size) {
			best, least = i, distance
		}
	}
	if best < 0 {
		return -1
	}
	line := words[best:][:lineLength(words[best:])]
	return best + cellLength(line, nil) - 1
}

// readableName returns a field's name, unless it was made by a program: "Text12", "f1_01[0]".
func readableName(name string) string {
	name = name[strings.LastIndexByte(name, '.')+1:]
	if stem := strings.TrimRight(name, "0123456789 "); strings.Contains(name, "[") || stem != name && slices.Contains([]string{"Text", "Check Box", "Group", "Dropdown"}, stem) {
		return ""
	}
	return oneLine(strings.ReplaceAll(name, "_", " "))
}
