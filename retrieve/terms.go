package retrieve

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// Analyzer names the rules that turn text into terms. An index made under
// another name must be rebuilt.
const Analyzer = "terms/4"

// Terms returns how often each of the item's terms occurs, and its length in
// terms.
//
// Case, accents and endings are dropped, the endings by the rules of the item's own
// language. An identifier or a version counts both whole and as its parts. Scripts
// without spaces give each character and each pair.
func (it Item) Terms() (counts map[string]int, length int) {
	counts = make(map[string]int, min(len(it.Text)/8, 256))
	var guess languageGuess
	for _, text := range []string{it.Text, it.Tags} {
		scan(text, func(word string) {
			a := analyze(word)
			guess.add(a.function)
			for _, term := range a.terms {
				counts[term]++
				length++
			}
		})
	}
	if l := guess.best(); l.stem != nil {
		counts = l.restem(counts)
	}
	for _, name := range it.Names {
		for _, term := range nameTerms(name) {
			counts[term] = 1
		}
	}
	return counts, length
}

// ContentTerms returns the distinct terms of text, without the function words of the
// language that it seems to be in.
func ContentTerms(text string) []string {
	var guess languageGuess
	scan(text, func(word string) { guess.add(analyze(word).function) })
	l := guess.best()
	return termsOf(text, func(word string) bool { return analyze(word).function.languages&l.bit == 0 })
}

// termsOf returns the distinct terms of the words of text that pass keep. They are
// of no language: [Searcher.lookup] finds them in every one.
func termsOf(text string, keep func(word string) bool) []string {
	var terms []string
	seen := map[string]bool{}
	scan(text, func(word string) {
		if !keep(word) {
			return
		}
		for _, term := range analyze(word).terms {
			if !seen[term] {
				seen[term] = true
				terms = append(terms, term)
			}
		}
	})
	return terms
}

// An analysis is what a word is, whatever stands around it.
type analysis struct {
	terms    []string // the whole word's, then those of its parts if it has several
	function functionWord
}

var analyses cache[analysis]

func analyze(word string) analysis {
	return analyses.get(word, func(word string) analysis { return analysis{wordTerms(word), functionWordOf(word)} })
}

func wordTerms(word string) []string {
	if strings.HasPrefix(word, ".") || strings.TrimRight(word, "+#-") != word {
		return []string{fold(word)} // a name with signs has no ending and no parts
	}
	var terms []string
	add := func(part string) {
		if strings.ContainsAny(part, numberSeparators) && startsWithDigit(part) {
			terms = append(terms, numberTerms(fold(part))...)
		} else if term := stem(part); term != "" {
			terms = append(terms, term)
		}
	}
	parts := split(word)
	if len(parts) == 1 {
		add(parts[0])
		return terms
	}
	// Joined again, max_idle and maxIdle are one term. A number has no such other
	// spelling, and v1.2 is just 1.2.
	if !strings.ContainsAny(word, numberSeparators) {
		add(strings.Join(parts, ""))
	}
	for _, part := range parts {
		if len(part) > 1 || startsWithDigit(part) { // not the i of iOS
			add(part)
		}
	}
	return terms
}

// numberTerms returns a version, address, date or time whole, and then what else it is
// asked for by: its beginnings (1.2 of 1.2.3), and its fields (the port of an address,
// either end of a range). A lone digit after a dot says nothing out of its place.
func numberTerms(number string) []string {
	separators := "-:/"
	dotted := !strings.ContainsAny(number, separators)
	if dotted {
		separators = "."
	}
	fields := strings.FieldsFunc(number, func(r rune) bool { return strings.ContainsRune(separators, r) })
	terms := []string{number}
	end := -1
	for i, field := range fields {
		end += 1 + len(field)
		if i > 0 && i < min(len(fields)-1, 4) {
			terms = append(terms, number[:end])
		}
		switch {
		case strings.Contains(field, "."):
			terms = append(terms, numberTerms(field)...)
		case !dotted || i == 0 || len(field) > 1:
			terms = append(terms, field)
		}
	}
	return terms
}

func startsWithDigit(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return unicode.IsDigit(r)
}

// A cache holds what was computed for recent words, in a few megabytes, since stemming
// costs more than everything else in reading a text. A word takes the place of any
// with its hash.
type cache[V any] [1 << 16]atomic.Pointer[cacheEntry[V]]

type cacheEntry[V any] struct {
	word  string
	value V
}

var cacheSeed = maphash.MakeSeed()

func (c *cache[V]) get(word string, compute func(word string) V) V {
	slot := &c[maphash.String(cacheSeed, word)%uint64(len(c))]
	if e := slot.Load(); e != nil && e.word == word {
		return e.value
	}
	e := &cacheEntry[V]{word: strings.Clone(word)} // or the cache would hold on to the whole text
	e.value = compute(e.word)
	slot.Store(e)
	return e.value
}
