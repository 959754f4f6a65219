package pdfium

import (
	"bytes"
	"image"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium/requests"
)

// shows reports whether a reader sees a word: it is on the paper, is large enough, and
// stands out. Text without ink is what OCR has read, if it lies over a picture or over
// letters that are drawn as shapes. The index is of one of the word's characters.
func (p *pageReader) shows(w Word, in ink, index int) bool {
	x, y := (w.Left+w.Right)/2, w.Y+w.Size/3
	over := func(things []Rect) bool {
		return slices.ContainsFunc(things, func(r Rect) bool { return r.holds(x, y) })
	}
	switch {
	case w.Right < 0 || w.Left > p.paper.Right || w.Y+w.Size < 0 || w.Y-w.Size > p.paper.Top:
		return w.Left > p.paper.Right && w.Gap != Break && len(p.Words) > 0 && p.Words[len(p.Words)-1].Y == w.Y // a line that runs over the edge
	case p.partial:
		return true
	case in == noInk:
		return !p.inked || over(p.pictures) || p.Shapes > 0 && !over(p.inkedTexts()) && !p.isBlank(w)
	case isSpeck(w):
		return false
	case in == whiteInk && !over(p.pictures) && !over(p.fills):
		return !p.isBlank(w)
	case over(p.covers), in != whiteInk && over(p.blacks):
		// The ink of turned text and of underscores is not where isBlank looks.
		return w.Turned || strings.Trim(w.Text, "_") == "" || !p.isBlank(w) || !p.canPaint(w, index)
	}
	return true
}

// canPaint reports whether PDFium has a word's letters. Its own fonts have only Western ones.
func (p *pageReader) canPaint(w Word, index int) bool {
	if !strings.ContainsFunc(w.Text, func(r rune) bool { return r > unicode.MaxLatin1 && unicode.IsLetter(r) }) {
		return true
	}
	if p.objects >= maxFileObjects {
		return false
	}
	p.objects += 2
	object, _ := try(p.FPDFText_GetTextObject, requests.FPDFText_GetTextObject{TextPage: p.text, Index: index})
	font, _ := try(p.FPDFTextObj_GetFont, requests.FPDFTextObj_GetFont{PageObject: object.TextObject})
	embedded, _ := try(p.FPDFFont_GetIsEmbedded, requests.FPDFFont_GetIsEmbedded{Font: font.Font})
	return embedded.IsEmbedded
}

// isSpeck goes by width too, since a font of bitmaps may state any size.
func isSpeck(w Word) bool {
	width := (w.Right - w.Left) / float64(utf8.RuneCountInString(w.Text))
	return !w.Turned && w.Size <= 1 && 0 < width && width <= w.Size
}

// side is the width and height, in pixels, at which any page is painted.
const side = 1200

// isBlank reports whether the page is all of one colour where a word stands. Painting
// takes as long as reading, so it is kept for words that are in doubt.
func (p *pageReader) isBlank(w Word) bool {
	const faintest = 12 // of 255
	if !p.painted {
		p.pixels, p.painted = p.paint(), true
	}
	edge := (w.Right - w.Left) / 6 // a comma may stand outside what covers its word
	at := image.Rectangle{p.pixelAt(w.Left+edge, w.Y), p.pixelAt(w.Right-edge, w.Y+0.6*w.Size)}.Canon().Intersect(image.Rect(0, 0, side, side))
	if len(p.pixels) != 4*side*side || at.Dx() < 2 || at.Dy() < 2 {
		return false
	}
	first := p.pixels[4*(at.Min.Y*side+at.Min.X):]
	for y := at.Min.Y; y < at.Max.Y; y++ {
		for i, value := range p.pixels[4*(y*side+at.Min.X) : 4*(y*side+at.Max.X)] {
			if other := first[i%4]; i%4 < 3 && max(value, other)-min(value, other) > faintest {
				return false
			}
		}
	}
	return true
}

// paint returns the page's pixels, of four bytes each, or nil.
func (p *pageReader) paint() []byte {
	made, ok := try(p.FPDFBitmap_Create, requests.FPDFBitmap_Create{Width: side, Height: side})
	if !ok {
		return nil
	}
	defer try(p.FPDFBitmap_Destroy, requests.FPDFBitmap_Destroy{Bitmap: made.Bitmap})
	try(p.FPDFBitmap_FillRect, requests.FPDFBitmap_FillRect{Bitmap: made.Bitmap, Width: side, Height: side, Color: 0xffffffff})
	if _, ok := try(p.FPDF_RenderPageBitmap, requests.FPDF_RenderPageBitmap{Bitmap: made.Bitmap, Page: p.page, SizeX: side, SizeY: side}); !ok {
		return nil
	}
	pixels, _ := try(p.FPDFBitmap_GetBuffer, requests.FPDFBitmap_GetBuffer{Bitmap: made.Bitmap})
	return bytes.Clone(pixels.Buffer)
}

func (p *pageReader) pixelAt(x, y float64) image.Point {
	m := p.upright // which only turns and moves, and so is undone by its transpose
	x, y = x-m.e, y-m.f
	at, _ := try(p.FPDF_PageToDevice, requests.FPDF_PageToDevice{Page: p.page, SizeX: side, SizeY: side, PageX: m.a*x + m.b*y, PageY: m.c*x + m.d*y})
	return image.Pt(at.DeviceX, at.DeviceY)
}
