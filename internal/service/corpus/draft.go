package corpus

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/winnow/winnow/ingest"
	"github.com/winnow/winnow/internal/format"
	"github.com/winnow/winnow/internal/redact"
)

// chunker names all the rules that make stored chunks from text: the splitter's,
// and this file's for headings.
const chunker = ingest.Chunker + "+heading/1"

// maxHeading leaves the embedding model most of its input for the chunk itself.
const maxHeading = 300

// A draft is a document that has not been extracted yet, since it may turn out to be
// stored already.
type draft struct {
	Label
	Origin
	extract func() (ingest.Document, error)
}

// draft prepares an input that is to replace old, which may be zero.
func (in *Ingestion) draft(ctx context.Context, input Input, old Document) draft {
	d := draft{Label: Label{Root: in.to.Root, Path: input.Path, Metadata: in.metadata(input, old)}}
	if !input.IsFile {
		doc := ingest.FromText(input.Path, input.Title, input.Text)
		doc.Warnings = textWarnings(input)
		d.Origin = Origin{
			Digest:  sha256.Sum256(fmt.Appendf(nil, "%q%s", input.Title, input.Text)),
			Options: options(ingest.ExtractOptions{}, d.Metadata), Extractor: doc.Extractor, Chunker: chunker,
		}
		d.extract = func() (ingest.Document, error) { return doc, nil }
		return d
	}
	d.Origin = in.fileOrigin(input.Path, sha256.Sum256(input.Data), d.Metadata)
	if input.Title != "" {
		d.Options += fmt.Sprintf(" title %.16x", sha256.Sum256([]byte(input.Title)))
	}
	d.extract = func() (ingest.Document, error) {
		doc, err := format.Extract(ctx, input.Path, input.Data, in.opts.Read)
		doc.Title = cmp.Or(input.Title, doc.Title)
		return doc, err
	}
	return d
}

// metadata returns all that the caller gives to an input that is to replace old.
func (in *Ingestion) metadata(input Input, old Document) string {
	if !in.opts.KeepMetadata {
		old.Sent = ""
	}
	return overlay(slices.Concat([]string{old.Sent, in.opts.Metadata}, in.rules.of(input.Path), []string{input.Metadata})...)
}

func (in *Ingestion) fileOrigin(path string, digest [sha256.Size]byte, metadata string) Origin {
	return Origin{Digest: digest, Options: options(in.opts.Read, metadata), Extractor: format.ExtractorFor(path), Chunker: chunker}
}

// A reading is a document that is ready to be stored, and what its reader had to say.
type reading struct {
	Content
	warnings []string
}

func (d draft) read(now time.Time, redactor *redact.Redactor) (_ *reading, err error) {
	// It runs outside any request's goroutine, where a panic over one file would end the server.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("reading it met a bug in Winnow: %v", p)
		}
	}()
	if len(d.Metadata) > MaxMetadata {
		return nil, fmt.Errorf("its metadata comes to %d bytes, and the limit is %d", len(d.Metadata), MaxMetadata)
	}
	doc, err := d.extract()
	if err != nil {
		return nil, err
	}
	// Before it is split, since a secret may span lines, and so chunks.
	doc.Title = redactor.Text(doc.Title)
	doc.Text = redactor.Text(doc.Text)
	d.Metadata = redactor.JSON(d.Metadata)
	d.Sent = d.Metadata
	title, fields := ingest.Describe(doc)
	doc.Title = cmp.Or(doc.Title, redactor.Text(title)) // unfolding its lines may have joined a secret
	if len(fields) > 0 {
		if d.Metadata, err = withDefaults(d.Metadata, fields); err != nil {
			return nil, err
		}
		d.Metadata = redactor.JSON(d.Metadata) // a key may show that its value is a secret
	}
	content := Content{Document: Document{Label: d.Label, Origin: d.Origin, Title: doc.Title, Updated: now}}
	end := 0
	for _, span := range ingest.Split(doc, ingest.SplitOptions{SkipMarkup: true}) {
		content.Chunks = append(content.Chunks, Chunk{
			Chunk:   span,
			Heading: heading(d.Label, doc.Title, span.Trail),
			Lead:    doc.Text[end:span.Start],
			Text:    doc.Text[span.Start:span.End],
		})
		end = span.End
	}
	content.Tail = doc.Text[end:]
	for i, warning := range doc.Warnings {
		doc.Warnings[i] = redactor.Text(warning)
	}
	return &reading{content, doc.Warnings}, nil
}

// options returns [Origin.Options]. The stored metadata cannot say what the caller
// sent, since front matter adds to it and redaction changes it.
func options(read ingest.ExtractOptions, metadata string) string {
	text := read.Encoding
	if read.SkipHiddenSheets {
		text += " skip-hidden"
	}
	if metadata != "{}" {
		text += fmt.Sprintf(" %.16x", sha256.Sum256([]byte(metadata)))
	}
	return text
}

// withDefaults adds to a JSON object the fields that it lacks.
func withDefaults(object string, fields map[string]any) (string, error) {
	var own map[string]any
	if err := json.Unmarshal([]byte(cmp.Or(object, "{}")), &own); err != nil {
		return "", fmt.Errorf("metadata: %w", err)
	}
	maps.Copy(fields, own)
	merged, err := json.Marshal(fields)
	return string(merged), err
}

// heading says where a chunk is in its document, since its own text often does not say what
// it is about.
func heading(l Label, title string, trail []string) string {
	var parts []string
	if l.Root != "" || looksLikeFile(l.Path) {
		parts = append(parts, l.Path) // any other id is a key, and says nothing
	}
	if title != "" {
		parts = append(parts, title)
	}
	text := strings.Join(slices.Compact(append(parts, trail...)), " > ")
	if len(text) > maxHeading {
		text = strings.ToValidUTF8(text[:maxHeading], "")
	}
	return text
}

func looksLikeFile(id string) bool {
	ext := strings.TrimPrefix(path.Ext(id), ".")
	return ext != "" && len(ext) <= 8 && unicode.IsLetter(rune(ext[0]))
}
