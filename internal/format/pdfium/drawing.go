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
	maxPagePoints  = 1000
	maxFormDepth   = 8

	// maxRuleHeight allows for PDFium's bounds of a stroke, which are twice as thick as it.
	maxRuleHeight   = 4
	maxBoxSide      = 18 // of a box to tick
	rectanglePoints = 5  // it ends where it starts
)

// A drawing is what lies around and behind a page's text.
type drawing struct {
	pictures []Rect
	fills    []Rect // that are not white
	blacks   []Rect
	covers   []Rect // fills over text, and text in layers, which may be off
	ticks    []Rect // small shapes
	squares  []Rect // those that are filled rectangles
	// Text is measured only once something may lie over it.
	texts      []Rect
	unmeasured []func() Rect
	pixels     []byte
	painted    bool
	// Whether any text is drawn with no ink, and any with.
	inkless, inked bool
	points         int // of paths, that were looked at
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
		if !inkless {
			p.unmeasured = append(p.unmeasured, bounds)
		}
		if p.isInLayer(object) {
			p.covers = append(p.covers, bounds())
		}
	case enums.FPDF_PAGEOBJ_IMAGE:
		at := bounds()
		p.pictures = append(p.pictures, at)
		if at.area() > p.paper.area()/2 { // a scan, under which some programs hide what OCR has read
			p.covers = nil
		}
	case enums.FPDF_PAGEOBJ_SHADING:
		p.fills = append(p.fills, bounds())
	case enums.FPDF_PAGEOBJ_PATH:
		p.readPath(object, bounds(), toPage)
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

func (p *pageReader) readPath(object references.FPDF_PAGEOBJECT, at Rect, toPage matrix) {
	p.Shapes++
	mode, _ := try(p.FPDFPath_GetDrawMode, requests.FPDFPath_GetDrawMode{PageObject: object})
	height, width := at.Top-at.Bottom, at.Right-at.Left
	filled := mode.FillMode != enums.FPDF_FILLMODE_NONE
	if filled {
		fill, ok := try(p.FPDFPageObj_GetFillColor, requests.FPDFPageObj_GetFillColor{PageObject: object})
		c := fill.FillColor
		filled = !ok || !isWhite(c.R, c.G, c.B)
		if min(height, width) > maxRuleHeight {
			p.noteCover(at, ok && max(c.R, c.G, c.B) < 32)
		}
	}
	if !filled && !mode.Stroke {
		return
	}
	thin, small := min(height, width) <= maxRuleHeight, max(height, width) < maxBoxSide
	if !thin && (filled || mode.FillMode == enums.FPDF_FILLMODE_NONE && height < p.Height/10) { // a banner may be one thick stroke
		p.fills = append(p.fills, at)
	}
	points, _ := try(p.FPDFPath_CountSegments, requests.FPDFPath_CountSegments{PageObject: object})
	switch {
	case !thin && points.Count == rectanglePoints && mode.Stroke && (!filled || !small):
		p.Frames = append(p.Frames, at)
	case !thin && small:
		if mode.Stroke || points.Count != rectanglePoints {
			p.ticks = append(p.ticks, at)
		} else {
			p.squares = append(p.squares, at)
		}
	case thin && (small || points.Count < 4 || points.Count == rectanglePoints):
		p.addLine(at)
	case thin || !filled:
		pieces := p.pieces(object, points.Count, toPage)
		if thin && len(pieces) < 2 {
			pieces = []Rect{at}
		}
		for _, piece := range pieces {
			p.addLine(piece)
		}
	}
}

func (p *pageReader) addLine(at Rect) {
	switch height, width := at.Top-at.Bottom, at.Right-at.Left; {
	case height <= maxRuleHeight && width > height:
		p.Rules = append(p.Rules, at)
	case width <= maxRuleHeight:
		p.Borders = append(p.Borders, at)
	}
}

// pieces returns the bounds of a path's parts. One path may strike several words, or
// draw all the lines of a table.
func (p *pageReader) pieces(path references.FPDF_PAGEOBJECT, points int, toPage matrix) (pieces []Rect) {
	if points < 4 || p.points+points > maxPagePoints {
		return nil
	}
	p.points += points
	p.objects += points
	own, _ := try(p.FPDFPageObj_GetMatrix, requests.FPDFPageObj_GetMatrix{PageObject: path})
	toPage = matrixOf(own.Matrix).then(toPage)
	for i := range points {
		segment, _ := try(p.FPDFPath_GetPathSegment, requests.FPDFPath_GetPathSegment{PageObject: path, Index: i})
		kind, _ := try(p.FPDFPathSegment_GetType, requests.FPDFPathSegment_GetType{PathSegment: segment.PathSegment})
		at, _ := try(p.FPDFPathSegment_GetPoint, requests.FPDFPathSegment_GetPoint{PathSegment: segment.PathSegment})
		x, y := toPage.point(float64(at.X), float64(at.Y))
		if i == 0 || kind.Type == enums.FPDF_SEGMENT_MOVETO {
			pieces = append(pieces, Rect{x, y, x, y})
		}
		r := &pieces[len(pieces)-1]
		*r = Rect{min(r.Left, x), min(r.Bottom, y), max(r.Right, x), max(r.Top, y)}
	}
	return pieces
}

// isInLayer reports whether an object is optional content: ISO 32000-1, 8.11.3.2.
func (p *pageReader) isInLayer(object references.FPDF_PAGEOBJECT) bool {
	const deepest = 4
	marks, _ := try(p.FPDFPageObj_CountMarks, requests.FPDFPageObj_CountMarks{PageObject: object})
	for i := range min(marks.Count, deepest) {
		mark, _ := try(p.FPDFPageObj_GetMark, requests.FPDFPageObj_GetMark{PageObject: object, Index: uint64(i)})
		if name, _ := try(p.FPDFPageObjMark_GetName, requests.FPDFPageObjMark_GetName{PageObjectMark: mark.Mark}); name.Name == "OC" {
			return true
		}
	}
	return false
}

// noteCover keeps a filled shape that may hide text: it is black, or is drawn over some.
func (p *pageReader) noteCover(at Rect, black bool) {
	if black {
		p.blacks = append(p.blacks, at)
	}
	if slices.ContainsFunc(p.inkedTexts(), func(t Rect) bool {
		return t.Left < at.Right-maxRuleHeight && at.Left+maxRuleHeight < t.Right && at.holds(at.Left, (t.Top+t.Bottom)/2)
	}) {
		p.covers = append(p.covers, at)
	}
}

// inkedTexts returns the bounds of the text with ink so far.
func (p *pageReader) inkedTexts() []Rect {
	for _, bounds := range p.unmeasured {
		p.texts = append(p.texts, bounds())
	}
	p.unmeasured = nil
	return p.texts
}

func isWhite(r, g, b uint) bool { return min(r, g, b) >= 250 }

func (p *pageReader) isInkless(text references.FPDF_PAGEOBJECT) bool {
	mode, _ := try(p.FPDFTextObj_GetTextRenderMode, requests.FPDFTextObj_GetTextRenderMode{PageObject: text})
	return mode.TextRenderMode == enums.FPDF_TEXTRENDERMODE_INVISIBLE
}
