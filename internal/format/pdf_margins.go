package format

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	// marginShare is how much of a page's top and bottom may be margin. Books printed
	// on letter paper come close to it.
	marginShare = 0.15
	// minRepeats is the fewest pages on which a running header appears.
	minRepeats = 3
)

// dropMargins drops page numbers and a table of contents, and keeps running headers
// and footers only where they first appear.
func dropMargins(pages []pdfPage) {
	margins := make([]map[int][]string, len(pages))
	counts := map[string]int{}
	for p, page := range pages {
		margins[p] = map[int][]string{}
		for _, i := range marginLines(page) {
			margins[p][i] = marginKeys(page.lines[i], p)
			for _, key := range margins[p][i] {
				counts[key]++
			}
		}
	}
	seen := map[string]bool{}
	for p, page := range pages {
		var lines []pdfLine
		for i, l := range page.lines {
			keys := margins[p][i]
			text := l.text
			k := slices.IndexFunc(keys, func(key string) bool { return counts[key] >= max(min(minRepeats, len(pages)), 2) })
			isNumber := keys != nil && strings.Trim(text, "0123456789-– ") == "" && (k >= 0 || len(text) <= 3)
			if isNumber || keys != nil && isRoman(text) || isContents(text) || k >= 0 && seen[keys[k]] {
				continue
			}
			if k >= 0 {
				seen[keys[k]] = true
			}
			lines = append(lines, l)
		}
		pages[p].lines = lines
	}
}

func isRoman(text string) bool { return len(text) <= 6 && strings.Trim(text, "ivx") == "" }

// isContents reports whether a line leads by dots to a page number. It would be found in
// place of the heading that it names. Only TeX's spaced dots count, since a price
// list has close ones.
func isContents(text string) bool {
	title := strings.TrimRight(text, "0123456789")
	return title != text && strings.HasSuffix(title, " . . . . . ")
}

// marginLines returns the few lines at a page's top and foot that a gap sets apart from
// the rest, and that are no larger than the rest, as a slide's title is.
func marginLines(page pdfPage) (margin []int) {
	const most = 3
	order := make([]int, len(page.lines))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(page.lines[i].y, page.lines[j].y) })
	for range 2 {
		apart := 0
		for n := 0; n < most && n+1 < len(order); n++ {
			l, inner := page.lines[order[n]], page.lines[order[n+1]]
			if min(l.y, page.height-l.y) > marginShare*page.height || l.size > headingScale*page.lines[order[len(order)/2]].size && l.size > 12 {
				break
			}
			if math.Abs(l.y-inner.y) > 1.8*l.size {
				apart = n + 1
			}
		}
		margin = append(margin, order[:apart]...)
		slices.Reverse(order)
	}
	return margin
}

// marginKeys returns what a line would share with its repeats on other pages: its
// height and its words, of which one may be a number that goes up with the page's.
func marginKeys(l pdfLine, page int) []string {
	words := strings.Fields(l.text)
	key := func() string { return fmt.Sprint(math.Round(l.y/4), words) }
	keys := []string{key()}
	for i, word := range words {
		number, total, _ := strings.Cut(word, "/")
		// In the middle of a sentence, a number is more likely to be what the line says.
		placed := i == 0 || i == len(words)-1 || len(words) <= 3 || strings.EqualFold(words[i-1], "page") && words[i+1] == "of"
		if n, err := strconv.Atoi(number); err == nil && placed && len(keys) < 8 {
			words[i] = fmt.Sprintf("#%d/%s", n-page, total)
			keys = append(keys, key())
			words[i] = word
		}
	}
	return keys
}
