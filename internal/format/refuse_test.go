package format

import (
	"archive/zip"
	"strings"
	"testing"

	"github.com/winnow/winnow/ingest"
)

// zipDeclaring returns an archive whose one part says that it unpacks to size.
func zipDeclaring(size uint64, flags uint16) string {
	var b strings.Builder
	z := zip.NewWriter(&b)
	w, _ := z.CreateRaw(&zip.FileHeader{Name: "word/document.xml", Flags: flags, CompressedSize64: 11, UncompressedSize64: size}) // to memory
	_, _ = w.Write([]byte("<document/>"))
	_ = z.Close()
	return b.String()
}

func TestRefusalsNameTheirCause(t *testing.T) {
	word, pdf := docx(wordBody, wordExtra), pdfFile("", "", textAt(72, 700, 10, "Hello."))
	locked := epub("<p>Scrambled</p>")
	locked["META-INF/encryption.xml"] = `<encryption><CipherReference URI="b/z%20z.xhtml"/></encryption>`
	key := "(" + strings.Repeat("k", 32) + ")"
	long := strings.Repeat("x", 1<<20)

	for name, tc := range map[string]struct{ data, want string }{
		"scan.pdf":     {pdfFile("", "", "0 0 500 500 re f"), "probably scanned"},
		"locked.pdf":   {pdfFile("", "/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O"+key+"/U"+key+">>", ""), "encrypted"},
		"cut.pdf":      {pdf[:len(pdf)-40], "cut off"},
		"cut-late.pdf": {pdf + "9 0 obj\n<<", "cut off"},
		"broken.pdf":   {"%PDF-1.4\n%%EOF", "damaged"},
		"page.pdf":     {"<html>Not found</html>", "no PDF header"},
		"lfs.pdf":      {lfsPointer + "v1\n", "git lfs pull"},
		"cut.docx":     {word[:len(word)/2], "cut off"},
		"locked.xlsx":  {oleSignature + oleEncrypted, "encrypted"},
		"old.docx":     {oleSignature, "before 2007"},
		"zip.docx":     {zipDeclaring(11, 1), "encrypted"},
		"other.xlsx":   {word, "not what its extension says"},
		"unended.docx": {docx("<p>", ""), "damaged"},
		"swells.docx":  {zipDeclaring(maxUnpacked+1, 0), "unpacks to more than 256 MB"},
		"lies.docx":    {zipDeclaring(3, 0), "damaged"},
		"run.docx":     {docx(para(strings.Repeat(long, 9)), ""), "run of text of more than 8 MB"},
		"deep.docx":    {docx(strings.Repeat("<sdt>", maxDepth), ""), "nests more than 512"},
		"deep.html":    {strings.Repeat("<div>", 2*maxDepth), "nests more than 512"},
		"span.docx":    {docx(`<tbl><tr><tc/><tc><tcPr><gridSpan val="2000000000"/></tcPr></tc></tr></tbl>`, ""), "million cells"},
		"span.html":    {`<table><tr><td rowspan="999999">` + long + `<td>b` + strings.Repeat("<tr><td>c", 100), "million cells"},
		"wide.xlsx":    {xlsx(strings.Repeat(`<row><c r="XFD1"><v>1</v></c></row>`, 400), "", ""), "million cells"},
		"shared.xlsx":  {xlsx(strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 100), "<si><t>"+long+"</t></si>", ""), "64 MB of text"},
		"locked.epub":  {locked.zip(), "DRM"},
		"cut.ipynb":    {sampleNotebook[:100], "cut off or damaged: line 2"},
		"other.ipynb":  {`{"worksheets": []}`, "not a Jupyter notebook"},
		"app.html":     {"<div id=root></div><script>draw()</script>", "only its scripts"},
		"kanji.csv":    {"\x96\xbc\x91\x4f,\x94\x4e\n", "--encoding"},
	} {
		if _, err := Extract(t.Context(), name, []byte(tc.data), ingest.ExtractOptions{}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", name, err, tc.want)
		}
	}
}
