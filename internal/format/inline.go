package format

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A look is as much of how text is set as changes what it says.
type look struct {
	shift  shift
	struck bool
}

// A shift moves text off its line.
type shift int8

const (
	lowered shift = -1
	raised  shift = 1
)

type run struct {
	look
	text []byte
}

// An inline collects a paragraph's text, and spells out its looks in the one way that
// every reader shares: 10^6, H₂O, V_max, ~~not~~ and 1/2. Raised digits are not
// Unicode's, which search takes for ordinary ones.
type inline struct {
	runs     []run
	spaceDue bool // before a letter or digit
}

func (in *inline) add(text string, l look) {
	if text == "" {
		return
	}
	if in.spaceDue && l.shift == 0 && isAlphanumeric(firstRune(text)) {
		text = " " + text
	}
	in.spaceDue = false
	// A space has no look of its own, and so does not divide a struck phrase.
	if n := len(in.runs); n > 0 && (in.runs[n-1].look == l || strings.TrimSpace(text) == "") {
		in.runs[n-1].text = append(in.runs[n-1].text, text...)
	} else {
		in.runs = append(in.runs, run{l, []byte(text)})
	}
}

// last returns the last character so far.
func (in *inline) last() (r rune) {
	if n := len(in.runs); n > 0 {
		r, _ = utf8.DecodeLastRune(in.runs[n-1].text)
	}
	return r
}

// apart adds text with a space on either side where it would touch a word or a number.
func (in *inline) apart(text string, l look) {
	if r := in.last(); isAlphanumeric(r) || r == ')' {
		in.add(" ", l)
	}
	in.add(text, l)
	in.spaceDue = true
}

// fraction keeps clear of its neighbours, so that one and a half is not 11/2.
func (in *inline) fraction(above, below string, l look) {
	in.apart(operand(above)+"/"+operand(below), l)
}

// scripts adds an index and a power, either of which may be empty.
func (in *inline) scripts(below, above string, l look) {
	in.add(strings.TrimSpace(below), look{lowered, l.struck})
	in.add(strings.TrimSpace(above), look{raised, l.struck})
}

func (in *inline) root(degree, of string, l look) {
	if degree = strings.TrimSpace(degree); degree != "" && degree != "2" {
		in.add("("+strings.TrimSpace(of)+")", l)
		in.scripts("", "1/"+operand(degree), l)
	} else {
		in.add("√("+strings.TrimSpace(of)+")", l)
	}
}

func (in *inline) String() string {
	var text strings.Builder
	for runs := in.runs; len(runs) > 0; {
		n := 1
		for n < len(runs) && runs[n].struck == runs[0].struck {
			n++
		}
		part := spellShifts(runs[:n])
		if runs[0].struck {
			part = eachLine(part, func(s string) string { return "~~" + s + "~~" })
		}
		text.WriteString(part)
		runs = runs[n:]
	}
	return text.String()
}

// eachLine changes what each line holds between its outer spaces.
func eachLine(text string, change func(string) string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if core := strings.TrimSpace(line); core != "" {
			line = strings.Replace(line, core, change(core), 1)
		}
		out.WriteString(line)
	}
	return out.String()
}

func spellShifts(runs []run) string {
	var out strings.Builder
	for i := 0; i < len(runs); i++ {
		text, before := string(runs[i].text), lastRune(out.String())
		switch {
		case runs[i].shift == 0:
		case isNumerator(runs[i:]):
			if text = strings.TrimSpace(text); unicode.IsDigit(before) {
				text = " " + text
			}
			i++
			text += strings.Replace(string(runs[i].text), "⁄", "/", 1)
			if strings.HasSuffix(text, "/") && i+1 < len(runs) {
				i++
				text += string(runs[i].text)
			}
		default:
			touches := i+1 < len(runs) && !unicode.IsSpace(lastRune(text)) && runs[i+1].shift == 0 && isAlphanumeric(firstRune(string(runs[i+1].text)))
			text = eachLine(text, func(s string) string { return spellShift(s, runs[i].shift, before, touches) })
		}
		out.WriteString(text)
	}
	return out.String()
}

// isNumerator reports whether runs start with a raised number, and go on with the slash
// of a fraction, or with an ordinary one and a lowered number.
func isNumerator(runs []run) bool {
	isWhole := func(i int, s shift) bool {
		return i < len(runs) && runs[i].shift == s && allDigits(strings.TrimSpace(string(runs[i].text)))
	}
	return len(runs) > 1 && isWhole(0, raised) && (firstRune(string(runs[1].text)) == '⁄' || string(runs[1].text) == "/" && isWhole(2, lowered))
}

var ordinalEndings = strings.Fields("st nd rd th er re ère ème nde º ª")

// spellShift spells text that is off the line. It touches if a letter or digit comes right after it.
func spellShift(text string, s shift, before rune, touches bool) string {
	switch {
	case s == lowered && allDigits(text) && (unicode.IsLetter(before) || before == ')'): // search finds H₂O by H2O
		return strings.Map(func(r rune) rune { return r - '0' + '₀' }, text)
	case text[0] == '[' && lastRune(text) == ']',
		!strings.ContainsFunc(text, isAlphanumeric) && !strings.ContainsAny(text, "+-−∞"),
		s == raised && unicode.IsDigit(before) && slices.Contains(ordinalEndings, text):
		return text // cannot be misread: [3], †, 1st
	case isPhrase(text): // small print, or a line that was moved to fit
		if isAlphanumeric(before) {
			text = " " + text
		}
		if touches {
			text += " "
		}
		return text
	}
	sign := "^"
	if s == lowered {
		sign = "_"
	}
	if touches || !isTerm(strings.TrimLeft(text, "+-−")) {
		text = "(" + text + ")"
	}
	return sign + text
}

// isPhrase reports whether text has more words than any power or index.
func isPhrase(text string) bool {
	words := 0
	for word := range strings.FieldsSeq(text) {
		if len(lettersOf(word)) > 2 {
			words++
		}
	}
	return words > 3
}

// operand puts in brackets what is more than one number or name.
func operand(text string) string {
	if text = strings.TrimSpace(text); isTerm(text) {
		return text
	}
	return "(" + text + ")"
}

func isTerm(text string) bool {
	inNumber := func(r rune) bool { return unicode.IsDigit(r) || r == '.' }
	inName := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) || '₀' <= r && r <= '₉' }
	return utf8.RuneCountInString(text) == 1 || strings.TrimFunc(text, inNumber) == "" || strings.TrimFunc(text, inName) == "" ||
		text[0] == '(' && strings.IndexByte(text, ')') == len(text)-1
}

func checkbox(checked bool) string {
	if checked {
		return "☒"
	}
	return "☐"
}

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}
