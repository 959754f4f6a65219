package ingest

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// These bytes stand for markup in a mask. UTF-8 has no use for them.
const (
	maskJoin = 0xFE // leaves its neighbours one word, as a link's bracket does
	maskGap  = 0xFF // separates words, as the tag of a table's cell does
)

// lookAheadPerByte bounds the search for closing delimiters, which is quadratic in
// a text that has only opening ones. Past the bound, markup is taken for text.
const lookAheadPerByte = 64

// A mask is a copy of a text with its markup overwritten, so that an offset
// means the same in both.
type mask struct {
	text   string
	masked []byte
	body   int // where the front matter ends
	// labels holds the starts of the lines of markup that say what follows them,
	// such as the one that opens a warning.
	labels    map[int]bool
	struck    []span  // by tags or roles
	tables    []table // other than Markdown's own
	allowance int     // the bytes that may still be looked ahead at
}

func newMask(text string) *mask {
	return &mask{text: text, masked: []byte(text), labels: map[int]bool{}, allowance: lookAheadPerByte*len(text) + 1<<16}
}

func isMasked(b byte) bool { return b >= maskJoin }

// hide masks the bytes from start up to end, as a gap between words.
func (m *mask) hide(start, end int) { m.fill(start, end, maskGap) }

// elide masks the bytes from start up to end, and leaves no gap.
func (m *mask) elide(start, end int) { m.fill(start, end, maskJoin) }

func (m *mask) fill(start, end int, with byte) {
	for i := start; i < end; i++ {
		if m.masked[i] != '\n' {
			m.masked[i] = with
		}
	}
}

// spell masks the bytes from start up to end, and shows a sign in their place. Without
// one, the plain text of 10<sup>6</sup> or of <del>not</del> would say something else.
func (m *mask) spell(start, end int, sign string) {
	m.elide(start, end)
	if !strings.Contains(m.text[start:end], "\n") {
		copy(m.masked[start:end], sign)
	}
}

// strike spells as struck the content of some markup.
func (m *mask) strike(whole, content span) {
	mark := "~~"[:min(2, whole.end-content.end)] // as much as there is room for
	m.spell(whole.start, content.start, mark)
	m.spell(content.end, whole.end, mark)
	m.struck = append(m.struck, whole)
}

// lowering returns the sign for lowered text at an offset: H2O needs none, as 101_2 does.
func (m *mask) lowering(at int) string {
	if at > 0 && isDigit(m.text[at-1]) {
		return "_"
	}
	return ""
}

// show unmasks the bytes from start up to end.
func (m *mask) show(start, end int) { copy(m.masked[start:end], m.text[start:end]) }

// spend accounts for looking n bytes ahead, and reports whether that was allowed.
func (m *mask) spend(n int) bool {
	m.allowance -= n
	return m.allowance > 0
}

// find returns the offset of the first s between from and end, or -1.
func (m *mask) find(s string, from, end int) int {
	if from > end || !m.spend(1) {
		return -1
	}
	i := strings.Index(m.text[from:end], s)
	if i < 0 {
		m.spend(end - from)
		return -1
	}
	m.spend(i)
	return from + i
}

// inside reports whether the offset divides a stretch of markup on one line.
func (m *mask) inside(offset int) bool {
	return offset > 0 && offset < len(m.masked) && isMasked(m.masked[offset-1]) && isMasked(m.masked[offset])
}

// visible returns s without the markup and white space at its ends.
func (m *mask) visible(s span) span {
	skip := func(b byte) bool { return isMasked(b) || isSpace(b) }
	for s.start < s.end && skip(m.masked[s.start]) {
		s.start++
	}
	for s.start < s.end && skip(m.masked[s.end-1]) {
		s.end--
	}
	return s
}

// onlyMarkup reports whether s has markup, and besides it at most ASCII
// punctuation that is not code, such as the bullets of a list of images.
func (m *mask) onlyMarkup(s span) bool {
	return slices.ContainsFunc(m.masked[s.start:s.end], isMasked) && !strings.ContainsFunc(m.plain(s), func(r rune) bool {
		return r == '`' || r >= utf8.RuneSelf && !unicode.IsSpace(r) || unicode.IsLetter(r) || unicode.IsDigit(r)
	})
}

// plain returns the text of s without its markup, and without the lines that hold nothing else.
func (m *mask) plain(s span) string {
	if string(m.masked[s.start:s.end]) == m.text[s.start:s.end] {
		return m.text[s.start:s.end]
	}
	out := make([]byte, 0, s.end-s.start)
	gap := false
	for _, b := range m.masked[s.start:s.end] {
		last := byte('\n')
		if len(out) > 0 {
			last = out[len(out)-1]
		}
		switch {
		case isMasked(b):
			gap = gap || b == maskGap
			continue
		case b == '\n':
			for len(out) > 0 && (out[len(out)-1] == ' ' || out[len(out)-1] == '\t') {
				out = out[:len(out)-1]
			}
			if n := len(out); n == 0 || out[n-1] == '\n' && (gap || n > 1 && out[n-2] == '\n') {
				gap = false
				continue
			}
		case gap && isSpace(last) && isSpace(b):
			continue
		case gap && !isSpace(last) && !isSpace(b):
			out = append(out, ' ')
		}
		out = append(out, b)
		gap = false
	}
	return strings.TrimSpace(strings.ToValidUTF8(string(out), ""))
}

// maxLabelBytes bounds what a label adds to a chunk.
const maxLabelBytes = 100

// trimMarkup drops the spans that are only markup, and the lines of markup at
// the ends of the others. A label stays with the text that it opens.
func (m *mask) trimMarkup(spans []span) []span {
	var kept []span
	floor := 0 // the end of the last span kept
	for _, s := range spans {
		if m.onlyMarkup(s) {
			continue
		}
		v := m.visible(s)
		if i := strings.LastIndexByte(m.text[s.start:v.start], '\n'); i >= 0 {
			s.start += i + 1
		} else if m.inside(s.start) {
			s.start = v.start
		}
		if i := strings.IndexByte(m.text[v.end:s.end], '\n'); i >= 0 {
			s.end = v.end + i
		} else if m.inside(s.end) {
			s.end = v.end
		}
		for at := s.start - 1; at >= max(floor, s.start-maxLabelBytes); at-- {
			if m.labels[at] {
				s.start = at
				break
			}
		}
		s = trim(m.text, s)
		if s.start < s.end && !m.onlyMarkup(s) {
			kept = append(kept, s)
			floor = s.end
		}
	}
	return kept
}

func isSpace(b byte) bool        { return b == ' ' || b == '\t' || b == '\n' }
func isAlphanumeric(b byte) bool { return isLower(b) || isUpper(b) || isDigit(b) }
