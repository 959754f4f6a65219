package format

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/winnow/winnow/budget"
)

// A vocabulary is the words of a document that no line's end has broken.
type vocabulary map[string]bool

func vocabularyOf(lines []pdfLine) vocabulary {
	words := vocabulary{}
	broken := false
	for _, l := range lines {
		for word := range strings.FieldsSeq(l.text) {
			was := broken
			broken = strings.HasSuffix(word, "-")
			if !was && !broken {
				words[bare(word)] = true
			}
		}
	}
	return words
}

func bare(word string) string {
	return strings.ToLower(strings.TrimFunc(word, func(r rune) bool { return !isAlphanumeric(r) }))
}

var (
	// After these, a hyphen waits for a later word: "pre- and post-war".
	conjunctions = strings.Fields("and or und oder bzw och eller og")
	// These are words too, or common enough to pass for them, but are more often parts of one.
	prefixes = strings.Fields(`ab ac ad af al am an ap ar as at be bi com con cor de di dis el em en es fore il im in inter ir
		micro mis ob out over per pre pro re sub super sur trans tri un under up`)
	suffixes = strings.Fields(`able ably age al ally an ance ant ary ate ated ed en ence ent er ers es est ful hood ial ible ic ical ies ing ings ion
		ions ish ism ist ists ity ive ize less ling ly man men ment ments ness or ors ous ry ship sion some ter ters ties tion tions tive tor ty ward wise`)
)

// dehyphenate moves the end of a hyphenated word up from the next line.
func (v vocabulary) dehyphenate(line, next string) (whole, rest string, joined bool) {
	hyphen := lastRune(line)
	head := strings.TrimSuffix(line, string(hyphen))
	if !strings.ContainsRune("-\u2010\u00ad–", hyphen) || !isAlphanumeric(lastRune(head)) || startsItem(next) {
		return line, next, false
	}
	start := head[strings.LastIndexByte(head, ' ')+1:]
	end, rest, _ := strings.Cut(next, " ")
	switch {
	case hyphen == '\u00ad':
	case hyphen == '–':
		head = line
	case slices.Contains(conjunctions, end) && !v.knows(bare(start+end)):
		head += "- "
	case v.keepsHyphen(start, end):
		head += "-"
	}
	return head + end, rest, true
}

// keepsHyphen reports whether the hyphen between two parts belongs to the word. The
// document's own spelling decides. Failing that, it does if each part is a word and the whole is none.
func (v vocabulary) keepsHyphen(start, end string) bool {
	switch {
	case v[bare(start+end)]:
		return false
	case v[bare(start+"-"+end)] || strings.ContainsAny(start, "/@") || !unicode.IsLetter(lastRune(start)) || !unicode.IsLetter(firstRune(end)):
		return true
	case !unicode.IsLower(firstRune(end)) && (end != strings.ToUpper(end) || start != strings.ToUpper(start)):
		return true
	}
	// Of "state-of-" and "the-art", only the parts beside the break count.
	a, b := bare(start[strings.LastIndexByte(start, '-')+1:]), bare(end)
	if i := strings.IndexFunc(b, func(r rune) bool { return !unicode.IsLetter(r) }); i >= 0 {
		b = b[:i]
	}
	switch {
	case a == "self" || len(a) == 1:
		return true
	case v.knows(a + b):
		return false
	case a == "non":
		return true
	case strings.Contains(start+end, "-"):
		return v.knows(a) && v.knows(b)
	case !v.isEnglish():
		const shortestPart = 4 // shorter words are also syllables
		return min(len(a), len(b)) >= shortestPart && v[a] && v[b]
	}
	for _, ending := range []string{"s", "es", "d", "ed", "ing", "ly", "er", "ers"} {
		if stem, ok := strings.CutSuffix(a+b, ending); ok && (v.knows(stem) || v.knows(stem+"e")) {
			return false
		}
	}
	return v.isWord(a) && v.isWord(b) && !slices.Contains(prefixes, a) && !slices.Contains(suffixes, b)
}

// isEnglish matters because most other languages close up compounds that no list holds.
func (v vocabulary) isEnglish() bool {
	return v["the"] || v["and"] || v["with"] || v["this"] || v["that"]
}

// isWord tells a word from a syllable, which a tokenizer knows too, by its length, or by
// whether it takes a capital or a plural.
func (v vocabulary) isWord(part string) bool {
	if len(part) <= 3 {
		return v[part] || slices.Contains(shortWords, part)
	}
	const longestSyllable = 5
	return v[part] || isCommon(part) && (len(part) > longestSyllable || isCommon(strings.ToUpper(part[:1])+part[1:]) || isCommon(part+"s"))
}

var shortWords = strings.Fields(`add air all bad big by car day end eye far fat fit go gas ice ill in job key law low man mid new no non of off oil old on one
	out own pay red run sea set six so sun tax ten the to top two up use war way web`)

func (v vocabulary) knows(word string) bool { return v[word] || isCommon(word) }

var tokens = sync.OnceValue(func() *budget.Counter {
	counter, _ := budget.NewCounter(budget.Model{}) // the default is valid
	return counter
})

// isCommon uses as a dictionary the one that is at hand: a tokenizer has one token for
// each of some tens of thousands of common words.
func isCommon(word string) bool {
	const longest = 24
	return len(word) <= longest && tokens().Text(" "+word) == 1
}
