package pdfium

import (
	"math"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

const (
	maxAnnotations = 2000 // on a page
	maxOptions     = 1000
	// passwordFlag is among a text field's: ISO 32000-1, table 228.
	passwordFlag = 1 << 13
)

// A Field is a filled field of a form, a box to tick, or text that was typed onto the page.
type Field struct {
	Rect
	// Label is what the form calls it for people, and Name what for programs.
	Label, Name  string
	Value        string // for a box, the choice that it stands for
	Box, Checked bool
}

func (p *pageReader) readAnnotations() {
	count := query(p, p.FPDFPage_GetAnnotCount, requests.FPDFPage_GetAnnotCount{Page: p.page}).Count
	joined := false
	for i := range min(count, maxAnnotations) {
		got, ok := try(p.FPDFPage_GetAnnot, requests.FPDFPage_GetAnnot{Page: p.page, Index: i})
		if !ok {
			continue
		}
		a := got.Annotation
		kind, _ := try(p.FPDFAnnot_GetSubtype, requests.FPDFAnnot_GetSubtype{Annotation: a})
		flags, _ := try(p.FPDFAnnot_GetFlags, requests.FPDFAnnot_GetFlags{Annotation: a})
		switch {
		case flags.Flags&(enums.FPDF_ANNOT_FLAG_HIDDEN|enums.FPDF_ANNOT_FLAG_NOVIEW) != 0:
		case kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT:
			p.readStrikeOut(a)
		case kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_FREETEXT:
			text, _ := try(p.FPDFAnnot_GetStringValue, requests.FPDFAnnot_GetStringValue{Annotation: a, Key: "Contents"})
			p.addField(Field{Rect: p.rectOf(a), Value: text.Value})
		case kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_WIDGET:
			if !joined { // which also finds the fields that the form fails to list
				query(p, p.FORM_OnAfterLoadPage, requests.FORM_OnAfterLoadPage{Page: p.page, FormHandle: p.openForm()})
				joined = true
			}
			p.readWidget(a)
		}
		try(p.FPDFPage_CloseAnnot, requests.FPDFPage_CloseAnnot{Annotation: a})
	}
	if joined {
		query(p, p.FORM_OnBeforeClosePage, requests.FORM_OnBeforeClosePage{Page: p.page, FormHandle: p.form})
	}
}

// openForm starts PDFium's form filler once. It wants a window and a clock, and gets neither.
func (p *pageReader) openForm() references.FPDF_FORMHANDLE {
	if p.form == "" {
		p.form = query(p, p.FPDFDOC_InitFormFillEnvironment, requests.FPDFDOC_InitFormFillEnvironment{Document: p.doc, FormFillInfo: structs.FPDF_FORMFILLINFO{
			FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
			FFI_SetCursor:          func(enums.FXCT) {},
			FFI_SetTimer:           func(int, func(int)) int { return 0 },
			FFI_KillTimer:          func(int) {},
			FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
			FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
			FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return enums.FPDF_PAGE_ROTATION_NONE },
			FFI_ExecuteNamedAction: func(string) {},
		}}).FormHandle
	}
	return p.form
}

func (p *pageReader) rectOf(a references.FPDF_ANNOTATION) Rect {
	at, _ := try(p.FPDFAnnot_GetRect, requests.FPDFAnnot_GetRect{Annotation: a})
	return p.upright.rect(at.Rect)
}

// readStrikeOut adds a rule for each line that a reviewer has struck.
func (p *pageReader) readStrikeOut(a references.FPDF_ANNOTATION) {
	strike := func(r Rect) {
		y := r.Bottom + 0.48*(r.Top-r.Bottom)
		p.Rules = append(p.Rules, Rect{r.Left, y, r.Right, y})
	}
	lines, _ := try(p.FPDFAnnot_CountAttachmentPoints, requests.FPDFAnnot_CountAttachmentPoints{Annotation: a})
	if lines.Count == 0 {
		strike(p.rectOf(a))
	}
	for i := uint64(0); i < lines.Count && len(p.Rules) < 2*maxPageObjects; i++ {
		points, _ := try(p.FPDFAnnot_GetAttachmentPoints, requests.FPDFAnnot_GetAttachmentPoints{Annotation: a, Index: i})
		q := points.QuadPoints // whose order differs between programs
		strike(p.upright.rect(structs.FPDF_FS_RECTF{
			Left: min(q.X1, q.X2, q.X3, q.X4), Right: max(q.X1, q.X2, q.X3, q.X4),
			Bottom: min(q.Y1, q.Y2, q.Y3, q.Y4), Top: max(q.Y1, q.Y2, q.Y3, q.Y4),
		}))
	}
}

func (p *pageReader) readWidget(a references.FPDF_ANNOTATION) {
	kind, _ := try(p.FPDFAnnot_GetFormFieldType, requests.FPDFAnnot_GetFormFieldType{FormHandle: p.form, Annotation: a})
	name, _ := try(p.FPDFAnnot_GetFormFieldName, requests.FPDFAnnot_GetFormFieldName{FormHandle: p.form, Annotation: a})
	label, _ := try(p.FPDFAnnot_GetFormFieldAlternateName, requests.FPDFAnnot_GetFormFieldAlternateName{FormHandle: p.form, Annotation: a})
	value, _ := try(p.FPDFAnnot_GetFormFieldValue, requests.FPDFAnnot_GetFormFieldValue{FormHandle: p.form, Annotation: a})
	f := Field{Rect: p.rectOf(a), Label: label.FormFieldAlternateName, Name: name.FormFieldName, Value: value.FormFieldValue}
	switch kind.FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX, enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		checked, _ := try(p.FPDFAnnot_IsChecked, requests.FPDFAnnot_IsChecked{FormHandle: p.form, Annotation: a})
		f.Box, f.Checked, f.Value = true, checked.IsChecked, ""
		if kind.FormFieldType == enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON {
			choice, _ := try(p.FPDFAnnot_GetFormFieldExportValue, requests.FPDFAnnot_GetFormFieldExportValue{FormHandle: p.form, Annotation: a})
			f.Value = choice.Value
		}
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		if chosen := p.chosen(a); chosen != nil {
			f.Value = strings.Join(chosen, ", ")
		}
	case enums.FPDF_FORMFIELD_TYPE_TEXTFIELD:
		if flags, _ := try(p.FPDFAnnot_GetFormFieldFlags, requests.FPDFAnnot_GetFormFieldFlags{FormHandle: p.form, Annotation: a}); flags.Flags&passwordFlag != 0 {
			return
		}
	default:
		return
	}
	p.addField(f)
}

// chosen returns the choices of a list as they are shown, where its value may be a code.
func (p *pageReader) chosen(a references.FPDF_ANNOTATION) (labels []string) {
	options, _ := try(p.FPDFAnnot_GetOptionCount, requests.FPDFAnnot_GetOptionCount{FormHandle: p.form, Annotation: a})
	for i := range min(options.OptionCount, maxOptions) {
		if is, _ := try(p.FPDFAnnot_IsOptionSelected, requests.FPDFAnnot_IsOptionSelected{FormHandle: p.form, Annotation: a, Index: i}); is.IsOptionSelected {
			option, _ := try(p.FPDFAnnot_GetOptionLabel, requests.FPDFAnnot_GetOptionLabel{FormHandle: p.form, Annotation: a, Index: i})
			labels = append(labels, option.OptionLabel)
		}
	}
	return labels
}

// readDrawnBoxes finds the boxes of a form that was printed: small empty squares beside
// words. Unless one is ticked, they may be bullets.
func (p *pageReader) readDrawnBoxes() {
	var boxes []Field
	for _, r := range p.Frames {
		within := func(w Word) bool { return r.holds((w.Left+w.Right)/2, w.Y+w.Size/3) }
		beside := func(w Word) bool {
			return r.holds(r.Left, w.Y+w.Size/3) && max(w.Left-r.Right, r.Left-w.Right) < 2*w.Size && !strings.ContainsFunc(w.Text, runsLeftwards)
		}
		if width := r.Right - r.Left; width > maxBoxSide || math.Abs(r.Top-r.Bottom-width) > 1 || slices.ContainsFunc(p.Words, within) || !slices.ContainsFunc(p.Words, beside) {
			continue
		}
		marks := func(t Rect) bool { return r.holds((t.Left+t.Right)/2, (t.Top+t.Bottom)/2) }
		// A square that fills its frame is a colour in a chart's key.
		ticked := slices.ContainsFunc(p.ticks, marks) || slices.ContainsFunc(p.squares, func(t Rect) bool { return marks(t) && t.Left-r.Left > 1.5 })
		boxes = append(boxes, Field{Rect: r, Box: true, Checked: ticked})
	}
	if slices.ContainsFunc(boxes, func(f Field) bool { return f.Checked }) && !slices.ContainsFunc(p.Fields, func(f Field) bool { return f.Box }) {
		p.Fields = append(p.Fields, boxes...)
	}
}

func (p *pageReader) addField(f Field) {
	// Many fields may show one long value.
	if p.total += len(f.Label) + len(f.Name) + len(f.Value); p.total <= maxChars && (f.Box || strings.TrimSpace(f.Value) != "") {
		p.Fields = append(p.Fields, f)
	}
}
