package filter

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Kind is a way to read a value. Every value can be read as text, and some as more.
type Kind string

// The kinds. Their values are stored, as part of terms.
const (
	Any    Kind = ""
	Text   Kind = "t"
	Number Kind = "n"
	Date   Kind = "d"
)

// Terms returns the terms of metadata, a JSON object, sorted and each once. A term is
// short and in ASCII. It has a key, a kind and a value, and those of one key and kind
// sort as their numbers or dates do.
//
// Terms are stored, so a change to them needs a new format of the record.
func Terms(metadata string) []string {
	var terms []string
	for key, value := range gjson.Parse(metadata).ForEach {
		prefix := Field{key.Str, Any}.prefix()
		values := members(value)
		if len(values) == 0 {
			terms = append(terms, prefix) // the key exists all the same
		}
		for _, v := range values {
			text := v.String()
			terms = append(terms, prefix+string(Text)+short(text))
			if kind, r, ok := place(text); ok {
				terms = append(terms, prefix+string(kind)+r.From)
			}
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// Stamp places a thing in time, by a date or a number in its metadata. It is empty for a
// thing that has neither.
type Stamp string

// StampOf returns the latest date that metadata has under a key, or else its largest number.
func StampOf(metadata, key string) Stamp {
	terms := Terms(metadata)
	for _, kind := range []Kind{Date, Number} {
		r := Field{key, kind}.Range()
		if i, _ := slices.BinarySearch(terms, r.To); i > 0 && terms[i-1] > r.From {
			return Stamp(string(kind) + terms[i-1][len(r.From):])
		}
	}
	return ""
}

// Kind returns what a stamp was made of. Stamps of one kind sort from the oldest to the newest.
func (s Stamp) Kind() Kind { return Kind(s[:min(len(s), 1)]) }

// Range returns the range that holds all of a field's terms.
func (f Field) Range() Range { return Range{f.prefix(), f.prefix() + "~"} }

func (f Field) prefix() string { return short(f.Key) + string(f.Kind) }

// members returns a list's values, or the one value that is not a list.
func members(v gjson.Result) []gjson.Result {
	if v.IsArray() {
		return v.Array()
	}
	return []gjson.Result{v}
}

// maxShort keeps a term well within an entry of a B-tree.
const maxShort = 64

// short returns a name for text that is no other's, and begins no other's.
func short(text string) string {
	if quoted := strconv.QuoteToASCII(text); len(quoted) <= maxShort {
		return quoted
	}
	return fmt.Sprintf("#%x", sha256.Sum256([]byte(text)))
}

// place reads text as a number or a date, and returns the range that it covers in the
// order of its kind. A date covers its whole day.
func place(text string) (Kind, Range, bool) {
	if number, ok := sortableNumber(text); ok {
		return Number, Range{number, number + "!"}, true // which sorts before any further digit
	}
	if start, end, ok := parseDate(text); ok {
		return Date, Range{sortableTime(start), sortableTime(end)}, true
	}
	return Text, Range{}, false
}

var decimal = regexp.MustCompile(`^([+-]?)(\d*)\.?(\d*)(?:[eE]([+-]?\d{1,3}))?$`)

// maxNumber is the length of the longest float64 that is written without an exponent.
const maxNumber = 330

// sortableNumber rewrites a decimal so that its bytes sort as its value does: a sign, a
// magnitude, then the digits. It is exact, since ids too long for a float come as strings.
func sortableNumber(text string) (string, bool) {
	if len(text) > maxNumber {
		return "", false
	}
	parts := decimal.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		return "", false
	}
	digits := strings.TrimLeft(parts[2]+parts[3], "0")
	if digits == "" {
		return "1", true
	}
	exponent, _ := strconv.Atoi(parts[4]) // 0 if there is none
	size := fmt.Sprintf("%04d%s", 5000+exponent+len(digits)-len(parts[3]), strings.TrimRight(digits, "0"))
	if parts[1] != "-" {
		return "2" + size, true
	}
	// The larger comes first, and so does the longer of two that begin alike.
	return "0" + strings.Map(func(digit rune) rune { return '0' + '9' - digit }, size) + ":", true
}

// clocks are the ways in which ISO 8601 and databases write what follows a date.
var clocks = []string{"15:04:05Z07:00", "15:04:05", "15:04Z07:00", "15:04", "15:04:05Z0700", "15:04:05Z07", "15:04:05 Z07:00", "15:04:05 Z0700"}

// parseDate returns the period that a month, a day or an instant covers. Without a zone, it is in UTC.
func parseDate(text string) (start, end time.Time, ok bool) {
	const month = "2006-01"
	if len(text) < len(month) || text[4] != '-' {
		return start, end, false
	}
	if t, err := time.Parse(month, text); err == nil {
		return t, t.AddDate(0, 1, 0), true
	}
	if t, err := time.Parse(time.DateOnly, text); err == nil {
		return t, t.AddDate(0, 0, 1), true
	}
	text = strings.ToUpper(text)
	for _, separator := range []string{"T", " "} {
		for _, clock := range clocks {
			if t, err := time.Parse(time.DateOnly+separator+clock, text); err == nil {
				return t, t.Add(time.Nanosecond), true
			}
		}
	}
	return start, end, false
}

// sortableTime gives the year five digits, since the day after 9999-12-31 ends a range.
func sortableTime(t time.Time) string {
	t = t.UTC()
	return fmt.Sprintf("%05d%s", t.Year(), t.Format("0102150405.000000000"))
}
