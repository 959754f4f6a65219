package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	gmtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var (
	// Only blocks matter here, and inline parsing is the slow part. HTML blocks are
	// left out, since site generators read the headings and code within them.
	blockParser = parser.NewParser(parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(),
		func(p util.PrioritizedValue) bool { return p.Value == parser.NewHTMLBlockParser() })...))

	tableRule = regexp.MustCompile(`\A[ \t:-]*\|[ \t|:-]*-[ \t|:-]*\n?\z|\A[ \t:-]*-[ \t:-]*\|[ \t]*\n?\z`)
	// Images, which in a heading are badges, and reference links, whose text is kept.
	headingLinks = regexp.MustCompile(`!\[[^]]*\](?:\([^)[]*\)|\[[^]]*\])|\[([^][]*)\]\[[^]]*\]`)
	noFences     = strings.NewReplacer("`", ".", "~", ".")
	emphasis     = strings.NewReplacer("`", "", "**", "")
)

// readMarkdown reads the text from an offset on. MDX has no indented code.
func readMarkdown(m *mask, from int, mdx bool) page {
	var blocks []block
	// Front matter that could not be read is text, but its last line is no heading.
	if _, end := frontMatterBlock(m.text); from == 0 && looksLikeFields.MatchString(m.text[:end]) {
		blocks = append(blocks, block{span: span{0, end}})
		from = end
	}
	found, code := markdownBlocks(withoutCommentedFences(m.text, from), from, mdx)
	opaque := maskMarkdown(m, from, code, mdx)
	for _, b := range found {
		for len(opaque) > 0 && opaque[0].end <= b.start {
			opaque = opaque[1:]
		}
		if b.level == 0 || len(opaque) == 0 || b.start <= opaque[0].start {
			blocks = append(blocks, b)
		}
	}
	return page{m, blocks}
}

// withoutCommentedFences overwrites the code fences within comments. The block
// parser knows no comments, and after "``` -->" would take all the rest for code.
func withoutCommentedFences(text string, from int) string {
	if !strings.Contains(text, "<!--") && !strings.Contains(text, "{/*") {
		return text
	}
	source := []byte(text)
	for _, s := range maskMarkdown(newMask(text), from, nil, false) {
		if part := text[s.start:s.end]; strings.HasPrefix(part, "<!--") || strings.HasPrefix(part, "{/*") {
			copy(source[s.start:], noFences.Replace(part))
		}
	}
	return string(source)
}

// markdownBlocks returns the headings, code blocks and tables of a text from an
// offset on, in order, and again the code blocks alone.
func markdownBlocks(text string, offset int, mdx bool) (blocks []block, code []span) {
	if nestsTooDeeply(text) {
		return nil, nil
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
			blocks = append(blocks, block{span: s, level: n.Level, title: markdownTitle(string(lines.Value(source)))})
		case *ast.FencedCodeBlock:
			s.start = lineStart(text, s.start-1)
			if end := lineEnd(text, s.end); strings.Contains(text[s.end:end], "```") || strings.Contains(text[s.end:end], "~~~") {
				s.end = end
			}
			blocks = append(blocks, block{span: s})
			code = append(code, s)
		case *ast.CodeBlock:
			if !mdx && !continuesContainer(n, source) {
				blocks = append(blocks, block{span: s})
				code = append(code, s)
			}
		case *ast.Paragraph:
			if lines.Len() > 1 {
				if second := lines.At(1); tableRule.Match(second.Value(source)) {
					blocks = append(blocks, block{span: s, header: pipeHeader(text[s.start:s.end])})
				}
			}
		}
		return ast.WalkContinue, nil
	})
	return blocks, code
}

// continuesContainer reports whether an indented block is the body of a callout
// or a tab, or nested HTML, and so only seems to be code.
func continuesContainer(n ast.Node, source []byte) bool {
	before, ok := n.PreviousSibling().(*ast.Paragraph)
	if !ok || before.Lines().Len() == 0 {
		return false
	}
	opening := before.Lines().At(0)
	first := n.Lines().At(0)
	return indentedCallout.Match(opening.Value(source)) || startsWithTag.Match(opening.Value(source)) && startsWithTag.Match(first.Value(source))
}

// markdownTitle returns the words of a heading.
func markdownTitle(heading string) string {
	m := newMask(headingLinks.ReplaceAllString(heading, "$1"))
	maskMarkdown(m, 0, nil, false)
	return strings.TrimSpace(emphasis.Replace(m.plain(span{0, len(m.text)})))
}

// nestsTooDeeply reports whether parsing would cost out of proportion to the
// text, which is then read as prose. For each line, blank ones too, the parser
// spends memory on every open quote and list, and time on their square.
func nestsTooDeeply(text string) bool {
	allowance := len(text) + 1<<16
	depth := 0
	afterBlank := false
	for l := range strings.Lines(text) {
		body := strings.TrimLeft(l, " \t")
		blank := body == "" || body == "\n"
		if !blank {
			if afterBlank {
				depth = 0
			}
			// A bound, since each level takes a ">" or a space.
			lead := l[:len(l)-len(strings.TrimLeft(l, "> \t-+*.)0123456789"))]
			depth = max(depth, strings.Count(lead, ">")+strings.Count(lead, " ")+2*strings.Count(lead, "\t"))
		}
		afterBlank = blank
		allowance -= (depth + depth*depth/256) / 2
		if allowance < 0 {
			return true
		}
	}
	return false
}
