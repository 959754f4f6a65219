package ingest

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Chunker names the rules of [Split] and their version. Chunks stored under
// another name are out of date.
const Chunker = "structure/4"

const (
	// defaultTokens leaves room, in the 256 word pieces that small embedding
	// models read, for a chunk's trail and for error in the estimate.
	defaultTokens = 200
	minTokens     = 16
	// maxTokens bounds the work of pack, which grows with the target.
	maxTokens = 8192
	// maxNameBytes bounds a heading or symbol, which many chunks may repeat.
	maxNameBytes = 160
)

// A Chunk is a verbatim span of a document.
type Chunk struct {
	// Start and End are byte offsets into [Document.Text]; End is exclusive.
	Start, End int
	// FirstLine and LastLine count from 1 and are inclusive.
	FirstLine, LastLine int
	// Trail lists the headings or symbols that enclose the chunk, outermost first.
	// If it starts below a table's header, that comes last, and so
	// does a note if it starts within text that is struck out.
	Trail []string
	// Defines lists the symbols whose definition starts in the chunk,
	// unqualified and in order.
	Defines []string
	// Location is zero unless the document has Marks.
	Location Location
	// Plain is the chunk's text without its markup, to be embedded and indexed in
	// its place. It is set only with [SplitOptions.SkipMarkup], and only if it differs.
	Plain string
}

// SplitOptions adjusts [Split]. The zero value is the default.
type SplitOptions struct {
	// Tokens is the size to aim for, in estimated tokens: 200 by default, and
	// held between 16 and 8,192. A chunk may be up to half as large again
	// where that keeps a definition, a code block or a sentence whole.
	Tokens int
	// SkipMarkup applies to Markdown, also in a notebook's cells, reStructuredText
	// and AsciiDoc. It leaves front matter out of the chunks, and so the lines of markup
	// at their ends, and sets [Chunk.Plain]. Markup within a chunk counts half towards its size.
	// In JSON, it leaves the escapes of white space out of Plain.
	SkipMarkup bool
}

// An outline is what a chunker knows of a text. Chunkers only say where
// cutting is good or bad; pack chooses the cuts, so the promises of Split hold
// whatever a parser makes of its input.
type outline struct {
	cuts    []cut    // in order
	scopes  []scope  // outer before inner
	symbols []symbol // in any order
	headers []scope  // tables, each named by its header, and struck text
	markup  *mask    // nil for a kind of text that has none
}

// A span is the bytes from start up to end.
type span struct{ start, end int }

// A scope is a section or a definition.
type scope struct {
	span
	name string
}

// A symbol is a name at the place that defines it.
type symbol struct {
	at   int
	name string
}

// Split cuts a document into chunks. They are in order, do not overlap, never
// divide a rune, and together hold every character that is not white space or
// skipped markup. A chunk that starts a line keeps that line's indentation.
func Split(doc Document, opts SplitOptions) []Chunk {
	target := defaultTokens
	if opts.Tokens > 0 {
		target = min(max(opts.Tokens, minTokens), maxTokens)
	}
	text := doc.Text
	o := outlineOf(doc, target)
	if !opts.SkipMarkup {
		o.markup = nil
	}
	spans := pack(text, o, target)
	if o.markup != nil {
		spans = o.markup.trimMarkup(spans)
	}

	chunks := make([]Chunk, len(spans))
	line, at := 1, 0
	for i, s := range spans {
		first := line + strings.Count(text[at:s.start], "\n")
		line = first + strings.Count(text[s.start:s.end], "\n")
		at = s.end
		chunks[i] = Chunk{Start: s.start, End: s.end, FirstLine: first, LastLine: line}
		if o.markup != nil {
			if plain := o.markup.plain(s); plain != text[s.start:s.end] {
				chunks[i].Plain = plain
			}
		}
	}
	addTrails(chunks, o.scopes)
	addHeaders(chunks, o.headers)
	addDefines(chunks, o.symbols)
	addLocations(chunks, doc.Marks)
	return chunks
}

// addTrails gives each chunk the scopes that cover four fifths of it or more.
// The slack is for a parent's heading or closing brace, which shares a chunk
// with the first or last of its children.
func addTrails(chunks []Chunk, scopes []scope) {
	for _, s := range scopes {
		name := shortName(s.name)
		for i := chunkAt(chunks, s.start); i < len(chunks) && chunks[i].Start < s.end; i++ {
			c := &chunks[i]
			if covered := min(c.End, s.end) - max(c.Start, s.start); name != "" && 5*covered >= 4*(c.End-c.Start) {
				c.Trail = append(c.Trail, name)
			}
		}
	}
}

// addHeaders ends with a table's header the trail of each chunk that starts within it.
func addHeaders(chunks []Chunk, tables []scope) {
	for _, t := range tables {
		name := shortName(t.name)
		for i := chunkAt(chunks, t.start); name != "" && i < len(chunks) && chunks[i].Start < t.end; i++ {
			if chunks[i].Start > t.start && !slices.Contains(chunks[i].Trail, name) {
				chunks[i].Trail = append(chunks[i].Trail, name)
			}
		}
	}
}

func addDefines(chunks []Chunk, symbols []symbol) {
	slices.SortStableFunc(symbols, func(a, b symbol) int { return cmp.Compare(a.at, b.at) })
	for _, s := range symbols {
		i := chunkAt(chunks, s.at)
		name := shortName(s.name)
		if i < len(chunks) && name != "" && !slices.Contains(chunks[i].Defines, name) {
			chunks[i].Defines = append(chunks[i].Defines, name)
		}
	}
}

// chunkAt returns the index of the first chunk that ends after the offset.
func chunkAt(chunks []Chunk, offset int) int {
	i, _ := slices.BinarySearchFunc(chunks, offset+1, func(c Chunk, end int) int { return cmp.Compare(c.End, end) })
	return i
}

// shortName makes a name one short line.
func shortName(name string) string {
	return strings.Join(strings.Fields(clip(name, maxNameBytes)), " ")
}

// clip replaces with an ellipsis the characters past the first limit bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}
