package format

import (
	"math"
	"strings"
	"unicode"
)

// A reflower joins the lines and words that were broken to fit text to pages.
type reflower struct {
	*writer
	leading float64 // between the lines of a paragraph, in font sizes
	words   vocabulary
}

func usualLeading(lines []pdfLine) float64 {
	gaps := map[float64]int{}
	for i := 1; i < len(lines); i++ {
		if gap := (lines[i-1].y - lines[i].y) / lines[i].size; 0.9 < gap && gap < 2.6 {
			gaps[math.Round(gap*10)/10] += len(lines[i-1].text)
		}
	}
	return max(commonest(gaps), 1.1)
}

func commonest(counts map[float64]int) (best float64) {
	for value, n := range counts {
		if n > counts[best] || n == counts[best] && value < best {
			best = value
		}
	}
	return best
}

// heading writes the heading that lines start with, and returns the rest.
func (t *reflower) heading(lines []pdfLine) []pdfLine {
	texts := []string{lines[0].text}
	for n := 1; n < len(lines) && lines[n].level == continued; n++ {
		texts = append(texts, lines[n].text)
	}
	t.writer.heading(lines[0].level, strings.Join(texts, " "))
	return lines[len(texts):]
}

// paragraph writes the paragraph that lines start with, and returns the rest. Wrapped
// lines are joined. A new page starts a new line of text, so that it can be marked.
func (t *reflower) paragraph(lines []pdfLine) []pdfLine {
	var text strings.Builder
	t.end()
	for rest := lines[0].text; ; lines = lines[1:] {
		if len(lines) == 1 || t.endsParagraph(lines) {
			t.prose(strings.ReplaceAll(text.String()+rest, "~~ ~~", " "))
			t.end()
			return lines[1:]
		}
		this, next := lines[0], lines[1]
		whole, after, joined := t.words.dehyphenate(rest, next.text)
		text.WriteString(whole)
		rest = after
		switch {
		case next.page != this.page:
			t.prose(text.String())
			text.Reset()
			t.at = numbered("page", next.page)
		case !joined && (stopsShort(this, next) || startsItem(next.text) || isRow(this) || isRow(next)):
			text.WriteByte('\n')
		case !isUnspaced(lastRune(whole)):
			text.WriteByte(' ')
		}
	}
}

// endsParagraph reports whether a paragraph ends with the first of the lines.
func (t *reflower) endsParagraph(lines []pdfLine) bool {
	this, next := lines[0], lines[1]
	stops := strings.ContainsRune(`.!?:"”。！？`, lastRune(this.text))
	if rows, _ := detectTable(lines[1:min(len(lines), 1+maxUpperLines+2*minTableRows)]); rows != nil || next.level > 0 || !sameSize(this, next) {
		return true
	}
	if next.page != this.page || next.y > this.y-next.size/2 { // or in the next column
		first := firstRune(next.text)
		return stops || !unicode.IsLower(first) && !isUnspaced(first)
	}
	indented := next.left-this.left > 0.8*next.size
	return this.y-next.y > 1.25*t.leading*next.size || stops && (indented || stopsShort(this, next)) && !startsItem(next.text)
}

// isRow reports whether a line is of a table or a form, and so runs on into no other.
func isRow(l pdfLine) bool {
	if c := l.cells; len(c) == 2 && !l.filled {
		return strings.HasSuffix(c[0].text, ":") || isNumber(c[1].text) || c[1].left-c[0].right > 5*l.size
	}
	return l.filled || len(l.cells) > 2
}

func sameSize(a, b pdfLine) bool { return math.Abs(a.size-b.size) < 0.08*max(a.size, b.size) }

// stopsShort reports whether the next line's first word would have fitted on this one.
func stopsShort(this, next pdfLine) bool {
	first, _, _ := strings.Cut(next.text, " ")
	width := (next.right - next.left) * float64(len(first)+2) / float64(len(next.text)+2)
	return next.y < this.y && this.right+width+this.size < next.right
}

func startsItem(text string) bool {
	marker, _, _ := strings.Cut(text, " ")
	number := strings.Trim(marker, "[]().")
	return strings.ContainsAny(marker, "•◦▪●☐☑☒✓✗➢") || marker == "-" || number != marker && len(number) <= 2 && strings.Trim(number, "0123456789") == "" && number != ""
}

// isUnspaced reports whether r is of a script that puts no spaces between words.
func isUnspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) || strings.ContainsRune("。、，ー—", r)
}
