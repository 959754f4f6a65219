package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// ErrBinary reports a file that does not hold text.
var ErrBinary = errors.New("not a text file")

// Extractor names the rules of [Extract] and [FromText], and their version. Text
// stored under another name is out of date.
const Extractor = "text/1"

// A Document is text that is ready to be split and stored.
type Document struct {
	// Name is a path or an id. Its extension, in any case, picks the chunker.
	Name  string
	Title string
	// Text is UTF-8 in composed form (NFC), with "\n" ending its lines and no
	// byte-order mark. Without Marks, its lines are numbered as those of its source.
	Text string
	// Extractor names the reader that made Text, and its version.
	Extractor string
	// Marks, in order of line, are set if Text is not the file's own but Markdown
	// extracted from it. Then Name does not pick the chunker, and a table that is
	// no larger than a chunk is never divided.
	Marks []Mark
	// Warnings tell whoever sent the file what they may not expect of its reading,
	// such as that some pages are scans. They leave it to the caller to name the file.
	Warnings []string
}

// ExtractOptions adjusts [Extract]. The zero value reads UTF-8.
type ExtractOptions struct {
	// Encoding is a WHATWG label such as "shift_jis" or "windows-1252", for a file
	// that neither is UTF-8 nor has a byte-order mark.
	Encoding string
	// SkipHiddenSheets asks a reader of workbooks or slides to leave out the sheets,
	// rows, columns and slides that are hidden. Plain text has none.
	SkipHiddenSheets bool
}

// Extract reads the contents of the named file as plain text. If they are not text, the
// error wraps [ErrBinary]. Errors leave it to the caller to name the file.
func Extract(name string, data []byte, opts ExtractOptions) (Document, error) {
	// Of the common binary formats, only PDF can do without a zero byte.
	if bytes.HasPrefix(data, []byte("%PDF-")) {
		return Document{}, fmt.Errorf("%w: it is a PDF", ErrBinary)
	}
	text, err := decode(data, opts.Encoding)
	if err != nil {
		return Document{}, err
	}
	return Document{Name: name, Text: normalise(text), Extractor: Extractor}, nil
}

// FromText makes a document of text that needs no decoding. Any invalid UTF-8
// becomes U+FFFD.
func FromText(name, title, text string) Document {
	return Document{
		Name:      name,
		Title:     normalise(strings.ToValidUTF8(title, "\uFFFD")),
		Text:      normalise(strings.ToValidUTF8(text, "\uFFFD")),
		Extractor: Extractor,
	}
}

func decode(data []byte, label string) (string, error) {
	name := "UTF-8"
	var decoder transform.Transformer = transform.Nop
	if label != "" {
		enc, err := htmlindex.Get(label)
		if err != nil {
			return "", fmt.Errorf("unknown encoding %q: use a WHATWG name such as windows-1252, shift_jis or gbk", label)
		}
		// A folder often mixes UTF-8 with the named encoding. UTF-16 and ISO-2022-JP
		// are valid UTF-8 too, and are recognised by their zero bytes and escapes.
		if enc != unicode.UTF8 && (!utf8.Valid(data) || bytes.ContainsAny(data, "\x00\x1b")) {
			name = label
			decoder = enc.NewDecoder()
		}
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(decoder), data)
	if err != nil {
		return "", fmt.Errorf("decoding as %s: %w", name, err)
	}
	if bytes.IndexByte(decoded, 0) >= 0 {
		return "", fmt.Errorf("%w: it holds zero bytes", ErrBinary)
	}
	// A decoder marks what it cannot read with U+FFFD; Nop leaves it invalid.
	text := string(decoded)
	if at := firstInvalid(text, decoder != transform.Nop); at >= 0 {
		line := 1 + strings.Count(normalise(text[:at]), "\n")
		return "", fmt.Errorf("line %d is not valid %s: name the file's encoding with --encoding, such as windows-1252 or shift_jis", line, name)
	}
	return text, nil
}

// firstInvalid returns the offset of the first invalid byte or, if replaced is
// set, the first U+FFFD. It returns -1 if there is none.
func firstInvalid(text string, replaced bool) int {
	for i, r := range text {
		if r == utf8.RuneError && (replaced || !strings.HasPrefix(text[i:], "\uFFFD")) {
			return i
		}
	}
	return -1
}

// normalise removes the differences that an editor does not show.
func normalise(text string) string {
	text = strings.TrimLeft(text, "\uFEFF")
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text = strings.ReplaceAll(text, "\r", "\n")
	return norm.NFC.String(text)
}
