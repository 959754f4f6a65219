//go:build unix

package main

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// workbook has one sheet of a hundred rows, and a picture that makes it this large.
func workbook(t *testing.T, size int) string {
	var rows, file strings.Builder
	rows.WriteString(`<row><c t="str"><v>Part</v></c><c t="str"><v>Count</v></c></row>`)
	for i := 2; i <= 100; i++ {
		fmt.Fprintf(&rows, `<row><c t="str"><v>widget%d</v></c><c><v>7</v></c></row>`, i)
	}
	z := zip.NewWriter(&file)
	for name, text := range (files{
		"xl/workbook.xml":            `<workbook xmlns:r="/relationships"><sheets><sheet name="Stock" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Target="a.xml"/></Relationships>`,
		"xl/a.xml":                   "<worksheet>" + rows.String() + "</worksheet>",
		"xl/picture.png":             strings.Repeat("\x00", size),
	}) {
		w, err := z.CreateHeader(&zip.FileHeader{Name: name})
		check(t, err)
		_, err = w.Write([]byte(text))
		check(t, err)
	}
	check(t, z.Close())
	return file.String()
}

func TestDocumentsAreCitedByTheirOwnPlaces(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(files{
		"Stock.XLSX": workbook(t, 33<<20), // more than one message may hold
		"cut.docx":   "PK\x03\x04",
		"kanji.csv":  "\x96\xbc\x91\x4f,id\n\x93\x8c\x8b\x9e,tokyo\n",
		"menu.html":  "<nav>shop</nav><h1>Café</h1><p>Leek soup.</p>",
	})
	contains(t, u.exits(3, "ingest", ".").stderr, "cut.docx: it is cut off", "kanji.csv: line 1", "--encoding")

	hit := ask(u, &winnowv1.SearchResponse{}, "search", "widget100", "--limit", "1").GetHits()[0]
	at := hit.GetPlace().GetLocation()
	if want := fmt.Sprintf("sheet 1, rows %d-100", at.GetFirstRow()); at.GetLabel() != want || at.GetFirstRow() < 50 {
		t.Errorf("found at %v", at)
	}
	contains(t, hit.GetText(), "| Part | Count |", fmt.Sprintf("|-|-|\n| widget%d |", at.GetFirstRow()))
	contains(t, u.ok("search", "widget100").stdout, "Stock.XLSX, "+at.GetLabel()+"  Stock")
	prompt := u.ok("assemble", "widget", "--budget", "4000")
	contains(t, prompt.stdout, "] Stock.XLSX, sheet 1, rows 1-100 (Stock)")
	contains(t, prompt.stderr, "] Stock.XLSX, sheet 1, rows 1-100") // the receipt

	u.remove("cut.docx")
	u.remove("Stock.XLSX")
	u.ok("ingest", ".", "--encoding", "shift_jis")
	contains(t, u.ok("search", "tokyo").stdout, "kanji.csv, rows 1-2", "| 東京 | tokyo |")
	contains(t, u.ok("search", "soup").stdout, "menu.html  Café")
	u.finds("", "shop")
}
