package format

import "testing"

const (
	wordBody = `<p><pPr><pStyle val="berschrift1"/></pPr><r><t>Terms</t></r></p>
		<p><pPr><pStyle val="TOC1"/></pPr><r><t>Contents line</t></r></p>
		<p><r><t>Pay in </t></r><del><r><delText>ten</delText></r></del><ins><r><t>30</t></r></ins><r><tab/><t>days.</t><footnoteReference id="2"/></r></p>
		<p><r><AlternateContent><Choice><txbxContent><p><r><t>Boxed.</t></r></p></txbxContent></Choice>
			<Fallback><txbxContent><p><r><t>Boxed.</t></r></p></txbxContent></Fallback></AlternateContent></r></p>
		<p><pPr><numPr><numId val="7"/></numPr></pPr><r><t>Goods</t></r></p>
		<p><pPr><numPr><ilvl val="1"/><numId val="7"/></numPr></pPr><r><t>Whole</t></r></p>
		<p><pPr><numPr><ilvl val="1"/><numId val="7"/></numPr></pPr><r><t>Dry</t></r></p>
		<p><r><t># of crates</t></r></p>
		<tbl><tr><tc><p><r><t>Port</t></r></p></tc><tc><p><r><t>Fee</t></r></p></tc></tr>
			<tr><tc><tcPr><vMerge val="restart"/></tcPr><p><r><t>Oslo</t></r></p></tc><tc><p><r><t>1|2</t></r></p></tc></tr>
			<tr><tc><tcPr><vMerge/></tcPr><p/></tc><tc><p><r><t>3</t></r></p></tc></tr></tbl>`
	wordExtra = `<style styleId="berschrift1"><name val="heading 1"/><basedOn val="berschrift1"/></style>
		<abstractNum abstractNumId="0"><lvl ilvl="0"><start val="4"/><numFmt val="upperRoman"/><lvlText val="%1."/></lvl>
			<lvl ilvl="1"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl></abstractNum>
		<num numId="7"><abstractNumId val="0"/></num>
		<footnote id="0"><p/></footnote><footnote id="2"><p><r><t>Working days.</t></r></p></footnote>`

	slideTable = `<graphicFrame><tbl><tr><tc><p><r><t>Team</t></r></p></tc><tc><p><r><t>Lead</t></r></p></tc></tr>
		<tr><tc rowSpan="2"><p><r><t>Web</t></r></p></tc><tc><p><r><t>Ana</t></r></p></tc></tr>
		<tr><tc vMerge="1"/><tc><p><r><t>Bo</t></r></p></tc></tr></tbl></graphicFrame><graphicFrame><chart r:id="chart1"/></graphicFrame>`
	slideChart = `<plotArea><barChart><ser><tx><v>Sales</v></tx><cat><pt idx="0"><v>May</v></pt></cat><val><pt idx="0"><v>12</v></pt></val></ser></barChart></plotArea>`

	sheetRows = `<row r="3"><c r="B3" t="s"><v>0</v></c><c t="inlineStr"><is><t>Value</t></is></c></row>
		<row><c r="B4" t="str"><v>day</v></c><c s="1"><v>45351</v></c></row>
		<row r="6"><c r="C6" s="2"><v>45351.75</v></c></row>
		<row><c r="B7" t="str"><v>share</v></c><c s="3"><v>0.075</v></c></row>
		<row><c r="B8" t="str"><v>postcode</v></c><c s="4"><v>2134</v></c></row>
		<row><c r="B9" t="b"><v>1</v></c><c s="5"><f>0.1+0.2</f><v>0.30000000000000004</v></c></row>
		<row r="1048576"><c r="XFD1048576" s="1"/></row><mergeCell ref="B4:B6"/><mergeCell ref="A20:XFD1048576"/>`
	sheetStrings = `<si><r><t>It</t></r><r><t>em</t></r><rPh><t>reading</t></rPh></si>`
	sheetStyles  = `<numFmts><numFmt numFmtId="164" formatCode="[$-409]d/m/yy\ h:mm"/><numFmt numFmtId="165" formatCode="00000"/>
		<numFmt numFmtId="166" formatCode="[Red]0.0 &quot;days&quot;"/></numFmts>
		<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="10"/><xf numFmtId="165"/><xf numFmtId="166"/></cellXfs>`
)

func TestWord(t *testing.T) {
	checkChunks(t, "a.DOCX", docx(wordBody, wordExtra), `
{section 0 0 0 0} [Terms]
# Terms

Pay in 30 days.[^1]

Boxed.

IV. Goods
  IV(a) Whole
  IV(b) Dry

\# of crates

| Port | Fee |
|-|-|
| Oslo | 1\|2 |
| Oslo | 3 |
{section 0 0 0 0} [Notes]
# Notes

[^1]: Working days.`)
}

func TestSlides(t *testing.T) {
	first := shape("body", "Ship it") + shape("title", "Plan") + shape("sldNum", "1")
	checkChunks(t, "a.pptx", pptx(first, slideTable, shape("body", "Speak up.")+shape("sldNum", "2")+slideChart), `
{slide 1 1 0 0} [Plan]
## Plan

- Ship it
{slide 2 2 0 0} [Slide 2]
## Slide 2

| Team | Lead |
|-|-|
| Web | Ana |
| Web | Bo |

|  | Sales |
|-|-|
| May | 12 |

Notes: Speak up.`)
}

func TestWorkbook(t *testing.T) {
	checkChunks(t, "a.xlsx", xlsx(sheetRows, sheetStrings, sheetStyles), `
{sheet 2 2 3 9} [Stock]
## Stock

| Item | Value |
|-|-|
| day | 2024-02-29 |
| day | 2024-02-29 18:00:00 |
| share | 7.5% |
| postcode | 02134 |
| TRUE | 0.3 days |`)
}

func TestAnEmptyRowEndsATableOnlyIfAnotherStarts(t *testing.T) {
	sheet := sheetRow(1, "Stocktaking") + sheetRow(2, "Part", "Count") + sheetRow(3, "Nut", "4") + sheetRow(5, "Bolt", "7") +
		sheetRow(7, "Town", "Miles") + sheetRow(8, "Ely", "12")
	checkChunks(t, "a.xlsx", xlsx(sheet, "", ""), `
{sheet 2 2 1 8} [Stock]
## Stock

Stocktaking

| Part | Count |
|-|-|
| Nut | 4 |
| Bolt | 7 |

| Town | Miles |
|-|-|
| Ely | 12 |`)
}
