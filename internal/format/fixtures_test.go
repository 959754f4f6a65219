package format

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/winnow/winnow/ingest"
)

type parts map[string]string

func (p parts) zip() string {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(p)) {
		w, _ := z.CreateHeader(&zip.FileHeader{Name: name}) // writing to memory cannot fail
		_, _ = w.Write([]byte(p[name]))
	}
	_ = z.Close()
	return b.String()
}

// rels links to each "type=target", by the id of its type and place: "slide0".
func rels(links ...string) string {
	var b strings.Builder
	for i, link := range links {
		kind, target, _ := strings.Cut(link, "=")
		fmt.Fprintf(&b, `<Relationship Id="%s%d" Type="office/%s" Target="%s"/>`, kind, i, kind, target)
	}
	return "<Relationships>" + b.String() + "</Relationships>"
}

const linking = ` xmlns:r="office/relationships"`

func docx(body, extra string) string {
	return parts{
		"word/document.xml":            "<document><body>" + body + "</body></document>",
		"word/_rels/document.xml.rels": rels("styles=all.xml", "numbering=all.xml", "footnotes=all.xml"),
		"word/all.xml":                 "<all>" + extra + "</all>",
	}.zip()
}

func para(text string) string { return "<p><r><t>" + text + "</t></r></p>" }

// pptx shows its second part first.
func pptx(first, second, notes string) string {
	return parts{
		"ppt/presentation.xml":            `<presentation` + linking + `><sldIdLst><sldId id="9" r:id="slide1"/><sldId id="8" r:id="slide0"/></sldIdLst></presentation>`,
		"ppt/_rels/presentation.xml.rels": rels("slide=slides/1.xml", "slide=/ppt/slides/2.xml"),
		"ppt/slides/2.xml":                "<sld" + linking + ">" + first + "</sld>",
		"ppt/slides/1.xml":                "<sld" + linking + ">" + second + "</sld>",
		"ppt/slides/_rels/1.xml.rels":     rels("notesSlide=../notes.xml", "chart=../notes.xml"),
		"ppt/notes.xml":                   "<notes>" + notes + "</notes>",
	}.zip()
}

func shape(kind, text string) string {
	return `<sp><ph type="` + kind + `"/>` + para(text) + `</sp>`
}

// xlsx has an empty sheet, and then one named "Stock".
func xlsx(sheet, shared, styles string) string {
	return parts{
		"xl/workbook.xml":            `<workbook` + linking + `><sheets><sheet name="Blank" r:id="worksheet0"/><sheet name="Stock" r:id="worksheet1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": rels("worksheet=0.xml", "worksheet=1.xml", "sharedStrings=s.xml", "styles=f.xml"),
		"xl/0.xml":                   "<worksheet/>",
		"xl/1.xml":                   "<worksheet>" + sheet + "</worksheet>",
		"xl/s.xml":                   "<sst>" + shared + "</sst>",
		"xl/f.xml":                   "<styleSheet>" + styles + "</styleSheet>",
	}.zip()
}

func sheetRow(number int, cells ...string) string {
	return fmt.Sprintf(`<row r="%d"><c t="str"><v>%s</v></c></row>`, number, strings.Join(cells, `</v></c><c t="str"><v>`))
}

func epub(chapter string) parts {
	return parts{
		"META-INF/container.xml": `<container><rootfile full-path="b/book.opf"/></container>`,
		"b/book.opf": `<package><metadata><title>Tides</title></metadata><manifest>
			<item id="n" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>
			<item id="z" href="a.xhtml" media-type="application/xhtml+xml"/><item id="a" href="z%20z.xhtml" media-type="application/xhtml+xml"/>
			</manifest><spine><itemref idref="n"/><itemref idref="a"/><itemref idref="z"/></spine></package>`,
		"b/nav.xhtml": "<p>Contents</p>",
		"b/z z.xhtml": chapter,
		"b/a.xhtml":   "<h1>Ebb</h1><p>Out.</p>",
	}
}

const symbolFontsPDF = "/S<</Type/Font/Subtype/Type1/BaseFont/Symbol>>"

// pdfFile has a page for each content stream, which more entries of the page may follow
// after a form feed. Object 1 is the catalog, and page n is object 2+2n.
func pdfFile(catalog, trailer string, pages ...string) string {
	var kids string
	objects := []string{"<</Type/Catalog/Pages 2 0 R" + catalog + ">>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	for _, content := range pages {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		content, entries, _ := strings.Cut(content, "\f")
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R%s>>>>/Contents %d 0 R%s>>", symbolFontsPDF, len(objects)+2, entries),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), kids)
	file := "%PDF-1.4\n"
	xref := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		xref += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", file, xref, len(objects)+1, trailer, len(file))
}

// textAt draws lines downwards from a point.
func textAt(x, y, size int, lines ...string) string {
	return fmt.Sprintf("BT /F %d Tf %d TL %d %d Td (%s) Tj ET\n", size, size*12/10, x, y, strings.Join(lines, ") Tj T* ("))
}

func extract(t *testing.T, name, data string) ingest.Document {
	t.Helper()
	doc, err := Extract(t.Context(), name, []byte(data), ingest.ExtractOptions{})
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return doc
}

// checkHas checks that a file's text, followed by its warnings, has each of some strings.
func checkHas(t *testing.T, name, data string, want ...string) {
	t.Helper()
	doc := extract(t, name, data)
	got := doc.Text + strings.Join(doc.Warnings, "\n")
	for _, s := range want {
		if !strings.Contains(got, s) {
			t.Errorf("%s lacks %q:\n%s", name, s, got)
		}
	}
}

// checkChunks compares a file's chunks, each below a line with its location and trail.
func checkChunks(t *testing.T, name, data, want string) {
	t.Helper()
	doc := extract(t, name, data)
	var got strings.Builder
	for _, c := range ingest.Split(doc, ingest.SplitOptions{}) {
		fmt.Fprintf(&got, "\n%v %v\n%s", c.Location, c.Trail, doc.Text[c.Start:c.End])
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}
