package format

import (
	"fmt"
	"strings"
	"testing"
)

func TestTextThatCanBeSeenIsRead(t *testing.T) {
	const (
		white = `<rPr><color val="FFFFFF"/></rPr>`
		scan  = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID ff> EI Q "
		// PDFium has no letters for this font, and paints nothing.
		japanese = "\f/Resources<</Font<</J<</Type/Font/Subtype/Type0/BaseFont/Mincho/Encoding/UniJIS-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0" +
			"/BaseFont/Mincho/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>>>]>>>>>>"
	)
	stamp := textAt(72, 40, 10, "Received on the third of May")
	for name, c := range map[string][2]string{
		"turned.pdf":   {pdfFile("", "", "0 0 612 792 re f 1 1 0 rg "+stamp+"0 -1 1 0 300 500 cm "+textAt(0, 0, 10, "Sale")), "Sale"},
		"font.pdf":     {pdfFile("", "", "0 0 612 792 re f 1 1 0 rg BT /J 12 Tf 72 700 Td <59517d04> Tj ET"+japanese), "契約"},
		"under.pdf":    {pdfFile("", "", textAt(72, 700, 10, "Sale")+"1 g 0 0 612 792 re f "+scan), "Sale"},
		"outlines.pdf": {pdfFile("", "", stamp+"74 700 5 7 re 82 700 5 7 re f 3 Tr "+textAt(72, 700, 10, "Sale")), "Sale"},
		"box.docx":     {docx("<p><r><inline><txbxContent><p>"+textRun(white, "Sale")+"</p></txbxContent></inline></r></p>", ""), "Sale"},
		"outline.docx": {docx("<p>"+textRun(`<rPr><color val="FFFFFF"/><textOutline/></rPr>`, "Sale")+"</p>", ""), "Sale"},
		"wide.html":    {`<style>.hidden{display:none} @media (min-width:9px){.md\:block{display:block}}</style><h1>Shop</h1><p class="hidden md:block">Sale`, "Sale"},
		"tick.html":    {`<table><tr><td>Tea<td> <i aria-hidden=true>✓</i> <td><i aria-hidden=true>star</i> 4</table>`, "| Tea | ✓ | 4 |"},
		"dialog.html":  {`<div aria-hidden=true><main>Sale</main></div><p>Cookies?`, "Sale"},
		"footer.eml":   {"Content-Type: text/html\n\n<div class=footer>Pay by May</div>", "Pay by May"},
		"button.eml":   {"Content-Type: text/html\n\n<a style='mso-hide:all'>Sale</a>", "Sale"},
		"rich.eml":     {"Content-Type: multipart/alternative; boundary=b\n\n--b\n\nSale\n--b\nContent-Type: text/enriched\n\nOther\n--b--\n", "Sale"},
		"box.epub":     {epub(`<div class="sidebar"><p>Sale</p></div><div class="sidebar"><a href="a">Home</a></div>`).zip(), "Sale\n\n# Ebb"},
	} {
		checkHas(t, name, c[0], c[1])
	}
	if doc := extract(t, "a.pdf", pdfFile("", "", scan+"3 Tr "+textAt(72, 700, 10, "Sale"))); doc.Warnings != nil {
		t.Errorf("of a scan that OCR has read: %q", doc.Warnings)
	}
	book := epub("<p>Sale</p>")
	book["b/book.opf"] = strings.Replace(book["b/book.opf"], `<item id="a"`, `<item id="a" href="a.png" media-type="image/png" fallback="f"/><item id="f"`, 1)
	checkHas(t, "a.epub", book.zip(), "Sale")
}

func TestWhiteCellsAreLeftOutOnlyOnWhite(t *testing.T) {
	const (
		styles = `<fonts><font/><font><color theme="0"/></font></fonts><fills><fill><patternFill/></fill><fill><patternFill patternType="solid"/></fill></fills>
			<cellXfs><xf/><xf fontId="1"/><xf fontId="1" fillId="1"/></cellXfs>`
		rows = `<row><c s="1"><v>7</v></c></row><row><c s="2" t="str"><v>Port</v></c><c t="str"><v>Fee</v></c><c s="1" t="str"><v>secret</v></c></row>`
	)
	checkHas(t, "a.xlsx", xlsx(rows, "", styles), "## Stock\n\n| Port | Fee |\n", "white on white")
	checkHas(t, "a.xlsx", xlsx(rows+"<conditionalFormatting/>", "", styles), "secret")
}

func TestSlideTextInTheColourOfItsBackground(t *testing.T) {
	slide := func(background, under string) string {
		return pptx(`<cSld><bg><bgPr><solidFill><srgbClr val="`+background+`"/></solidFill></bgPr></bg><spTree>`+under+"<sp><p>"+textRun("", "Paid by ")+
			textRun(`<rPr sz="100"/>`, "tiny ")+textRun(`<rPr><solidFill><srgbClr val="FFFFFF"/></solidFill></rPr>`, "white ")+textRun("", "card")+"</p></sp></spTree></cSld>", "", "")
	}
	checkHas(t, "a.pptx", slide("FFFFFF", ""), "Paid by card", "cannot be seen")
	checkHas(t, "a.pptx", slide("000040", ""), "Paid by white card")
	checkHas(t, "a.pptx", slide("FFFFFF", "<sp><spPr><gradFill/></spPr></sp>"), "Paid by white card")
}

func TestTextThatIsOnlyMovedIsNoPower(t *testing.T) {
	checkHas(t, "a.docx", docx(`<p><pPr><framePr dropCap="drop"/></pPr>`+textRun(`<rPr><position val="-11"/></rPr>`, "T")+"</p>"+para("he tide turns."), ""), "The tide turns.")
	checkHas(t, "a.docx", docx("<p>"+textRun(`<rPr><position val="6"/></rPr>`, "The tide turns twice a day.")+"</p>", ""), "turns twice a day.\n")
	const top = `<span style="vertical-align:top;font-size:14px">`
	checkHas(t, "a.html", "<p>Due<p>"+top+"Total</span> $19"+top+"99</span>", "\nTotal $19^99")
}

func TestAccentsThatAreDrawnApart(t *testing.T) {
	const content = `BT /F 10 Tf 72 700 Td [(G)-111(\310)445(odel caf)(e)445(\302)-111( it\302s)] TJ ET
		BT 72 688 Td (The) Tj 22 2.5 Td (\302) Tj -1.7 -2.5 Td (Ecole is) Tj ET`
	checkHas(t, "a.pdf", pdfFile("", "", content), "Gödel café it´s The École is\n")
}

func TestAChartsKeyIsNoForm(t *testing.T) {
	const frame = "72 700 9 9 re S "
	if got := extract(t, "a.pdf", pdfFile("", "", "72 700 9 9 re f "+frame+textAt(86, 701, 10, "North"))).Text; got != "North\n" {
		t.Errorf("got %q", got)
	}
	checkHas(t, "a.pdf", pdfFile("", "", "74 702 5 5 re f "+frame+textAt(86, 701, 10, "North")), "☒ North")
}

func TestARuledTableKeepsRowsThatComeAgain(t *testing.T) {
	page := func(hours string) (content string) {
		for i, cell := range []string{"Item", "Count", "Setup", "1", "Hours", hours} {
			x, y := 72+i%2*100, 500-i/2*20
			content += fmt.Sprintf("%d %d 100 20 re S ", x, y) + textAt(x+4, y+6, 10, cell)
		}
		return content
	}
	checkHas(t, "a.pdf", pdfFile("", "", page("3"), page("4")), "| Hours | 3 |\n| Setup | 1 |\n| Hours | 4 |")
}

func TestBuiltInFormatsOfOtherLanguages(t *testing.T) {
	for _, c := range []struct {
		id          int
		value, want string
	}{{55, "0.75", "18:00:00"}, {55, "45351", "2024-02-29"}, {71, "45351", "2024-02-29"}, {67, "0.5", "50%"}, {14, "0", "0"}} {
		if got := parseFormat(builtInFormat(c.id)).show(c.value, false); got != c.want {
			t.Errorf("format %d shows %s as %q, want %q", c.id, c.value, got, c.want)
		}
	}
}
