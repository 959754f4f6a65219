package pdfium

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/requests"
)

// lineEndHyphen is what PDFium gives for a hyphen that ends a line, in place of both.
const lineEndHyphen = 0x02

// A Word is a word, or as much of one as has one size, font and baseline.
type Word struct {
	Text        string
	Left, Right float64
	Y           float64 // of its baseline
	Gap         Gap     // before it
	Style
}

// A Style is how a word is set.
type Style struct {
	Font string
	Size float64 // as drawn: many files set every font at 1, and scale it
	// Turned text does not run along the page's lines.
	Turned bool
	// Guessed text is from OCR, and only roughly where and as large as it says.
	Guessed bool
}

// A Gap is what PDFium finds between two words.
type Gap int8

// It also finds a Break around raised text, and between some cells.
const (
	NoGap Gap = iota
	Space
	Break
)

type ink int8

const (
	someInk ink = iota
	whiteInk
	noInk
)

// characters returns the page's characters by their indexes. Its text is one call
// in place of thousands, but leaves out any that have no Unicode, and then is no use.
func (p *pageReader) characters(count int) []rune {
	if count <= 0 {
		return nil
	}
	text := query(p, p.FPDFText_GetText, requests.FPDFText_GetText{TextPage: p.text, Count: count}).Text
	chars := []rune(strings.ReplaceAll(text, "\ufffe", string(rune(lineEndHyphen))))
	if len(chars) == count {
		return chars
	}
	chars = make([]rune, count)
	for i := range chars {
		chars[i] = rune(query(p, p.FPDFText_GetUnicode, requests.FPDFText_GetUnicode{TextPage: p.text, Index: i}).Unicode)
	}
	return chars
}

// A wordReader measures words at their ends, and asks for a style only where a new
// object of text starts, since each call to PDFium costs microseconds.
type wordReader struct {
	*pageReader
	gap    Gap // before the next word
	style  Style
	ink    ink
	styled int // the last character known to have them, or -1
}

func (p *pageReader) readWords() {
	r := wordReader{pageReader: p, gap: Break, styled: -1}
	start := 0
	for i, c := range p.chars {
		switch {
		case c == lineEndHyphen:
			p.chars[i] = '-'
			r.word(start, i+1)
			start, r.gap = i+1, Break
		case unicode.IsSpace(c) || unicode.IsControl(c):
			r.word(start, i)
			start, r.gap = i+1, max(r.gap, Space)
			if c == '\n' {
				r.gap = Break
			}
		case i == start:
		case unicode.Is(unicode.Latin, p.chars[i-1]) && runsLeftwards(c):
			// Where the direction of writing turns, PDFium puts the space on the wrong side.
			r.word(start, i)
			start, r.gap = i, Space
		case c == 'ل' && strings.ContainsRune("اأإآ", p.chars[i-1]) && p.origin(i) == p.origin(i-1):
			// Lam and alef in one glyph, which PDFium has reversed with the rest of the line.
			p.chars[i-1], p.chars[i] = c, p.chars[i-1]
		}
	}
	r.word(start, len(p.chars))
}

func runsLeftwards(r rune) bool { return unicode.In(r, unicode.Arabic, unicode.Hebrew) }

// word adds the characters from start up to end, in as many parts as they need.
func (r *wordReader) word(start, end int) {
	for start < end && r.chars[start] == absent {
		start++
	}
	for start < end && r.chars[end-1] == absent {
		end--
	}
	if start == end || r.err != nil {
		return
	}
	uniform := r.styled >= 0 && r.oneObject(r.styled, end)
	if !uniform {
		r.style, r.ink = r.styleAt(start)
		uniform = r.oneObject(start, end)
	}
	r.styled = end - 1
	w := r.measure(start, end)
	if r.crossed(w) {
		for i := start; i < end; i++ {
			if !uniform {
				r.style, r.ink = r.styleAt(i)
			}
			if r.chars[i] == absent {
				start = i + 1
			} else if i+1 == end || !utf16.IsSurrogate(r.chars[i]) {
				r.add(r.measure(start, i+1))
				start = i + 1
			}
		}
		return
	}
	y := w.Y
	for i := start + 1; i < end && !uniform && !w.Turned; i++ {
		if r.chars[i] == absent || r.oneObject(i-1, i+1) {
			continue
		}
		style, ink := r.styleAt(i)
		if at := r.origin(i); style != r.style || ink != r.ink || math.Abs(at.y-y) > style.Size/10 {
			r.add(r.measure(start, i))
			start, y, r.style, r.ink = i, at.y, style, ink
			w.Text = ""
		}
	}
	if w.Text == "" {
		w = r.measure(start, end)
	}
	r.add(w)
}

// crossed reports whether a rule through a word ends within it.
func (r *wordReader) crossed(w Word) bool {
	within := func(x float64) bool { return w.Left+w.Size/5 < x && x < w.Right-w.Size/5 }
	return slices.ContainsFunc(r.Rules, func(rule Rect) bool {
		starts, ends := within(rule.Left+1), within(rule.Right-1)
		// One in the middle of a word, and not of "(900)", is part of a drawing.
		return rule.Strikes(w.Y, w.Size) && (starts != ends || starts && strings.IndexFunc(w.Text, unicode.IsLetter) != 0)
	})
}

// Strikes reports whether a rule is at the height to strike out text with this baseline and size.
func (r Rect) Strikes(y, size float64) bool {
	above := (r.Top+r.Bottom)/2 - y
	return 0.15*size < above && above < 0.55*size
}

func (r *wordReader) add(w Word) {
	if w.Gap = r.gap; r.shows(w, r.ink, r.styled) {
		r.Words = append(r.Words, w)
		r.gap = NoGap
	} else {
		r.Hidden = true
	}
}

// oneObject reports whether characters were drawn by one operator, and so share a style.
func (p *pageReader) oneObject(start, end int) bool {
	return end-start < 2 || query(p, p.FPDFText_CountRects, requests.FPDFText_CountRects{TextPage: p.text, StartIndex: start, Count: end - start}).Count < 2
}

type point struct{ x, y float64 }

func (p *pageReader) origin(i int) point {
	at := query(p, p.FPDFText_GetCharOrigin, requests.FPDFText_GetCharOrigin{TextPage: p.text, Index: i})
	x, y := p.upright.point(at.X, at.Y)
	return point{x, y}
}

func (r *wordReader) measure(start, end int) Word {
	units := make([]uint16, 0, end-start)
	for _, c := range r.chars[start:end] {
		if utf16.IsSurrogate(c) {
			units = append(units, uint16(c))
		} else if c != absent {
			units = utf16.AppendRune(units, c)
		}
	}
	origin := r.origin(start)
	last := r.boxAt(end - 1)
	// It may run from right to left, or downwards.
	w := Word{Text: string(utf16.Decode(units)), Left: min(origin.x, last.Left), Right: max(origin.x, last.Right), Y: origin.y, Style: r.style}
	w.Turned = w.Turned || last.Top < w.Y-w.Size && w.Right-w.Left < 2*w.Size && unicode.In(r.chars[start], unicode.Han, unicode.Hiragana, unicode.Katakana)
	return w
}

func (p *pageReader) styleAt(i int) (Style, ink) {
	const steepest = 0.2 // radians, which a crooked scan stays under
	size := query(p, p.FPDFText_GetFontSize, requests.FPDFText_GetFontSize{TextPage: p.text, Index: i}).FontSize
	m := p.matrixAt(i).then(p.upright)
	font, _ := try(p.FPDFText_GetFontInfo, requests.FPDFText_GetFontInfo{TextPage: p.text, Index: i})
	s := Style{Font: font.FontName, Size: math.Abs(size) * math.Hypot(m.c, m.d), Turned: math.Abs(math.Atan2(m.b, m.a)) > steepest}
	if p.inkless {
		s.Guessed = !p.inked
		if p.inked && p.objects < maxFileObjects {
			p.objects++
			object, ok := try(p.FPDFText_GetTextObject, requests.FPDFText_GetTextObject{TextPage: p.text, Index: i})
			s.Guessed = ok && p.isInkless(object.TextObject)
		}
	}
	switch c, ok := try(p.FPDFText_GetFillColor, requests.FPDFText_GetFillColor{TextPage: p.text, Index: i}); {
	case s.Guessed || ok && c.A == 0:
		return s, noInk
	case ok && isWhite(c.R, c.G, c.B):
		return s, whiteInk
	}
	return s, someInk
}
