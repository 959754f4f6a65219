package format

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/winnow/winnow/internal/format/pdfium"
)

const (
	// continued is the level of a heading's lines after its first.
	continued = -1
	// headingScale is how much larger than the body a line must be to be a heading by size alone.
	headingScale    = 1.15
	maxHeadingLines = 3
	maxHeadingBytes = 200
)

// markHeadings finds the outline's titles on their pages or, if it has none or most
// are not there, goes by how lines look.
func markHeadings(lines []pdfLine, outline []pdfium.Bookmark) {
	if 2*markBookmarks(lines, outline) > len(outline) && len(outline) > 1 {
		return
	}
	sizes := map[float64]int{}
	for i, l := range lines {
		lines[i].level = 0
		sizes[rounded(l.size)] += len(l.text)
	}
	body := commonest(sizes)

	starts := map[float64][]int{} // by size
	for i := 0; i < len(lines); {
		n := 1
		for i+n < len(lines) && wraps(lines[i+n-1], lines[i+n]) {
			n++
		}
		if looksLikeHeading(lines[i:i+n], body) && i+n < len(lines) {
			size := rounded(lines[i].size)
			starts[size] = append(starts[size], i)
			setHeading(lines[i:i+n], 1)
		}
		i += n
	}
	for rank, size := range slices.Sorted(maps.Keys(starts)) {
		for _, i := range starts[size] {
			lines[i].level = len(starts) - rank
		}
	}
}

func rounded(size float64) float64 { return math.Round(2*size) / 2 }

// wraps reports whether a line continues the one above in the same font.
func wraps(above, l pdfLine) bool {
	gap := above.y - l.y
	return above.page == l.page && sameSize(above, l) && above.bold == l.bold && 0 < gap && gap < 1.5*l.size && (!l.bold || !startsNumbered(l.text))
}

func startsNumbered(text string) bool {
	number, _, _ := strings.Cut(text, " ")
	return strings.Trim(number, "0123456789.") == "" && number != text
}

func looksLikeHeading(run []pdfLine, body float64) bool {
	size := 0
	letters := 0
	for _, l := range run {
		// A gap may part a heading from its number, but any other makes it a row.
		size += len(l.text)
		if l.grid != nil || len(l.cells) > 2 || len(l.cells) == 2 && !startsNumbered(l.text) {
			return false
		}
		letters += len(lettersOf(l.text))
	}
	if len(run) > maxHeadingLines || size > maxHeadingBytes || letters < 3 {
		return false
	}
	last := run[len(run)-1]
	return last.size >= headingScale*body || last.bold && last.size > 0.95*body && !strings.ContainsRune(".,;", lastRune(last.text))
}

func setHeading(run []pdfLine, level int) {
	for i := range run {
		run[i].level = continued
	}
	run[0].level = level
}

// markBookmarks returns how many it found. Only letters are compared, since a title
// may have its number in one place and not the other.
func markBookmarks(lines []pdfLine, outline []pdfium.Bookmark) (found int) {
	if len(outline) == 0 {
		return 0
	}
	type place struct {
		page    int
		letters string
	}
	runs := map[place][][]pdfLine{}
	for i, l := range lines {
		letters := ""
		for n := 0; n < maxHeadingLines && i+n < len(lines) && lines[i+n].page == l.page && len(letters) < maxHeadingBytes; n++ {
			more := lettersOf(lines[i+n].text)
			if more == "" {
				break
			}
			letters += more
			at := place{l.page, letters}
			runs[at] = append(runs[at], lines[i:i+n+1])
		}
	}
	for _, b := range outline {
		at := place{b.Page + 1, lettersOf(plainLetters(b.Title, ""))}
		if len(runs[at]) == 0 {
			continue
		}
		run := runs[at][0]
		runs[at] = runs[at][1:]
		if !slices.ContainsFunc(run, func(l pdfLine) bool { return l.level != 0 }) {
			setHeading(run, b.Level)
			found++
		}
	}
	return found
}

func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
