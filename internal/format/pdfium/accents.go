package pdfium

import (
	"math"
	"unicode"

	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"
)

// absent takes the place of a character that is now part of another.
const absent = '\ufffe'

// combining gives the forms of the accents that TeX draws as characters of their own.
var combining = map[rune]rune{
	'`': '\u0300', '´': '\u0301', 'ˆ': '\u0302', '˜': '\u0303', '¯': '\u0304', 'ˉ': '\u0304', '˘': '\u0306', '˙': '\u0307',
	'¨': '\u0308', '˚': '\u030a', '˝': '\u030b', 'ˇ': '\u030c', '¸': '\u0327', '˛': '\u0328',
}

// maxAccentTries bounds the accents and letters of a page that are measured.
const maxAccentTries = 5000

// joinAccents puts each accent on the letter that it is drawn over, so that "G¨odel" is "Gödel".
func (p *pageReader) joinAccents() {
	const farthest = 120 // PDFium may put one as late as the end of its line
	tries := 0
	for i, c := range p.chars {
		if c != '`' && c < '¨' || combining[c] == 0 || tries > maxAccentTries {
			continue
		}
		tries++
		accent, y := p.boxAt(i), p.origin(i).y
		x := (accent.Left + accent.Right) / 2
		for n := -1; n <= farthest && n <= i; n++ {
			j := i - n
			// Far from a backtick, of which code is full, only a capital is worth a look.
			if j == len(p.chars) || c == '`' && n > 1 && !unicode.IsUpper(p.chars[j]) {
				continue
			}
			if letter := accented(p.chars[j], combining[c]); letter != 0 {
				tries++
				if b := p.boxAt(j); b.Left < x && x < b.Right && math.Abs(p.origin(j).y-y) < (b.Top-b.Bottom)/2 {
					p.chars[j] = letter
					p.remove(i)
					break
				}
			}
		}
	}
}

// accented returns the one character for a letter and its accent, or 0.
func accented(letter, accent rune) rune {
	if letter == 'ı' {
		letter = 'i'
	}
	if both := []rune(norm.NFC.String(string([]rune{letter, accent}))); len(both) == 1 && unicode.IsLetter(letter) {
		return both[0]
	}
	return 0
}

// remove takes out a character, and the spaces around it if their neighbours touch.
func (p *pageReader) remove(i int) {
	p.chars[i] = absent
	before, after := i, i
	for before >= max(i-4, 0) && (p.chars[before] == absent || unicode.IsSpace(p.chars[before])) {
		before--
	}
	for after < min(i+5, len(p.chars)) && (p.chars[after] == absent || unicode.IsSpace(p.chars[after])) {
		after++
	}
	if before < 0 || after == len(p.chars) || after-before == 2 {
		return
	}
	a, b := p.boxAt(before), p.boxAt(after)
	if near := (a.Top - a.Bottom) / 10; math.Abs(b.Left-a.Right) < near && math.Abs(p.origin(before).y-p.origin(after).y) < near {
		for j := before + 1; j < after; j++ {
			p.chars[j] = absent
		}
	}
}

// boxAt returns the room that a character takes on its line.
func (p *pageReader) boxAt(i int) Rect {
	return p.upright.rect(query(p, p.FPDFText_GetLooseCharBox, requests.FPDFText_GetLooseCharBox{TextPage: p.text, Index: i}).Rect)
}
