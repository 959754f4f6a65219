package format

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/winnow/winnow/internal/format/pdfium"
)

// cellGap is the space, in font sizes, that parts columns. Justified text stays under 1.
const cellGap = 1.1

// A pdfCell is a run of words. Lengths are in points, from the page's lower left corner.
type pdfCell struct {
	text           string
	left, right, y float64
	size           float64    // of the font of its longest word
	bold           bool       // at both ends
	frame          [2]float64 // the left and right of the lines that are drawn around or under it, if any
	filled         bool       // it holds a form's value
	grid           *pdfGrid   // the table that it stands for, if any
}

// A pdfLine is the text on one baseline, with its page and its role.
type pdfLine struct {
	pdfCell // all of it
	// cells are its parts, where wide gaps divide it. There is at least one.
	cells  []pdfCell
	turned bool
	page   int // from 1
	level  int // of the heading that it is part of, or 0
}

func lineOf(cells []pdfCell, page int) pdfLine {
	l := pdfLine{pdfCell: slices.MaxFunc(cells, func(a, b pdfCell) int { return len(a.text) - len(b.text) }), cells: cells, page: page}
	texts := make([]string, len(cells))
	for i, c := range cells {
		texts[i] = c.text
		l.left, l.right, l.filled = min(l.left, c.left), max(l.right, c.right), l.filled || c.filled
	}
	l.text, l.bold = strings.Join(texts, " "), cells[0].bold && cells[len(cells)-1].bold
	return l
}

// linesOf returns a page's lines in the order that the file draws them. The page may
// go on with an open table.
func linesOf(page pdfium.Page, number int, open *pdfGrid) (lines []pdfLine) {
	drawn := latticeOf(page)
	loose := drawn.loose(page.Rules)
	words := withFields(withFractions(withRoots(page.Words, loose), loose), page.Fields)
	read := func(words []pdfium.Word) []pdfLine { return textLines(words, page, loose, number) }
	tables := tablesOf(drawn, open, words, read)
	placed := make([]bool, len(tables))
	start := 0
	for i, w := range words {
		t := slices.IndexFunc(tables, func(g *pdfGrid) bool { return g.cellOf(w) != nil })
		if t < 0 {
			continue
		}
		lines, start = append(lines, read(words[start:i])...), i+1
		if !placed[t] {
			lines, placed[t] = append(lines, tables[t].line(number)), true
		}
	}
	return append(lines, read(words[start:])...)
}

// textLines makes lines of words, which the loose rules may strike.
func textLines(words []pdfium.Word, page pdfium.Page, loose []pdfium.Rect, number int) (lines []pdfLine) {
	for len(words) > 0 {
		n := lineLength(words)
		var cells []pdfCell
		for rest := words[:n]; len(rest) > 0; {
			m := cellLength(rest, page.Borders)
			if c := cellOf(rest[:m], strikers(rest[:m], words[:n], loose)); c.text != "" {
				c.frame = frameOf(c, page)
				cells = append(cells, c)
			}
			rest = rest[m:]
		}
		if cells != nil {
			l := lineOf(cells, number)
			l.turned = words[0].Turned
			lines = append(lines, l)
		}
		words = words[n:]
	}
	return lines
}

// lineLength returns how many of the words make the first line.
func lineLength(words []pdfium.Word) int {
	base := words[0]
	for i := 1; i < len(words); i++ {
		w, before := words[i], words[i-1]
		size := max(w.Size, base.Size)
		// An index may stand under a power, and so to the left of where that ends.
		back := w.Left < before.Left && (w.Size > smaller*base.Size || w.Left < before.Left-3*size || before.Size > smaller*base.Size)
		if w.Turned != base.Turned || leaps(base, before, w) || w.Gap == pdfium.Break && (w.Turned || back || math.Abs(w.Y-base.Y) > 0.65*size) {
			return i
		}
		if shiftFrom(base, w) == 0 {
			base = w
		}
	}
	return len(words)
}

// leaps reports whether a word starts a line where PDFium finds no break: far back in
// another column, or right below a lone digit.
func leaps(base, before, w pdfium.Word) bool {
	back := w.Right < before.Left-3*w.Size && direction(before.Text+w.Text) < 0 && strings.ContainsFunc(w.Text, isAlphanumeric)
	below := before == base && before.Y-w.Y > 0.9*w.Size && w.Size == before.Size && gapBetween(before, w) < 0 && !isUnspaced(firstRune(w.Text))
	return !w.Turned && (back || below)
}

func gapBetween(a, b pdfium.Word) float64 { return max(b.Left-a.Right, a.Left-b.Right) }

func cellLength(words []pdfium.Word, borders []pdfium.Rect) int {
	all := words[0]
	for i, w := range words {
		all.Size = max(all.Size, w.Size)
		between := func(b pdfium.Rect) bool {
			return all.Right < b.Right && b.Left < w.Left && b.Bottom < w.Y && w.Y+w.Size/2 < b.Top
		}
		if gap := gapBetween(all, w) / all.Size; !w.Turned && (gap > cellGap || gap > cellGap/2 && slices.ContainsFunc(borders, between)) {
			return i
		}
		all.Left, all.Right = min(all.Left, w.Left), max(all.Right, w.Right)
	}
	return len(words)
}

// smaller is the largest size of raised and lowered text, as a share of the line's.
const smaller = 0.92

// shiftFrom judges a word by one that is on the line.
func shiftFrom(base, w pdfium.Word) shift {
	up, size := (w.Y-base.Y)/base.Size, w.Size/base.Size
	switch {
	case w.Guessed || w.Turned || w.Font == fieldFont || base.Font == fieldFont || size < 0.45 || size > 1.01 || !(math.Abs(up) < 0.75):
		return 0
	case size > smaller && (math.Abs(up) < 0.2 || gapBetween(base, w) > base.Size/5 || !allDigits(strings.TrimLeft(w.Text, "-−"))):
		return 0 // some programs raise digits and leave them as large
	case gapBetween(base, w) < -base.Size/4 && w.Left > base.Left: // set into its neighbour, as in a logo
		return 0
	case up > 0.15:
		return raised
	case up < -0.07 && (w.Gap != pdfium.Space || gapBetween(base, w) < base.Size/5): // an index clings to its base
		return lowered
	}
	return 0
}

// strikers returns the rules that run through a cell, and not far past its line as a table's would.
func strikers(cell, line []pdfium.Word, rules []pdfium.Rect) (through []pdfium.Rect) {
	main := slices.MaxFunc(cell, func(a, b pdfium.Word) int { return cmp.Compare(a.Size, b.Size) })
	first, last := line[0], line[len(line)-1]
	left, right := min(first.Left, last.Left)-1.5*main.Size, max(first.Right, last.Right)+1.5*main.Size
	for _, r := range rules {
		if r.Strikes(main.Y, main.Size) && r.Left > left && r.Right < right && !main.Turned {
			through = append(through, r)
		}
	}
	return through
}

func isStruckBy(w pdfium.Word, rules []pdfium.Rect) bool {
	covered := 0.0
	for _, r := range rules {
		covered += max(min(r.Right, w.Right)-max(r.Left, w.Left), 0)
	}
	return covered > 0.6*(w.Right-w.Left) && w.Font != fractionFont && w.Font != fieldFont
}

func cellOf(words []pdfium.Word, rules []pdfium.Rect) pdfCell {
	// A note's mark may come first.
	base := words[0]
	if len(words) > 1 && shiftFrom(words[1], base) == raised {
		base = words[1]
	}
	c := pdfCell{left: base.Left, right: base.Right, y: base.Y, size: base.Size, bold: isBold(base.Font)}
	var in inline
	longest, last := 0, shift(0)
	for i, w := range words {
		l := look{shiftFrom(base, w), isStruckBy(w, rules)}
		if i > 0 && last != 0 && w.Y == words[i-1].Y && w.Size == words[i-1].Size {
			l.shift = last
		}
		// Beside text that is off the line, only the distance tells whether there is a space.
		if i > 0 && w.Gap != pdfium.NoGap && (w.Y == words[i-1].Y && w.Gap == pdfium.Space || l.shift == 0 && last == 0 || gapBetween(words[i-1], w) > 0.15*base.Size) {
			in.add(" ", look{})
		}
		if text := plainLetters(w.Text, w.Font); w.Font == fractionFont || w.Font == fieldFont {
			in.apart(text, l)
		} else {
			in.add(text, l)
		}
		c.left, c.right, c.filled = min(c.left, w.Left), max(c.right, w.Right), c.filled || w.Font == fieldFont
		if last = l.shift; last == 0 {
			base = w
			if len(w.Text) > longest {
				longest, c.y, c.size = len(w.Text), w.Y, w.Size
			}
		}
	}
	c.text, c.bold = strings.TrimSpace(in.String()), c.bold && isBold(base.Font)
	return c
}

// isBold goes by the font's name, since the weights that files state are often wrong.
// TeX's bold fonts have "BX" in theirs, and URW's "Medi".
func isBold(font string) bool {
	name := strings.ToLower(font[strings.IndexByte(font, '+')+1:])
	return slices.ContainsFunc([]string{"bold", "black", "heavy", "demi", "-medi", "bx"}, func(sign string) bool { return strings.Contains(name, sign) })
}

// plainLetters undoes ligatures and the joined forms of Arabic letters, which nobody
// types, and spells the symbols that PDFium gives by their codes.
func plainLetters(text, font string) string {
	key := fontKey(font)
	var plain strings.Builder
	for _, r := range plainMath(text) {
		switch {
		case '\ufb00' <= r && r <= '\ufefc':
			plain.WriteString(norm.NFKC.String(string(r)))
		case key == "opensymbol" && (isPrivateSymbol(r) || r <= 'z' && unicode.IsLetter(r)):
			// LibreOffice's stand-in for any of them. In Symbol, the last codes are only parts of brackets.
			if r&0xff > 0xe5 || r&0xff == 0xa7 || r&0xff == 0xa8 || r&0xff == 0xd8 {
				plain.WriteString(inFont(string(r), "wingdings"))
			} else {
				plain.WriteString(inFont(string(r), "symbol"))
			}
		case key == "symbol" && !isPrivateSymbol(r) && (r > 'z' || !isAlphanumeric(r)): // already what it draws
			plain.WriteRune(r)
		case isPrivateSymbol(r) || symbolFonts[key] != nil:
			plain.WriteString(inFont(string(r), font))
		case r != '\ufffe':
			plain.WriteRune(r)
		}
	}
	return plain.String()
}
