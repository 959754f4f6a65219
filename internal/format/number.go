package format

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// show returns a cell's or a chart's number as its format has it.
func (f numberFormat) show(value string, from epoch) string {
	n, err := strconv.ParseFloat(value, 64)
	switch {
	case err != nil || math.IsInf(n, 0) || math.IsNaN(n):
		return value
	case len(f) == 0:
		return decimal(n)
	case f.hides():
		return ""
	case f[0].isTime():
		return f[0].showTime(n, from)
	}
	s := f.sectionFor(n)
	text := s.show(math.Abs(n))
	if n > 0 {
		return text
	}
	// Colours and brackets are ways to write a minus, and a dash is one to write a zero.
	// Any other text of a section, such as "Cr" or "free", says it better than a sign.
	usual := f[0]
	if usual.applies != nil {
		usual = s
	}
	if words := s.words(); words != "" && words != usual.words() {
		return text
	}
	if text = strings.TrimPrefix(usual.show(math.Abs(n)), "+"); n == 0 {
		return text
	}
	return "-" + strings.Replace(text, " ("+decimal(-n)+")", " ("+decimal(n)+")", 1)
}

// words returns the section's text, without its signs and padding.
func (s formatSection) words() string {
	var words strings.Builder
	for _, t := range s.tokens {
		if t.kind == literalToken {
			words.WriteString(strings.Trim(t.text, "()-−–—+ "))
		}
	}
	return words.String()
}

// showText returns a cell's text as the format's section for text has it.
func (f numberFormat) showText(text string) string {
	if len(f) == 4 && len(f[3].tokens) == 0 {
		return ""
	}
	if len(f) == 0 || !f[len(f)-1].has(textToken) {
		return text
	}
	var out strings.Builder
	rest := text // for the first "@" alone, so that a format cannot multiply it
	for _, t := range f[len(f)-1].tokens {
		if t.kind == textToken {
			t.text, rest = rest, ""
		}
		out.WriteString(t.text)
	}
	return out.String()
}

// hides reports whether the format is ";;;", which shows nothing.
func (f numberFormat) hides() bool {
	return len(f) > 1 && !slices.ContainsFunc(f[:min(len(f), 3)], func(s formatSection) bool { return len(s.tokens) > 0 })
}

func (f numberFormat) sectionFor(n float64) formatSection {
	f = f[:min(len(f), 3)]
	if f[0].applies != nil {
		for _, s := range f {
			if s.applies == nil || s.applies(n) {
				return s
			}
		}
		return formatSection{tokens: []token{{kind: generalToken}}}
	}
	switch {
	case n < 0 && len(f) > 1 && !f[1].has(textToken):
		return f[1]
	case n == 0 && len(f) > 2 && !f[2].has(textToken):
		return f[2]
	}
	return f[0]
}

// show writes a number that is not negative. A format that only rounds it or groups its
// digits says nothing, and the whole number is kept. Any other is followed.
func (s formatSection) show(n float64) string {
	whole, fraction, _ := strings.Cut(s.pattern(), ".")
	switch {
	case s.has(percentToken):
		return s.around(decimal(100 * n))
	case s.has(generalToken) || s.has(textToken) || s.has(exponentToken) || n >= 1e21:
		return s.around(decimal(n))
	case s.has(slashToken):
		return s.showFraction(n)
	case !s.has(digitToken):
		return s.around("")
	}
	// Each comma after the digits divides by a thousand.
	scale := math.Pow(1000, float64(len(whole)-len(strings.TrimRight(whole, ","))+strings.Count(fraction, ",")))
	places := len(strings.ReplaceAll(fraction, ",", ""))
	if s.words() == "" && scale == 1 && !s.dividesDigits() {
		digits, decimals, _ := strings.Cut(decimal(n), ".")
		digits = strings.Repeat("0", max(strings.Count(whole, "0")-len(digits), 0)) + digits
		return s.around(strings.TrimSuffix(digits+"."+decimals, "."))
	}
	shown := roundTo(n/scale, places)
	text := s.fill(strconv.FormatFloat(shown, 'f', places, 64), strings.Contains(strings.TrimRight(whole, ","), ","))
	return withExact(text, n, shown)
}

// roundTo rounds halves up, as Excel does, where strconv would round 1.005 down.
func roundTo(n float64, places int) float64 {
	power := math.Pow10(min(places, 30))
	scaled, _ := strconv.ParseFloat(strconv.FormatFloat(n*power, 'g', 15, 64), 64) // it was just written
	return math.Round(scaled) / power
}

// withExact adds the number itself where what is shown is far from it: "1.2M (1234567)".
func withExact(text string, n, shown float64) string {
	const tolerance = 0.02
	if math.Abs(n-shown) > tolerance*n && n > 1e-9 {
		return text + " (" + decimal(n) + ")"
	}
	return text
}

// pattern returns the section's placeholders, commas and point.
func (s formatSection) pattern() string {
	var pattern strings.Builder
	for _, t := range s.tokens {
		if t.kind == digitToken || t.kind == commaToken || t.kind == pointToken {
			pattern.WriteString(t.text)
		}
	}
	return pattern.String()
}

// extent returns the tokens from the first that stands for the number up to the last.
func (s formatSection) extent() (start, end int) {
	for i, t := range s.tokens {
		if t.kind != literalToken && t.kind != percentToken {
			if end == 0 {
				start = i
			}
			end = i + 1
		}
	}
	return start, end
}

// dividesDigits reports whether there is text among the digits, as in a phone number.
func (s formatSection) dividesDigits() bool {
	start, end := s.extent()
	return formatSection{tokens: s.tokens[start:end]}.has(literalToken)
}

// around puts the section's text before and after a number.
func (s formatSection) around(number string) string {
	start, end := s.extent()
	return oneLine(spell(s.tokens[:start]) + number + spell(s.tokens[end:]))
}

func spell(tokens []token) string {
	var text strings.Builder
	for _, t := range tokens {
		text.WriteString(t.text)
	}
	return text.String()
}

// fill puts a number's digits in the placeholders: those before the point from the
// right, with any that are left over in the first.
func (s formatSection) fill(number string, grouped bool) string {
	digits, decimals, _ := strings.Cut(number, ".")
	for i := len(digits) - 3; grouped && i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	tokens := slices.Clone(s.tokens)
	point := slices.IndexFunc(tokens, func(t token) bool { return t.kind == pointToken })
	if point < 0 {
		point = len(tokens)
	}
	first, _ := s.extent()
	for i := point - 1; i >= first; i-- {
		switch t := &tokens[i]; {
		case t.kind == commaToken:
			t.text = ""
		case t.kind != digitToken:
		case digits != "":
			t.text, digits = digits[len(digits)-1:], digits[:len(digits)-1]
		case t.text != "0":
			t.text = ""
		}
	}
	decimals = strings.TrimRight(decimals, "0")
	shown := false
	for i := point + 1; i < len(tokens); i++ {
		switch t := &tokens[i]; {
		case t.kind == digitToken && decimals != "":
			t.text, decimals = decimals[:1], decimals[1:]
			shown = true
		case t.kind == digitToken && t.text == "0":
			shown = true
		case t.kind != literalToken:
			t.text = ""
		}
	}
	if !shown && point < len(tokens) {
		tokens[point].text = ""
	}
	return oneLine(spell(tokens[:first]) + digits + spell(tokens[first:]))
}

// showFraction writes the nearest fraction that the format has room for.
func (s formatSection) showFraction(n float64) string {
	slash := slices.IndexFunc(s.tokens, func(t token) bool { return t.kind == slashToken })
	below := s.tokens[slash].text[1:]
	least, err := strconv.Atoi(below)
	most := least
	if err != nil || least < 1 || least > 1e6 {
		least, most = 1, int(math.Pow10(min(len(below), 3)))-1
	}
	whole := 0.0
	if s.dividesDigits() {
		whole = math.Floor(n)
	}
	top, bottom := 0.0, math.Inf(1)
	for d := float64(least); d <= float64(most); d++ {
		if t := math.Round((n - whole) * d); d == float64(least) || math.Abs(t/d-(n-whole)) < math.Abs(top/bottom-(n-whole))-1e-12 {
			top, bottom = t, d
		}
	}
	shown := whole + top/bottom
	text := decimal(top) + "/" + decimal(bottom)
	if shown == math.Floor(shown) {
		text = decimal(shown)
	} else if whole > 0 {
		text = decimal(whole) + " " + text
	}
	return withExact(s.around(text), n, shown)
}

// decimal rounds to the 15 digits that Excel shows, so that 0.1+0.2 is 0.3. A whole
// number may be an id, and keeps all that it has.
func decimal(n float64) string {
	if n == math.Trunc(n) && math.Abs(n) < 1<<53 {
		return strconv.FormatFloat(n, 'f', 0, 64)
	}
	short := strconv.FormatFloat(n, 'g', 15, 64)
	if size := math.Abs(n); size < 1e-9 || size >= 1e21 {
		return short
	}
	n, _ = strconv.ParseFloat(short, 64) // it was just written
	return strconv.FormatFloat(n, 'f', -1, 64)
}
