// Package format reads a file of any kind that Winnow knows. Documents become
// Markdown, with marks that say where each part stands in the file; everything else
// is left to [ingest.Extract]. The readers are here and not there so that a program
// that only wants chunks does not link PDFium.
package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/winnow/winnow/ingest"
)

const (
	// maxText bounds what one file may yield: some twenty thousand pages.
	maxText = 64 << 20
	// maxDepth is how deep markup may nest. Browsers stop at the same depth.
	maxDepth = 512
)

// errPlainText is a reader's way to say that a file is better read as plain text.
var errPlainText = errors.New("source text")

// A file is what a reader is given.
type file struct {
	name string
	data []byte
	ingest.ExtractOptions
	depth int // of the files that it is attached to
}

// text decodes the file.
func (f file) text() (string, error) {
	doc, err := ingest.Extract(f.name, f.data, f.ExtractOptions)
	return doc.Text, err
}

type reader struct {
	// name changes whenever the text or marks of some file would.
	name string
	read func(context.Context, file, *writer) error
}

func readerFor(name string) reader {
	switch strings.ToLower(path.Ext(name)) {
	case ".pdf":
		return reader{"pdf/2", readPDF}
	case ".docx", ".docm":
		return reader{"docx/2", zipped(readWord)}
	case ".pptx", ".pptm":
		return reader{"pptx/2", zipped(readSlides)}
	case ".xlsx", ".xlsm":
		return reader{"xlsx/2", zipped(readWorkbook)}
	case ".epub":
		return reader{"epub/2", zipped(readBook)}
	case ".html", ".htm", ".xhtml":
		return reader{"html/2", readHTML}
	case ".csv", ".tsv":
		return reader{"csv/2", readCSV}
	case ".ipynb":
		return reader{"ipynb/2", readNotebook}
	case ".eml":
		return reader{"eml/1", readMail}
	case ".mbox":
		return reader{"mbox/1", readMailbox}
	case ".json", ".jsonl", ".ndjson":
		return reader{name: jsonExtractor}
	}
	return reader{name: ingest.Extractor}
}

// ExtractorFor names the rules by which [Extract] reads a file of this name, so that
// a caller can tell without the file whether the text that it stored is current.
func ExtractorFor(name string) string { return readerFor(name).name }

// Extract reads the named file by its extension. If it is of a kind that holds no
// text, the error wraps [ingest.ErrBinary]. Errors leave it to the caller to name the file.
func Extract(ctx context.Context, name string, data []byte, opts ingest.ExtractOptions) (ingest.Document, error) {
	r := readerFor(name)
	if r.read != nil && len(data) > 0 {
		if bytes.HasPrefix(data, []byte(lfsPointer)) {
			return ingest.Document{}, errors.New("it is a Git LFS pointer: fetch the file with git lfs pull")
		}
		w := &writer{at: section}
		err := r.read(ctx, file{name: name, data: data, ExtractOptions: opts}, w)
		if !errors.Is(err, errPlainText) {
			return w.document(name, r.name, err)
		}
	}
	if len(data) > maxText {
		return ingest.Document{}, errTooMuchText
	}
	doc, err := ingest.Extract(name, data, opts)
	if r.name == jsonExtractor {
		doc = ingest.FromText(name, "", unescapeLetters(doc.Text))
	}
	doc.Extractor = r.name
	return doc, err
}

// embed writes a file that is within another, with its headings below a level, and
// at the other's location. If it cannot be read, that is a warning.
func (w *writer) embed(ctx context.Context, f file, level int) {
	const deepest = 8
	f.depth++
	inner := &writer{under: w.under + level, cells: w.cells}
	err := errPlainText
	switch read := readerFor(f.name).read; {
	case f.depth > deepest:
		err = fmt.Errorf("it is within more than %d other files", deepest)
	case read != nil && len(f.data) > 0:
		err = read(ctx, f, inner)
	}
	if errors.Is(err, errPlainText) {
		var text string
		text, err = f.text()
		inner.markdown(eachLine(text, escape))
	}
	if err := cmp.Or(err, inner.err); err != nil {
		w.warn("attachment %.100q was not read: %v", f.name, err)
		return
	}
	w.include(inner, fmt.Sprintf("attachment %.100q: ", f.name))
}

const lfsPointer = "version https://git-lfs.github.com/spec/"

var (
	errTooMuchText = fmt.Errorf("it holds more than %d MB of text", maxText>>20)
	errTooDeep     = fmt.Errorf("its markup nests more than %d deep", maxDepth)
)
