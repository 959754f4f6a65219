package format

import (
	"strings"
	"testing"

	"github.com/winnow/winnow/ingest"
)

func textRun(properties, text string) string { return "<r>" + properties + "<t>" + text + "</t></r>" }

const (
	officeHalf = `<oMath><f><num><r><t>1</t></r></num><den><r><t>2</t></r></den></f></oMath>`
	styledHTML = `<style>.up{vertical-align:super} p > .old{text-decoration:line-through} .off{display:none}</style>
		<p>10<span class=up>6</span> H<sub>2</sub>O, <span class=old>not</span> safe<b class=off>secret</b>, 5 <font face=Symbol>m</font>g`
	styledPDF = `BT /F 10 Tf 72 700 Td (10) Tj /F 7 Tf 4 Ts (6) Tj /F 10 Tf 0 Ts ( H) Tj /F 7 Tf -2 Ts (2) Tj /F 10 Tf 0 Ts (O, ) Tj ET
		BT 120 700 Td (not safe, 5 ) Tj /S 10 Tf (m) Tj /F 10 Tf (g) Tj 3 Tr (secret) Tj ET 120 703 m 134 703 l S`
)

// inOffice writes one sentence with the properties that a format has for each of its looks.
func inOffice(up, down, struck, hidden, symbol string) string {
	return textRun("", "10") + textRun(up, "6") + textRun("", " H") + textRun(down, "2") + textRun("", "O, ") + textRun(struck, "no") + textRun(struck, "t ") +
		textRun("", "safe") + hidden + textRun("", ", 5 ") + textRun(symbol, "m") + textRun("", "g")
}

var (
	styledWord = "<p>" + inOffice(`<rPr><vertAlign val="superscript"/></rPr>`, `<rPr><position val="-6"/></rPr>`, `<rPr><rStyle val="Old"/></rPr>`,
		textRun("<rPr><vanish/></rPr>", "secret"), `<rPr><rFonts ascii="Symbol"/><strike val="0"/></rPr>`) + "</p>"
	styledSlide = "<sp><p>" + inOffice(`<rPr baseline="30000"/>`, `<rPr baseline="-25000"/>`, `<rPr strike="dblStrike"/>`, "", `<rPr strike="noStrike"><latin typeface="Symbol"/></rPr>`) +
		`</p></sp><sp><cNvPr hidden="1"/>` + para("secret") + "</sp>"
	styledCell = inOffice(`<rPr><vertAlign val="superscript"/></rPr>`, `<rPr><vertAlign val="subscript"/></rPr>`, `<rPr><strike/></rPr>`, "", `<rPr><rFont val="Symbol"/></rPr>`)
)

func TestEveryFormatSpellsLooksAlike(t *testing.T) {
	css, body, _ := strings.Cut(strings.TrimPrefix(styledHTML, "<style>"), "</style>")
	book := epub(`<link rel="stylesheet" href="s.css"/>` + body)
	book["b/s.css"] = css
	for name, data := range map[string]string{
		"a.html": styledHTML,
		"a.epub": book.zip(),
		"a.eml":  "Content-Type: text/html\n\n" + styledHTML,
		"a.docx": docx(styledWord, `<style styleId="Old"><basedOn val="Gone"/></style><style styleId="Gone"><rPr><dstrike/></rPr></style>`),
		"a.pptx": pptx(styledSlide, "", ""),
		"a.xlsx": xlsx(`<row><c t="s"><v>0</v></c></row>`, "<si>"+styledCell+"</si>", ""),
		"a.pdf":  pdfFile("", "", styledPDF),
	} {
		got := strings.ReplaceAll(extract(t, name, data).Text, "µ", "μ") // PDFium has the micro sign
		if !strings.Contains(got, "10^6 H₂O, ~~not~~ safe, 5 μg") || strings.Contains(got, "secret") {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestWordStylesThatBothStrikeCancelOut(t *testing.T) {
	body := `<p><pPr><pStyle val="Old"/></pPr>` + textRun("", "gone ") + textRun(`<rPr><rStyle val="Old"/></rPr>`, "kept") + "</p>"
	checkHas(t, "a.docx", docx(body, `<style styleId="Old"><rPr><strike/></rPr></style>`), "~~gone~~ kept")
}

func TestOnePathMayStrikeWordsThatAreApart(t *testing.T) {
	checkHas(t, "a.pdf", pdfFile("", "", textAt(72, 700, 10, "not safe not")+"72 703 m 86 703 l 110 703 m 124 703 l S"), "~~not~~ safe ~~not~~")
}

func TestShiftedTextCannotBeMisread(t *testing.T) {
	for markup, want := range map[string]string{
		"10<sup>-3</sup> x<sup>n+1</sup> x<sup>2</sup>y":        "10^-3 x^(n+1) x^(2)y",
		"101<sub>2</sub> V<sub>max</sub> Na<sup>+</sup>":        "101_2 V_max Na^+",
		"21<sup>st</sup> Acme<sup>™</sup> 7<sup>[3]</sup>":      "21st Acme™ 7[3]",
		"1<sup>1</sup>/<sub>2</sub> or <sup>3</sup>⁄4":          "1 1/2 or 3/4",
		`1998<a role="doc-noteref">2</a>.`:                      "1998^2.",
		"<del>80</del><ins>70</ins> <s>a <b>b</b> </s>c":        "~~80~~70 ~~a b~~ c",
		`1998<a href="#n2">2</a> and [<a href="#n3">3</a>]`:     "1998^2 and [3]",
		`5<b>1</b>⁄<b>2</b> or <i>1<i class=sr-only>/</i>2</i>`: "5 1/2 or 1/2",
		`<p style="display:flex"><b>12</b><b>34</b>`:            "12 34",
		`<style>b{display:block}</style><b>12</b><b>34</b>`:     "12 34",
		"<del><p>one<p>two</del>":                               "~~one~~\n\n~~two~~",
	} {
		checkHas(t, "a.html", markup, want)
	}
}

func TestTextThatCannotBeSeenIsLeftOut(t *testing.T) {
	const white = `<rPr><color val="FFFFFF"/></rPr>`
	for name, data := range map[string]string{
		"a.html":     `<p>Paid by <b style="font-size:1px">secret</b> <b style="position:absolute;top:-9999px">secret</b> <b style="max-height:0;overflow:hidden">secret</b> card`,
		"a.docx":     docx("<p>"+textRun("", "Paid by ")+textRun(`<rPr><sz val="2"/></rPr>`, "secret")+textRun("", "card")+"</p>", ""),
		"a.pdf":      pdfFile("", "", coveredText),
		"white.html": `Paid by <b style="color:#FFF">secret</b> card`,
		"white.docx": docx("<p>"+textRun("", "Paid by ")+textRun(white, "secret")+textRun("", "card")+"</p>", ""),
		"side.pdf":   pdfFile("", "", "0 1 -1 0 612 0 cm "+coveredText+"\f/Rotate 90"),
	} {
		if got := oneLine(extract(t, name, data).Text); got != "Paid by card" {
			t.Errorf("%s: got %q", name, got)
		}
	}
	// The font's object stands in for a layer.
	layered := textAt(72, 700, 10, "Paid by card") + "/OC /L BDC " + textAt(72, 600, 10, "secret") + "EMC\f/Resources<</Font<</F 3 0 R>>/Properties<</L 3 0 R>>>>"
	if got := extract(t, "a.pdf", strings.Replace(pdfFile("/OCProperties<</OCGs[3 0 R]/D<</OFF[3 0 R]>>>>", "", layered), "<</Type/Font/", "<</Type/OCG /", 1)).Text; got != "Paid by card\n" {
		t.Errorf("of a layer that is off, got %q", got)
	}
	checkHas(t, "dark.html", `<div style="background:navy"><b style="color:#fff">Sale</b></div>`, "Sale")
	for _, body := range []string{"<p><pPr><shd/></pPr>%s</p>", "<tbl><tr><tc><p>%s</p></tc></tr></tbl>", "<p><r><anchor/></r></p><p>%s</p>"} {
		checkHas(t, "dark.docx", docx(strings.Replace(body, "%s", textRun(white, "Sale"), 1), ""), "Sale")
	}
	checkHas(t, "outlined.pdf", pdfFile("", "", "1 g 2 Tr "+textAt(72, 700, 30, "Sale")), "Sale")
}

// coveredText has words under black, on black, under white and too small, and one on yellow.
var coveredText = textAt(72, 500, 10, "Paid by", "secret", "secret") + "70 486 40 11 re f 1 g 70 474 40 11 re f 0 g 70 462 40 11 re f " +
	textAt(72, 464, 10, "secret") + "q 1 1 0 rg 70 450 40 11 re f Q " + textAt(72, 452, 10, "card") + textAt(72, 440, 1, "secret")

func TestEquations(t *testing.T) {
	r := func(text string) string { return textRun("", text) }
	for markup, want := range map[string]string{
		"<oMath><borderBox><borderBoxPr><strikeH/></borderBoxPr><e>" + r("x") + "</e></borderBox></oMath>": "~~x~~",
		r("Take 1") + officeHalf + r("tablets"): "Take 1 1/2 tablets",
		"<oMath><sSup><e><f><num>" + r("a+b") + "</num><den>" + r("2c") + "</den></f></e><sup>" + r("2") + "</sup></sSup></oMath>":                   "((a+b)/(2c))^2",
		`<oMath><nary><naryPr><chr val="∑"/></naryPr><sub>` + r("i=1") + "</sub><sup>" + r("n") + "</sup><e>" + r("𝑥") + "</e></nary></oMath>":       "∑_(i=1)^n x",
		"<oMath><rad><deg/><e>" + r("x") + "</e></rad><d><e>" + r("y") + "</e></d><rad><deg>" + r("3") + "</deg><e>" + r("8") + "</e></rad></oMath>": "√(x)(y)(8)^(1/3)",
		"<oMath><m><mr><e>" + r("1") + "</e><e>" + r("2") + "</e></mr><mr><e>" + r("3") + "</e><e>" + r("4") + "</e></mr></m></oMath>":               "[1, 2; 3, 4]",
	} {
		checkHas(t, "a.docx", docx("<p>"+markup+"</p>", ""), want)
		checkHas(t, "a.pptx", pptx("<sp><p><m>"+markup+"</m></p></sp>", "", ""), want)
	}
	for markup, want := range map[string]string{
		"Take <math><mfrac><mn>1</mn> <mn>2</mn></mfrac></math> tablet":                                                 "Take 1/2 tablet",
		"<m:math><m:msqrt><m:msubsup><m:mi>x</m:mi><m:mi>i</m:mi><m:mn>2</m:mn></m:msubsup></m:msqrt></m:math>":         "√(x_i^2)",
		`<span style="display:none"><math><semantics><mi>e</mi><annotation>tex</annotation></semantics></math></span>.`: "e.",
		"<math><mn>2</mn><mo>&#x2064;</mo><mfrac><mn>1</mn><mn>2</mn></mfrac><mo>&#x2062;</mo><mn>4</mn></math>":        "2 1/2×4",
		`<p><script type="math/tex">\pi r</script>`:                                                                     `$\pi r$`,
	} {
		checkHas(t, "a.html", markup, want)
	}
	checkHas(t, "a.pdf", pdfFile("", "", textAt(72, 700, 10, "Take")+textAt(98, 705, 7, "1")+textAt(98, 696, 7, "2")+"0.4 w 97 702.5 m 103 702.5 l S "+textAt(106, 700, 10, "tablet")),
		"Take 1/2 tablet")
	checkHas(t, "a.docx", docx(`<p><r><object><OLEObject ProgID="Equation.3"/></object></r></p>`, ""), "[equation]\n", "convert them")
}

func TestWordFieldsAndForms(t *testing.T) {
	field := func(data, instruction, result string) string {
		if result != "" {
			result = `<r><fldChar fldCharType="separate"/></r>` + textRun("", result)
		}
		return `<r><fldChar fldCharType="begin"><ffData>` + data + `</ffData></fldChar></r><r><instrText>` + instruction + `</instrText></r>` +
			result + `<r><fldChar fldCharType="end"/></r>` + textRun("", " ")
	}
	body := "<p>" + field(`<checkBox><default val="0"/><checked/></checkBox>`, "FORMCHECKBOX", "") + field(`<checkBox/>`, "FORMCHECKBOX", "") +
		field(`<ddList><result val="1"/><listEntry val="Red"/><listEntry val="Blue"/></ddList>`, "FORMDROPDOWN", "") + field("", "FORMTEXT", "Ann") +
		field("", `EQ \f(3,4)`, "") + field("", `SYMBOL 179 \f "Symbol"`, "") + `<r><sym font="Wingdings" char="F0FC"/></r>` +
		`<sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent>` + textRun("", "Click here") + `</sdtContent></sdt>` +
		`<del><r><footnoteReference id="5"/></r></del><r><rPr><vertAlign val="superscript"/></rPr><footnoteReference id="9"/></r></p>`
	notes := `<footnote id="5">` + para("Deleted.") + `</footnote><footnote id="9">` + para("Kept.") + `</footnote>`
	if got, want := extract(t, "a.docx", docx(body, notes)).Text, "☒ ☐ Blue Ann 3/4 ≥ ✓[^1]\n\n# Notes\n\n[^1]: Kept.\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHTMLFormsAndWhatAClickShows(t *testing.T) {
	checkHas(t, "a.html", `<p>Name <input value=Ann> <input type=password value=x><input type=checkbox checked>Yes <select><option>Red<option selected>Blue</select>`,
		"Name Ann ☒ Yes Blue\n")
	checkHas(t, "a.html", `<style>.answer{display:none} .open .answer{display:block} @media print{.web{display:none}}</style>
		<p class=answer>Weekly.<p class=web>Online.<p><i aria-hidden=true>✓</i> <span class=sr-only>Included</span><ol type=a start=2><li>Two<li value=5>Five</ol>`,
		"Weekly.", "Online.", "Included", "b. Two\ne. Five")
}

func TestNumberFormats(t *testing.T) {
	for _, c := range [][3]string{
		{`"$"#,##0.00`, "1234.5", "$1,234.50"},
		{`#,##0.00\ [$€-407]`, "-1.005", "-1.01 €"},
		{`_("$"* #,##0_);_("$"* \(#,##0\);_("$"* "-"??_);_(@_)`, "-70", "-$70"},
		{`_("$"* #,##0_);_("$"* \(#,##0\);_("$"* "-"??_);_(@_)`, "0", "$0"},
		{`#,##0.0;[Red]#,##0.0`, "-1234.56", "-1234.56"},
		{`0" Dr";0" Cr";"nil"`, "-4", "4 Cr"},
		{`0" Dr";0" Cr";"nil"`, "0", "nil"},
		{`0 "kg"`, "2.5", "3 kg (2.5)"},
		{`0.0,,"M"`, "1234567", "1.2M (1234567)"},
		{`General" km"`, "3.25", "3.25 km"},
		{`"INV-"0000`, "42", "INV-0042"},
		{`000\-00\-0000`, "12345678", "012-34-5678"},
		{`[<=9999999]###-####;(###) ###-####`, "5551234", "555-1234"},
		{`[<=9999999]###-####;(###) ###-####`, "2125551234", "(212) 555-1234"},
		{`# ?/?`, "0.5", "1/2"},
		{`# ??/16`, "1.25", "1 4/16"},
		{`0.00E+00`, "1230000", "1230000"},
		{`[h]:mm`, "1.5", "36:00:00"},
		{`[h]:mm`, "-0.0625", "-1:30:00"},
		{`[m] "min"`, "0.0625", "90 min"},
		{`mm:ss.00`, "0.00123", "0:01:46.27"},
		{`h:mm AM/PM`, "45351.75", "2024-02-29 18:00:00"},
		{`dd.mm.yyyy`, "45351", "2024-02-29"},
		{`aaa`, "45351", "2024-02-29"},
		{`[$-411]ggge"年"`, "45351", "2024-02-29"},
		{`;;;`, "99", ""},
		{`General`, "4111111111111111", "4111111111111111"},
	} {
		if got := parseFormat(c[0]).show(c[1], false); got != c[2] {
			t.Errorf("%s shows %s as %q, want %q", c[0], c[1], got, c[2])
		}
	}
	styles := `<fonts><font/><font><strike/></font><font><name val="Wingdings"/></font></fonts><cellXfs><xf numFmtId="44" fontId="1"/><xf fontId="2"/></cellXfs>`
	checkHas(t, "a.xlsx", xlsx(`<row><c s="0"><v>9</v></c><c s="1" t="str"><v>ü</v></c></row>`, "", styles), "| ~~$9.00~~ | ✓ |")
}

const datedChart = `<plotArea><lineChart><ser><tx><v>Fees</v></tx><cat><numCache><formatCode>d/m/yyyy</formatCode><pt idx="0"><v>45351</v></pt></numCache></cat>
	<val><numCache><formatCode>"£"0</formatCode><pt idx="0"><v>12</v></pt></numCache></val></ser>
	<ser><tx><v>Fines</v></tx><cat><lvl><pt idx="0"><v>H1</v></pt><pt idx="1"><v>H2</v></pt></lvl><lvl><pt idx="0"><v>2025</v></pt></lvl></cat>
	<val><pt idx="1"><v>3</v></pt></val></ser></lineChart></plotArea>`

func TestChartsKeepTheirDatesAndUnits(t *testing.T) {
	const want = "| 2024-02-29 | £12 |  |\n| 2025 H2 |  | 3 |"
	checkHas(t, "a.pptx", pptx("", `<graphicFrame><chart r:id="chart1"/></graphicFrame>`, datedChart), want)
	checkHas(t, "a.docx", docx(`<p`+linking+`><r><chart r:id="styles0"/></r></p>`, datedChart), want)
}

func TestTextBoxesOfASheet(t *testing.T) {
	checkHas(t, "a.xlsx", parts{
		"xl/workbook.xml":            `<workbook` + linking + `><sheets><sheet name="Fees" r:id="worksheet0"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": rels("worksheet=0.xml"),
		"xl/0.xml":                   `<worksheet><cols><col min="2" max="2" width="0"/></cols>` + sheetRow(1, "Port", "Fee") + "</worksheet>",
		"xl/_rels/0.xml.rels":        rels("drawing=d.xml"),
		"xl/d.xml":                   "<wsDr><sp>" + para("Before tax") + "</sp></wsDr>",
	}.zip(), "## Fees\n\nBefore tax\n\n| Port | Fee (hidden column) |")
}

func TestHiddenPartsAreLabelledOrLeftOut(t *testing.T) {
	workbook := parts{
		"xl/workbook.xml":            `<workbook` + linking + `><sheets><sheet name="Pay" state="veryHidden" r:id="worksheet0"/><sheet name="Stock" r:id="worksheet1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": rels("worksheet=0.xml", "worksheet=1.xml"),
		"xl/0.xml":                   "<worksheet>" + sheetRow(1, "secret") + "</worksheet>",
		"xl/1.xml": `<worksheet><cols><col min="2" max="2" hidden="1"/></cols>` + sheetRow(1, "Part", "secret", "Count") + sheetRow(2, "Nut", "1", "4") +
			strings.Replace(sheetRow(3, "secret", "2", "5"), "<row", `<row hidden="1"`, 1) + "</worksheet>",
	}.zip()
	deck := parts{
		"ppt/presentation.xml":            `<presentation` + linking + `><sldIdLst><sldId r:id="slide0"/><sldId r:id="slide1"/></sldIdLst></presentation>`,
		"ppt/_rels/presentation.xml.rels": rels("slide=0.xml", "slide=1.xml"),
		"ppt/0.xml":                       `<sld show="0">` + shape("title", "secret") + "</sld>",
		"ppt/1.xml":                       `<sld>` + shape("title", "Nut") + "</sld>",
	}.zip()
	checkHas(t, "a.xlsx", workbook, "## Pay (hidden sheet)", "secret (hidden column)", "secret (hidden row)", `sheet "Pay", row 3 of "Stock", columns of "Stock"`, "--skip-hidden-sheets")
	checkHas(t, "a.pptx", deck, "## secret (hidden slide)", "slide 1")
	for name, data := range map[string]string{"a.xlsx": workbook, "a.pptx": deck} {
		doc, err := Extract(t.Context(), name, []byte(data), ingest.ExtractOptions{SkipHiddenSheets: true})
		if err != nil || strings.Contains(doc.Text, "secret") || !strings.Contains(doc.Text, "Nut") || doc.Warnings != nil || doc.Marks[0].First != 2 {
			t.Errorf("%s: %v: %+v", name, err, doc)
		}
	}
}
