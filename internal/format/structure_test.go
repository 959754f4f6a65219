package format

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestEveryFormatJoinsAHeaderOfTwoRows(t *testing.T) {
	cell := func(properties, text string) string { return "<tc" + properties + para(text) + "</tc>" }
	plain := func(texts ...string) (row string) {
		for _, text := range texts {
			row += cell(">", text)
		}
		return row
	}
	body := "</tr><tr>" + plain("Oslo", "1", "2", "3", "4") + "</tr><tr>" + plain("Ely", "5", "6", "7", "8") + "</tr></tbl>"
	const wide = `><tcPr><gridSpan val="2"/></tcPr>`
	pdfRow := func(y int, texts ...string) (row string) {
		for i, text := range texts {
			row += textAt(72+60*i, y, 10, text)
		}
		return row
	}
	for name, data := range map[string]string{
		"a.html": "<table><tr><td rowspan=2>Port<td colspan=2>2024<td colspan=2>2025<tr><td>In<td>Out<td>In<td>Out<tr><td>Oslo<td>1<td>2<td>3<td>4</table>",
		"a.docx": docx("<tbl><tr>"+cell(`><tcPr><vMerge val="restart"/></tcPr>`, "Port")+cell(wide, "2024")+cell(wide, "2025")+
			"</tr><tr>"+cell("><tcPr><vMerge/></tcPr>", "")+plain("In", "Out", "In", "Out")+body, ""),
		"a.pptx": pptx("<graphicFrame><tbl><tr>"+cell(` rowSpan="2">`, "Port")+cell(` gridSpan="2">`, "2024")+cell(` hMerge="1">`, "")+cell(` gridSpan="2">`, "2025")+
			"</tr><tr>"+cell(` vMerge="1">`, "")+plain("In", "Out", "In", "Out")+body+"</graphicFrame>", "", ""),
		"a.xlsx": xlsx(sheetRow(1, "Calls")+sheetRow(2, "Port", "2024", "", "2025")+sheetRow(3, "", "In", "Out", "In", "Out")+sheetRow(4, "Oslo", "1", "2", "3", "4")+
			`<mergeCell ref="A1:E1"/><mergeCell ref="A2:A3"/><mergeCell ref="B2:C2"/><mergeCell ref="D2:E2"/>`, "", ""),
		"above.csv":  "Port,2024,,2025,\n,In,Out,In,Out\nOslo,1,2,3,4\n",
		"below.csv":  "Calls\n,2024,,2025,\nPort,In,Out,In,Out\nOslo,1,2,3,4\n",
		"pandas.csv": ",2024,2024,2025,2025\n,In,Out,In,Out\nPort,,,,\nOslo,1,2,3,4\n",
		"ruled.pdf": pdfFile("", "", "66 712 m 366 712 l S 126 696 m 366 696 l S 66 682 m 366 682 l S 66 668 m 366 668 l S "+
			"126 712 m 126 668 l S 186 696 m 186 668 l S 246 712 m 246 668 l S 306 696 m 306 668 l S "+
			pdfRow(700, "Port", "2024", "", "2025")+pdfRow(686, "", "In", "Out", "In", "Out")+pdfRow(672, "Oslo", "1", "2", "3", "4")),
		"askew.pdf": pdfFile("", "", textAt(72, 700, 10, "Port")+textAt(136, 700, 10, "2024")+textAt(256, 700, 10, "2025")+
			pdfRow(686, "", "In", "Out", "In", "Out")+pdfRow(672, "Oslo", "1", "2", "3", "4")+pdfRow(658, "Ely", "5", "6", "7", "8")),
		"a.pdf": pdfFile("", "", textAt(72, 700, 10, "Port")+textAt(158, 700, 10, "2024")+textAt(278, 700, 10, "2025")+
			pdfRow(686, "", "In", "Out", "In", "Out")+pdfRow(672, "Oslo", "1", "2", "3", "4")+pdfRow(658, "Ely", "5", "6", "7", "8")),
	} {
		checkHas(t, name, data, "| Port | 2024 In | 2024 Out | 2025 In | 2025 Out |\n|-|-|-|-|-|\n| Oslo | 1 | 2 | 3 | 4 |")
	}
}

func TestHeadersEndWhereDataStarts(t *testing.T) {
	for text, header := range map[string]string{
		"Time,Heat\ns,°C\n1,20\n2,21":                                       "| Time s | Heat °C |",
		"Who,Contact,\n,Phone,Mail\nAl,none,al@a.org":                       "| Who | Contact Phone | Contact Mail |",
		"Port,Calls,,Tons,\n,2024,2025,2024,2025\nOslo,1,2,3,4":             "| Port | Calls 2024 | Calls 2025 | Tons 2024 | Tons 2025 |",
		"Port,2024,,,\n,H1,,H2,\n,In,Out,In,Out\nOslo,1,2,3,4\nEly,1,2,3,4": "| Port | 2024 H1 In | 2024 H1 Out | 2024 H2 In | 2024 H2 Out |",
		"Who,Maths,Art\nAl,absent,ill\nBo,3,4\nCy,5,6":                      "| Who | Maths | Art |",
		"Pear,0.75\nPlum,1.20":                                              "|  |  |",
		"Fruit,2024\nPlum,1.20":                                             "| Fruit | 2024 |",
		"Call,,Cost\nPort,Day,Fee\nOslo,2024-02-29,1":                       "| Call Port | Call Day | Cost Fee |",
		"A,B\nn/a,n/a\n1,2\n3,4":                                            "| A | B |",
		"Who,Score,\n,3,4\nBo,5,6\nCy,7,8":                                  "| Who | Score |  |",
		"Report,,,May\nPort,In,Out,Net\nOslo,1,2,3":                         "| Port | In | Out | Net |",
		",2024,2025\nAssets,,\nCash,1,2\nDebts,,\nLoans,3,4":                "|  | 2024 | 2025 |",
	} {
		checkHas(t, "a.csv", text, header+"\n|-")
	}
}

// A placed text has its corner and width in tenths of an inch.
type placed struct {
	x, y, width int
	text        string
}

// checkOrder checks that texts are read in the order given, however they are shuffled.
func checkOrder(t *testing.T, name string, texts []placed, file func([]placed) string) {
	t.Helper()
	rng := rand.New(rand.NewPCG(7, 8))
	for range 6 {
		drawn := append([]placed(nil), texts...)
		rng.Shuffle(len(drawn), func(i, j int) { drawn[i], drawn[j] = drawn[j], drawn[i] })
		got := extract(t, name, file(drawn)).Text
		rest := got
		for _, p := range texts {
			var ok bool
			if _, rest, ok = strings.Cut(rest, p.text); !ok {
				t.Fatalf("%q is out of place:\n%s", p.text, got)
			}
		}
	}
}

func TestSlidesAreReadByWhereTheirShapesStand(t *testing.T) {
	slide := func(texts []placed) string {
		var shapes string
		for i, p := range texts {
			frame := fmt.Sprintf(`<xfrm><off x="%d" y="%d"/><ext cx="%d" cy="5"/>`, p.x, p.y, p.width)
			if i%2 == 0 {
				shapes += "<sp><spPr>" + frame + "</xfrm></spPr>" + para(p.text) + "</sp>"
			} else { // in a group with a space of its own
				shapes += "<grpSp><grpSpPr>" + frame + `<chExt cx="9" cy="9"/></xfrm></grpSpPr><sp><spPr><xfrm><ext cx="9" cy="9"/></xfrm></spPr>` + para(p.text) + "</sp></grpSp>"
			}
		}
		return pptx(shapes, "", "")
	}
	for _, texts := range [][]placed{
		{{5, 10, 90, "Rules"}, {5, 20, 40, "Do"}, {5, 30, 40, "Walk"}, {5, 36, 40, "Sit"}, {50, 20, 40, "Never"}, {50, 30, 40, "Run"}, {5, 60, 90, "Thanks"}},
		{{5, 20, 15, "Owner"}, {25, 21, 50, "Ann"}, {5, 30, 15, "Due"}, {25, 29, 50, "Friday"}},
		{{5, 20, 40, "Do"}, {50, 20, 40, "Keep to the marked paths"}, {5, 40, 40, "Never"}, {50, 40, 40, "Light a fire in the woods"}},
		{{5, 20, 40, "1. Mix"}, {50, 20, 40, "2. Rest"}, {5, 40, 40, "3. Bake"}, {50, 40, 40, "4. Eat"}},
	} {
		checkOrder(t, "a.pptx", texts, slide)
	}
}

func TestPDFColumnsAreReadInTurn(t *testing.T) {
	page := func(texts []placed) string {
		var content string
		for _, p := range texts {
			content += textAt(p.x, p.y, 10, p.text)
		}
		return pdfFile("", "", content)
	}
	texts := []placed{{x: 240, y: 730, text: "A short title"}}
	var across []placed
	for i := range 8 {
		texts = append(texts, placed{x: 72 + i/4*230, y: 700 - i%4*13, text: fmt.Sprintf("and so the tide came in for time %d", i)})
	}
	for i := range 4 {
		across = append(across, texts[1+i], texts[5+i])
	}
	checkOrder(t, "a.pdf", texts, page)
	checkOrder(t, "a.pdf", texts[1:], func([]placed) string { return page(across) })
	checkHas(t, "a.pdf", pdfFile("", "", textAt(200, 700, 10, "Fee", "12", "15")+textAt(72, 700, 10, "Port", "Oslo", "Ely")), "| Oslo | 12 |")
	checkHas(t, "a.pdf", pdfFile("", "", "0 1 -1 0 612 0 cm "+textAt(72, 500, 10, "On its", "side.")+"\f/Rotate 90"), "On its side.")
}

func TestHyphensThatBelongToAWord(t *testing.T) {
	english := vocabulary{"the": true, "re-sign": true}
	for broken, want := range map[string]string{
		"possibili- ties": "possibilities", "there- fore": "therefore", "under- mined": "undermined", "COMMU- NITY": "COMMUNITY",
		"short- term": "short-term", "well- known": "well-known", "follow- up": "follow-up", "state-of- the-art": "state-of-the-art",
		"re- sign": "re-sign", "x- ray": "x-ray", "COVID- 19": "COVID-19", "Anglo- Saxon": "Anglo-Saxon", "pre- and": "pre- and", "10– 12": "10–12",
	} {
		line, next, _ := strings.Cut(broken, " ")
		if got, _, _ := english.dehyphenate(line, next); got != want {
			t.Errorf("%q became %q", broken, got)
		}
	}
	if got, _, _ := (vocabulary{"der": true}).dehyphenate("Winter-", "wind"); got != "Winterwind" {
		t.Errorf("got %q", got)
	}
	checkHas(t, "a.pdf", pdfFile("", "", textAt(72, 700, 10, "The harbour took on a full-", "time pilot to guide the con-", "tainers in.")), "a full-time pilot", "containers")
}

const filledForm = "\f/Annots[" +
	"<</Subtype/Widget/FT/Tx/T(a)/V(Ann Lee)/Rect[130 695 300 712]>>" +
	"<</Subtype/Widget/FT/Btn/T(b)/V/Yes/AS/Yes/AP<</N<</Yes<<>>>>>>/Rect[56 676 68 688]>>" +
	"<</Subtype/Widget/FT/Ch/Ff 131072/T(c)/TU(Country)/V(NO)/Opt[[(NO)(Norway)]]/Rect[72 600 200 615]>>" +
	"<</Subtype/Widget/FT/Tx/Ff 8192/T(d)/V(secret)/Rect[72 560 200 575]>>" +
	"<</Subtype/Widget/FT/Tx/F 2/T(e)/V(secret)/Rect[72 540 200 555]>>" +
	"<</Subtype/FreeText/Contents(Typed on)/Rect[72 500 200 515]>>" +
	"<</Subtype/StrikeOut/Rect[72 458 86 469]>>]"

func TestPDFForms(t *testing.T) {
	file := pdfFile("/AcroForm<</Fields[]>>", "", textAt(72, 700, 10, "Name:")+textAt(72, 678, 10, "Resident")+textAt(72, 460, 10, "not valid")+filledForm)
	if got, want := oneLine(extract(t, "a.pdf", file).Text), "Name: Ann Lee ☒ Resident Country: Norway Typed on ~~not~~ valid"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

const printedForm = "72 398 9 9 re S 132 398 9 9 re S 132 398 m 141 407 l S BT /F 10 Tf 86 400 Td (Owns) Tj 60 0 Td (Rents) Tj ET "

func TestPDFFormsWithCaptionsOrPrintedBoxes(t *testing.T) {
	checkHas(t, "a.pdf", pdfFile("", "", printedForm), "☐ Owns ☒ Rents")
	checkHas(t, "bullets.pdf", pdfFile("", "", strings.Replace(printedForm, "l S", "l n", 1)), "Owns Rents")
	fields := "\f/Annots[<</Subtype/Widget/FT/Tx/T(Text1)/V(Ann)/Rect[72 676 200 696]>><</Subtype/Widget/FT/Tx/T(Text2)/V(Ely)/Rect[300 676 400 696]>>]"
	for _, y := range []int{700, 666} {
		checkHas(t, "a.pdf", pdfFile("/AcroForm<</Fields[]>>", "", textAt(72, y, 10, "Full name")+textAt(300, y, 10, "Town")+fields), "Full name: Ann Town: Ely")
	}
}

// framedRow draws three cells, each with a frame and the lines of a text.
func framedRow(top int, texts ...string) (row string) {
	for i, text := range texts {
		row += fmt.Sprintf("%d %d 100 30 re S ", 70+100*i, top-30) + textAt(75+100*i, top-12, 10, strings.Split(text, "\n")...)
	}
	return row
}

var ruledHeader = framedRow(700, "Port", "Depth at\nlow tide", "Note")
var ruledTable = ruledHeader + framedRow(670, "Oslo", "9", "Closed to navi-\ngation") + framedRow(640, "Ely", "", "Locks")

func TestPDFTablesWhoseCellsAreDrawn(t *testing.T) {
	more := ruledHeader + framedRow(670, "Rye", "2", "") + framedRow(640, "Hull", "7", "")
	checkChunks(t, "a.pdf", pdfFile("", "", textAt(72, 500, 10, "Below.")+ruledTable), `
{page 1 1 0 0} []
| Port | Depth at low tide | Note |
|-|-|-|
| Oslo | 9 | Closed to navigation |
| Ely |  | Locks |

Below.`)
	checkHas(t, "long.pdf", pdfFile("", "", ruledTable, more), "| Ely |  | Locks |\n| Rye | 2 |  |")
	checkHas(t, "tail.pdf", pdfFile("", "", ruledTable, framedRow(700, "Rye", "2", "")), "| Ely |  | Locks |\n| Rye | 2 |  |")
	checkHas(t, "one path.pdf", pdfFile("", "", "70 700 m 270 700 l 70 670 m 270 670 l 70 640 m 270 640 l 170 700 m 170 640 l S "+
		textAt(75, 688, 10, "Port")+textAt(175, 688, 10, "Note")+textAt(75, 658, 10, "Oslo")+textAt(175, 658, 10, "Shut in", "winter")), "| Oslo | Shut in winter |")
	// Only every other row is ruled.
	checkHas(t, "partly.pdf", pdfFile("", "", framedRow(700, "Port", "In", "Out")+framedRow(670, "Oslo\nEly", "1\n2", "3\n4")+framedRow(640, "All", "3", "7")), "| Ely | 2 | 4 |")
}

func TestPDFPagesThatAreScannedOrHideText(t *testing.T) {
	const scan = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q "
	recognised := strings.Repeat("Found by OCR. ", 8)
	doc := extract(t, "a.pdf", pdfFile("", "",
		"60 690 200 30 re f 1 g "+textAt(72, 700, 10, "On black.")+textAt(72, 600, 10, "secret")+"0 g "+textAt(72, -50, 10, "secret"),
		scan, scan+textAt(72, 400, 10, "Stamp"), "", scan+"3 Tr "+textAt(72, 700, 10, recognised)))
	if got := oneLine(doc.Text); got != oneLine("On black. Stamp "+recognised) {
		t.Errorf("got %q", got)
	}
	if w := doc.Warnings; len(w) != 2 || !strings.Contains(w[0], "pages 2-3 of 5") || !strings.Contains(w[0], "ocrmypdf") || !strings.HasSuffix(w[1], "page 1") {
		t.Errorf("got %q", w)
	}
}
