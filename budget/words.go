package budget

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// An encoding cuts text into words, and no token spans two. tiktoken gives the cuts as
// regular expressions, which take nine tenths of its time. These functions make the same
// cuts: each returns the length of the first word of valid UTF-8.

// A class is a set of kinds of character.
type class uint8

const (
	upper class = 1 << iota
	lower
	caseless
	mark
	digit
	lineBreak
	blank
	symbol

	letter = upper | lower | caseless
	space  = lineBreak | blank
	// leading is what may come before a word's letters, and be a part of it.
	leading = mark | blank | symbol
)

func classify(r rune) class {
	switch {
	case unicode.IsLower(r):
		return lower
	case unicode.IsUpper(r), unicode.IsTitle(r):
		return upper
	case unicode.IsLetter(r):
		return caseless
	case unicode.IsMark(r):
		return mark
	case unicode.IsNumber(r):
		return digit
	case r == '\r', r == '\n':
		return lineBreak
	case unicode.IsSpace(r):
		return blank
	}
	return symbol
}

var asciiClasses = func() (table [utf8.RuneSelf]class) {
	for r := range table {
		table[r] = classify(rune(r))
	}
	return table
}()

// classAt returns the class of the character at i, or none at the end, and where the next begins.
func classAt(text string, i int) (class, int) {
	if i == len(text) {
		return 0, i
	} else if text[i] < utf8.RuneSelf {
		return asciiClasses[text[i]], i + 1
	}
	r, size := utf8.DecodeRuneInString(text[i:])
	return classify(r), i + size
}

// runOf returns where a run of one class ends, and where the last character of another in
// it does, or 0.
func runOf(text string, i int, of, other class) (end, last int) {
	for {
		c, next := classAt(text, i)
		if c&of == 0 {
			return i, last
		} else if c&other != 0 {
			last = next
		}
		i = next
	}
}

func o200kWord(text string) int {
	const head, tail = upper | caseless | mark, lower | caseless | mark
	first, start := classAt(text, 0)
	if first&leading == 0 {
		start = 0
	}
	end, lastTail := runOf(text, start, head, tail)
	switch whole, _ := runOf(text, end, tail, 0); {
	case whole > end:
		end = whole
	case lastTail > 0:
		end = lastTail
	case first == mark:
		end = start
	case end == start:
		return otherWord(text, "\r\n/")
	}
	return end + contraction(text[end:])
}

func cl100kWord(text string) int {
	if n := contraction(text); n > 0 {
		return n
	}
	first, start := classAt(text, 0)
	if first&leading == 0 {
		start = 0
	}
	if end, _ := runOf(text, start, letter, 0); end > start {
		return end
	}
	return otherWord(text, "\r\n")
}

// contraction returns the length of the "'s" or "'ll" that text begins with, or 0.
func contraction(text string) int {
	if !strings.HasPrefix(text, "'") {
		return 0
	}
	for _, ending := range []string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d", "'ſ"} { // ſ is a form of s
		if len(text) >= len(ending) && strings.EqualFold(text[:len(ending)], ending) {
			return len(ending)
		}
	}
	return 0
}

// otherWord is up to three digits, symbols with those of trailing that follow, or space.
func otherWord(text, trailing string) int {
	if c, end := classAt(text, 0); c == digit {
		for range 2 {
			if c, next := classAt(text, end); c == digit {
				end = next
			}
		}
		return end
	}
	start := len(text) - len(strings.TrimPrefix(text, " "))
	if end, _ := runOf(text, start, symbol|mark, 0); end > start {
		return len(text) - len(strings.TrimLeft(text[end:], trailing))
	}
	end, lastBreak := runOf(text, 0, space, lineBreak)
	if lastBreak > 0 {
		return lastBreak
	}
	if _, size := utf8.DecodeLastRuneInString(text[:end]); end < len(text) && end > size {
		return end - size // the last space goes with what follows
	}
	return end
}
