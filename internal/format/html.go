package format

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/winnow/winnow/ingest"
)

// wordsPerMarker tells a template from a page that mentions one's syntax.
const wordsPerMarker = 100

var (
	declaredCharset = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)`)
	})
	emptyTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<([a-zA-Z][\w:-]*)(\s[^<>]*)?/>`) })
)

// readHTML reads a page's main content. A template is source code, and
// is read as such; so is markup that has neither text nor scripts.
func readHTML(_ context.Context, f file, w *writer) error {
	text, err := markupText(f)
	if err != nil {
		return err
	}
	if strings.HasSuffix(strings.ToLower(f.name), ".xhtml") || strings.HasPrefix(text, "<?xml") {
		text = closeEmptyTags(text)
	}
	root, err := parseHTML(text)
	if err != nil {
		return err
	}
	if markers, words := countMarkers(root); markers*wordsPerMarker > words {
		return errPlainText
	}
	scripted := find(root, is(atom.Script)) != nil
	looks := applyStyles(root)
	w.title = looks.textOf(find(root, is(atom.Title)))
	if main := find(root, isMain); main != nil {
		// A page's own title often stands just above its main part.
		if find(main, is(atom.H1)) == nil {
			w.heading(1, looks.textOf(find(root, is(atom.H1))))
		}
		before := w.lines
		(&page{writer: w, looks: looks, inContent: true}).write(main)
		if w.lines > before {
			return nil
		}
	}
	(&page{writer: w, looks: looks}).write(root)
	switch {
	case w.lines > 0 || w.err != nil:
		return w.err
	case scripted:
		return fmt.Errorf("%w: only its scripts would give the page any", ingest.ErrBinary)
	}
	return errPlainText
}

// markupText decodes a file that may name its own encoding near its start.
func markupText(f file) (string, error) {
	if m := declaredCharset().FindSubmatch(f.data[:min(len(f.data), 2048)]); m != nil {
		// Text that could be read this far is not UTF-16, and one that says UTF-8 may be wrong.
		if _, err := htmlindex.Get(string(m[1])); err == nil && !strings.HasPrefix(strings.ToLower(string(m[1])), "utf") {
			f.Encoding = string(m[1])
		}
	}
	return f.text()
}

// closeEmptyTags makes XHTML safe to parse as HTML, where <script/> would never end.
func closeEmptyTags(text string) string { return emptyTag().ReplaceAllString(text, "<$1$2></$1>") }

func parseHTML(text string) (*html.Node, error) {
	if strings.Count(text, "<")+strings.Count(text, "=") > maxNodes {
		return nil, errTooManyNodes
	}
	root, err := html.Parse(strings.NewReader(text))
	if err != nil { // the parser forgives everything else
		return nil, errTooDeep
	}
	return root, nil
}

// countMarkers counts the openings of template syntax, and words, outside scripts and code.
func countMarkers(n *html.Node) (markers, words int) {
	text := attr(n, "href") + attr(n, "src") + attr(n, "action")
	switch {
	case is(atom.Script, atom.Style, atom.Pre, atom.Code, atom.Textarea, atom.Template, atom.Math, atom.Noscript)(n):
		return 0, 0
	case n.Type == html.CommentNode && strings.HasPrefix(n.Data, "?php"):
		return 1, 0
	case n.Type == html.TextNode:
		text = n.Data
		words = len(strings.Fields(n.Data))
	}
	markers = strings.Count(text, "{{") + strings.Count(text, "{%") + strings.Count(text, "<%")
	if slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		return strings.HasPrefix(a.Key, "*ng") || strings.HasPrefix(a.Key, "th:")
	}) { // Angular, Thymeleaf
		markers++
	}
	for c := range n.ChildNodes() {
		m, w := countMarkers(c)
		markers += m
		words += w
	}
	return markers, words
}

func is(tags ...atom.Atom) func(*html.Node) bool {
	return func(n *html.Node) bool { return n.Type == html.ElementNode && slices.Contains(tags, n.DataAtom) }
}

func isMain(n *html.Node) bool { return n.DataAtom == atom.Main || attr(n, "role") == "main" }

// find returns the first element below n that matches.
func find(n *html.Node, match func(*html.Node) bool) *html.Node {
	for c := range n.ChildNodes() {
		if c.Type != html.ElementNode {
			continue
		}
		if match(c) {
			return c
		}
		if found := find(c, match); found != nil {
			return found
		}
	}
	return nil
}

func attr(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return cmp.Or(a.Val, " ") // so that a bare attribute is seen
		}
	}
	return ""
}

// attrOr returns an attribute that may be empty, or what stands for it when it is missing.
func attrOr(n *html.Node, key, usual string) string {
	return strings.TrimSpace(cmp.Or(attr(n, key), usual))
}

// isChrome reports whether an element is a site's navigation or controls, and not its content.
func isChrome(n *html.Node, inContent bool) bool {
	if isNote(n) || isTeX(n) {
		return false
	}
	switch n.DataAtom {
	case atom.Html, atom.Body:
		return false
	case atom.Head, atom.Script, atom.Style, atom.Noscript, atom.Nav, atom.Iframe, atom.Datalist,
		atom.Dialog, atom.Canvas, atom.Audio, atom.Video, atom.Rt, atom.Rp, atom.Noframes, atom.Noembed:
		return true
	case atom.Button: // but one in a heading opens its section
		return !is(atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6)(n.Parent)
	case atom.Aside, atom.Footer:
		if !inContent {
			return true
		}
	case atom.Header:
		if !inContent && find(n, is(atom.H1)) == nil {
			return true
		}
	}
	switch attr(n, "role") {
	case "navigation", "banner", "contentinfo", "search", "menu", "menubar", "doc-toc":
		return true
	}
	if purpose(n) == "pagebreak" { // a printed page's number, in the middle of a sentence
		return find(n, isBlock) == nil && (n.FirstChild == nil || len(n.FirstChild.Data) < 16)
	}
	for name := range strings.FieldsSeq(strings.ToLower(attr(n, "class"))) {
		if (name == "sidebar" || name == "footer") && inContent { // in a book, an article or a letter, it may be text
			text, linked := textBytes(n)
			return 2*linked > text
		}
		if chromeNames[name] {
			return find(n, is(atom.H1)) == nil
		}
	}
	// Within content, an id is more likely made from a heading.
	return !inContent && chromeNames[strings.ToLower(attr(n, "id"))] && n.DataAtom == atom.Div && find(n, is(atom.H1)) == nil
}

// textBytes measures the text below an element, and how much of it is in links.
func textBytes(n *html.Node) (all, linked int) {
	if n.Type == html.TextNode {
		return len(strings.TrimSpace(n.Data)), 0
	}
	for c := range n.ChildNodes() {
		a, l := textBytes(c)
		all, linked = all+a, linked+l
	}
	if n.DataAtom == atom.A && attr(n, "href") != "" {
		linked = all
	}
	return all, linked
}

// chromeNames are the classes that sites without <nav> use for it, and those of the
// links that MediaWiki, Sphinx and Docusaurus add to headings.
var chromeNames = map[string]bool{
	"nav": true, "navbar": true, "navigation": true, "navbox": true, "topnav": true, "sidebar": true, "sphinxsidebar": true,
	"breadcrumb": true, "breadcrumbs": true, "pagination": true, "toc": true, "footer": true, "cookie-banner": true,
	"skip-link": true, "noprint": true, "printfooter": true, "catlinks": true, "dropdown-menu": true,
	"mw-editsection": true, "mw-cite-backlink": true, "mw-portlet": true, "vector-dropdown": true, "headerlink": true, "hash-link": true,
}
