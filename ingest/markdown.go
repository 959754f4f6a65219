package ingest

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"
)

const (
	costSection    = -1.1 // before a heading of level 1 or 2: always cut
	costSubsection = -0.9 // before a deeper one: cut, unless the sections are tiny
	costInBlock    = 0.5  // added within a code block or a table
	costToBlock    = 0.3  // between a code block or table and the text that introduces it

	// maxNesting bounds the quote and list markers that may start a line,
	// because the parser's time is quadratic in them. Past it, a text is prose.
	maxNesting = 64
)

var (
	// Only blocks matter here, and inline parsing is the slow part.
	blockParser = parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))

	frontMatter = regexp.MustCompile(`\A(?:---[ \t]*\n[\w"'#].*\n(?s:.*?)(?m:^(?:---|\.\.\.))|\+\+\+[ \t]*\n(?s:.*?)\n\+\+\+)[ \t]*(?:\n|\z)`)
	tableRule   = regexp.MustCompile(`\A[ \t:-]*\|[ \t|:-]*-[ \t|:-]*\n?\z|\A[ \t:-]*-[ \t:-]*\|[ \t]*\n?\z`)
	// Images, links (whose text is kept), tags, anchors, code and bold.
	headingMarkup = regexp.MustCompile("!\\[[^]]*\\](?:\\([^)]*\\)|\\[[^]]*\\])|\\[([^][]*)\\](?:\\([^)]*\\)|\\[[^]]*\\])|</?(?:a|img|span|code|br|sup)\\b[^>]*>|\\{#[^}]*\\}|`|\\*\\*")
)

// A block is a part of a Markdown text that is not running prose, in whole lines.
type block struct {
	span
	level int // of a heading; 0 for code, a table or front matter
	title string
}

// markdownOutline cuts at headings first, keeps code and tables whole where it
// can, and treats the rest as prose.
func markdownOutline(text string) outline {
	var o outline
	var open []int // the sections not yet ended, as indexes of o.scopes
	var levels []int
	at, afterHeading := 0, false

	// prose rates the text up to end, and the cut that leads into it.
	prose := func(end int) {
		next, _ := skipSpace(text[:end], at)
		if next == end {
			return
		}
		start, cost := at+strings.LastIndexByte(text[at:next], '\n')+1, costParagraph
		if afterHeading {
			cost = costBound
		}
		o.cuts = proseCuts(append(o.cuts, cut{start, cost}), text, span{start, end})
		afterHeading = false
	}
	for _, b := range markdownBlocks(text) {
		if b.start < at {
			continue
		}
		prose(b.start)
		cost := costToBlock
		if b.level > 0 {
			cost = costSubsection
			if b.level <= 2 {
				cost = costSection
			}
			for n := len(open) - 1; n >= 0 && levels[n] >= b.level; n-- {
				o.scopes[open[n]].end = b.start
				open, levels, afterHeading = open[:n], levels[:n], false
			}
			open, levels = append(open, len(o.scopes)), append(levels, b.level)
			o.scopes = append(o.scopes, scope{span{b.start, len(text)}, b.title})
		}
		if afterHeading {
			cost = costBound
		}
		o.cuts = append(o.cuts, cut{b.start, cost})
		if b.level == 0 {
			o.cuts = lineCuts(o.cuts, text, b.span, costInBlock)
		}
		at, afterHeading = b.end, b.level > 0
	}
	prose(len(text))
	return o
}

// markdownBlocks returns the headings, code blocks and tables of a text, in order.
func markdownBlocks(text string) []block {
	var blocks []block
	offset := len(frontMatter.FindString(text))
	if offset > 0 {
		blocks = append(blocks, block{span: span{0, offset}})
	}
	if nestsTooDeeply(text) {
		return blocks
	}
	source := []byte(text[offset:])
	root := blockParser.Parse(gmtext.NewReader(source))
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the callback never fails
		if !entering || n.Type() != ast.TypeBlock || n.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		lines := n.Lines()
		s := span{lineStart(text, offset+lines.At(0).Start), lineEnd(text, offset+lines.At(lines.Len()-1).Stop-1)}
		switch n := n.(type) {
		case *ast.Heading:
			if n.Parent() != root {
				break // a heading in a quote or a list starts no section
			}
			if !strings.HasPrefix(strings.TrimLeft(text[s.start:s.end], " "), "#") {
				s.end = lineEnd(text, s.end) // the underline
			}
			title := headingMarkup.ReplaceAllString(string(lines.Value(source)), "$1")
			blocks = append(blocks, block{s, n.Level, strings.TrimSpace(title)})
		case *ast.FencedCodeBlock:
			s.start = lineStart(text, s.start-1)
			if end := lineEnd(text, s.end); strings.Contains(text[s.end:end], "```") || strings.Contains(text[s.end:end], "~~~") {
				s.end = end
			}
			blocks = append(blocks, block{span: s})
		case *ast.CodeBlock:
			blocks = append(blocks, block{span: s})
		case *ast.Paragraph:
			if lines.Len() > 1 {
				if second := lines.At(1); tableRule.Match(second.Value(source)) {
					blocks = append(blocks, block{span: s})
				}
			}
		}
		return ast.WalkContinue, nil
	})
	return blocks
}

func nestsTooDeeply(text string) bool {
	for l := range strings.Lines(text) {
		lead := l[:len(l)-len(strings.TrimLeft(l, "> \t-+*.)0123456789"))]
		if len(lead) <= maxNesting {
			continue
		}
		markers := strings.Count(lead, ">")
		for word := range strings.FieldsSeq(lead) {
			if strings.IndexByte("-+*.)", word[len(word)-1]) >= 0 {
				markers++
			}
		}
		if markers > maxNesting {
			return true
		}
	}
	return false
}

// lineStart returns the start of the line that holds the offset.
func lineStart(text string, offset int) int {
	return strings.LastIndexByte(text[:max(offset, 0)], '\n') + 1
}

// lineEnd returns the start of the line after the one that holds the offset.
func lineEnd(text string, offset int) int {
	offset = max(offset, 0)
	if i := strings.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}
