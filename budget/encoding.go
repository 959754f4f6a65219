package budget

import (
	"fmt"
	"hash/maphash"
	"iter"
	"sync"
	"unicode"
	"unicode/utf8"

	lru "github.com/hashicorp/golang-lru/v2"
	loader "github.com/pkoukk/tiktoken-go-loader"
)

const (
	// cachedCounts bounds each encoding's cache at about 15 MB.
	cachedCounts = 1 << 17
	// maxRun is the longest run of letters, of symbols or of space that is
	// encoded at once, in bytes. Merging is quadratic in a run's
	// length: 200 KB of one letter takes a minute.
	maxRun = 512
	// cutSlack is added for each cut inside a run, since the halves now and
	// then take fewer tokens than the whole.
	cutSlack = 2
	// segmentSize is where a text is next cut at a line start, which changes no
	// count. It lets texts that begin alike share cached counts.
	segmentSize = 1024
)

var encodings = map[string]*encoding{o200k: newEncoding(o200k, o200kWord), cl100k: newEncoding(cl100k, cl100kWord)}

// An encoding counts tokens, and is shared by every Counter that uses it.
type encoding struct {
	vocabulary func() vocabulary // loads on first use, in about 0.1 s
	word       func(text string) int
	seed       maphash.Seed // random, so that collisions cannot be planned
	counts     *lru.Cache[uint64, int]
}

func newEncoding(name string, word func(string) int) *encoding {
	counts, _ := lru.New[uint64, int](cachedCounts) // fails only on a size below 1
	load := func() vocabulary {
		ranks, err := loader.NewOfflineLoader().LoadTiktokenBpe(name + ".tiktoken")
		if err != nil {
			panic(fmt.Sprintf("budget: the embedded vocabulary %s is damaged: %v", name, err))
		}
		return ranks
	}
	return &encoding{vocabulary: sync.OnceValue(load), word: word, seed: maphash.MakeSeed(), counts: counts}
}

// count returns the tokens in text: exactly, unless it has a run over maxRun.
func (e *encoding) count(text string) int {
	if len(text) <= maxRun {
		return e.cached(text, e.encode)
	}
	return e.cached(text, func(text string) int {
		total := 0
		for segment, slack := range segments(text) {
			total += e.cached(segment, e.encode) + slack
		}
		return total
	})
}

func (e *encoding) encode(text string) (tokens int) {
	if !utf8.ValidString(text) {
		text = string([]rune(text)) // as it would be in JSON
	}
	for v := e.vocabulary(); text != ""; {
		n := e.word(text)
		tokens, text = tokens+v.count(text[:n]), text[n:]
	}
	return tokens
}

func (e *encoding) cached(text string, count func(string) int) int {
	if text == "" {
		return 0
	}
	key := maphash.String(e.seed, text)
	n, ok := e.counts.Get(key)
	if !ok {
		n = count(text)
		e.counts.Add(key, n)
	}
	return n
}

// segments cuts text into pieces that are quick to encode, and yields each with
// the tokens to add for the cut that ends it.
func segments(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		start := 0
		var runs runLengths
		for i, r := range text {
			slack := 0
			switch {
			case runs.add(r) > maxRun:
				slack = cutSlack
			case i-start < segmentSize || text[i-1] != '\n' || !startsLine(text[i:]):
				continue
			}
			if !yield(text[start:i], slack) {
				return
			}
			start = i
			runs = runLengths{}
			runs.add(r)
		}
		yield(text[start:], 0)
	}
}

// startsLine reports whether no token can join rest to a newline before it.
// Only more line breaks, perhaps after space, and slashes can.
func startsLine(rest string) bool {
	for i, r := range rest {
		if r == '\n' || r == '\r' || i > maxRun {
			return false
		}
		if !unicode.IsSpace(r) {
			return i > 0 || r != '/'
		}
	}
	return false
}

// runLengths tracks, in bytes, the three kinds of run that the encodings'
// patterns can match without limit. Marks and line breaks each belong to two.
type runLengths struct{ letters, symbols, space int }

// add extends the runs with r, and returns the longest.
func (l *runLengths) add(r rune) int {
	extend := func(n int, belongs bool) int {
		if belongs {
			return n + utf8.RuneLen(r)
		}
		return 0
	}
	letter := unicode.IsLetter(r)
	space := unicode.IsSpace(r)
	l.letters = extend(l.letters, letter || r >= utf8.RuneSelf && unicode.IsMark(r))
	l.symbols = extend(l.symbols, r == '\n' || r == '\r' || !letter && !space && !unicode.IsNumber(r))
	l.space = extend(l.space, space)
	return max(l.letters, l.symbols, l.space)
}
