package pdfium

import (
	"slices"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

const (
	// These bound the objects that are looked at, for each of which go-pdfium keeps a
	// handle until the file is closed. A map may have millions.
	maxPageObjects = 6000
	maxFileObjects = 1_000_000
	maxFormDepth   = 8

	// maxRuleHeight allows for PDFium's bounds of a stroke, which are twice as thick as it.
	maxRuleHeight = 4
)

// A drawing is what lies around and behind a page's text.
type drawing struct {
	pictures []Rect
	fills    []Rect // that are not white
	// Whether any text is drawn with no ink, and any with.
	inkless, inked bool
	seen           int
	partial        bool // there was too much to look at
}

func (p *pageReader) readDrawing() {
	count := query(p, p.FPDFPage_CountObjects, requests.FPDFPage_CountObjects{Page: p.page}).Count
	for i := 0; i < count && p.mayLook(); i++ {
		p.readObject(query(p, p.FPDFPage_GetObject, requests.FPDFPage_GetObject{Page: p.page, Index: i}).PageObject, p.upright, 0)
	}
	for _, picture := range p.pictures {
		p.Pictured += picture.area() / max(p.paper.area(), 1)
	}
}

func (p *pageReader) mayLook() bool {
	p.partial = p.partial || p.seen >= maxPageObjects || p.objects >= maxFileObjects || p.err != nil
	if !p.partial {
		p.seen++
		p.objects++
	}
	return !p.partial
}

func (p *pageReader) readObject(object references.FPDF_PAGEOBJECT, toPage matrix, depth int) {
	bounds := func() Rect {
		b, _ := try(p.FPDFPageObj_GetBounds, requests.FPDFPageObj_GetBounds{PageObject: object})
		return toPage.rect(structs.FPDF_FS_RECTF{Left: b.Left, Top: b.Top, Right: b.Right, Bottom: b.Bottom})
	}
	switch kind, _ := try(p.FPDFPageObj_GetType, requests.FPDFPageObj_GetType{PageObject: object}); kind.Type {
	case enums.FPDF_PAGEOBJ_TEXT:
		inkless := p.isInkless(object)
		p.inkless, p.inked = p.inkless || inkless, p.inked || !inkless
	case enums.FPDF_PAGEOBJ_IMAGE:
		p.pictures = append(p.pictures, bounds())
	case enums.FPDF_PAGEOBJ_SHADING:
		p.fills = append(p.fills, bounds())
	case enums.FPDF_PAGEOBJ_PATH:
		p.readPath(object, bounds())
	case enums.FPDF_PAGEOBJ_FORM:
		m, _ := try(p.FPDFPageObj_GetMatrix, requests.FPDFPageObj_GetMatrix{PageObject: object})
		inner, _ := try(p.FPDFFormObj_CountObjects, requests.FPDFFormObj_CountObjects{PageObject: object})
		p.partial = p.partial || depth == maxFormDepth
		for i := 0; i < inner.Count && p.mayLook(); i++ {
			if child, ok := try(p.FPDFFormObj_GetObject, requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)}); ok {
				p.readObject(child.PageObject, matrixOf(m.Matrix).then(toPage), depth+1)
			}
		}
	default:
	}
}

func (p *pageReader) readPath(object references.FPDF_PAGEOBJECT, at Rect) {
	p.Shapes++
	mode, _ := try(p.FPDFPath_GetDrawMode, requests.FPDFPath_GetDrawMode{PageObject: object})
	filled := mode.FillMode != enums.FPDF_FILLMODE_NONE
	if filled {
		fill, ok := try(p.FPDFPageObj_GetFillColor, requests.FPDFPageObj_GetFillColor{PageObject: object})
		c := fill.FillColor
		filled = !ok || !isWhite(c.R, c.G, c.B)
	}
	switch height := at.Top - at.Bottom; {
	case height <= maxRuleHeight && at.Right-at.Left > height && (filled || mode.Stroke):
		p.Rules = append(p.Rules, at)
	case at.Right-at.Left <= maxRuleHeight && (filled || mode.Stroke):
		p.Borders = append(p.Borders, at)
	case filled || mode.Stroke && mode.FillMode == enums.FPDF_FILLMODE_NONE && height < p.Height/10: // a banner may be one thick stroke
		p.fills = append(p.fills, at)
	}
}

func isWhite(r, g, b uint) bool { return min(r, g, b) >= 250 }

func (p *pageReader) isInkless(text references.FPDF_PAGEOBJECT) bool {
	mode, _ := try(p.FPDFTextObj_GetTextRenderMode, requests.FPDFTextObj_GetTextRenderMode{PageObject: text})
	return mode.TextRenderMode == enums.FPDF_TEXTRENDERMODE_INVISIBLE
}

// shows reports whether a reader sees a word: it is on the paper, and is in ink that
// stands out. Text without ink over a picture is what OCR has read there.
func (p *pageReader) shows(w Word, in ink) bool {
	x, y := (w.Left+w.Right)/2, w.Y+w.Size/3
	over := func(things []Rect) bool {
		return p.partial || slices.ContainsFunc(things, func(r Rect) bool { return r.holds(x, y) })
	}
	switch {
	case w.Right < 0 || w.Left > p.paper.Right || w.Y+w.Size < 0 || w.Y-w.Size > p.paper.Top:
		return w.Left > p.paper.Right && w.Gap != Break && len(p.Words) > 0 && p.Words[len(p.Words)-1].Y == w.Y // a line that runs over the edge
	case in == noInk:
		return !p.inked || over(p.pictures)
	case in == whiteInk:
		return over(p.pictures) || over(p.fills)
	}
	return true
}
