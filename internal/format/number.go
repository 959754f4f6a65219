package format

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A numberFormat is as much of a cell's format as changes what its number means.
// Dates are written one way, whatever the workbook's, so that none is ambiguous.
type numberFormat struct {
	date, clock, percent bool
	digits               int // to pad to, as a postcode is
}

// An epoch says whether day 0 is in 1904, as in workbooks from old Macs.
type epoch bool

// formatLiterals matches what a format code shows as it is, and its colours and locale.
var formatLiterals = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^]hms][^]]*\]|\[magenta\]|general|am/pm`)
})

// readFormats returns the format of each style.
func readFormats(styles *node) []numberFormat {
	custom := map[int]numberFormat{}
	for n := range styles.child("numFmts").all("numFmt") {
		code := formatLiterals().ReplaceAllString(strings.ToLower(n.attr("formatCode")), "")
		f := numberFormat{clock: strings.ContainsAny(code, "hs"), percent: strings.Contains(code, "%")}
		f.date = strings.ContainsAny(code, "yd") || !f.clock && strings.Contains(code, "m")
		if strings.Trim(code, "0") == "" && len(code) <= 20 {
			f.digits = len(code)
		}
		custom[n.number("numFmtId")] = f
	}
	var formats []numberFormat
	for xf := range styles.child("cellXfs").all("xf") {
		id := xf.number("numFmtId")
		f, ok := custom[id]
		if !ok { // built in: ECMA-376, part 1, 18.8.30
			f.percent = id == 9 || id == 10
			f.date = 14 <= id && id <= 17 || id == 22 || 27 <= id && id <= 31 || 34 <= id && id <= 36 || 50 <= id && id <= 58
			f.clock = 18 <= id && id <= 22 || id == 32 || id == 33 || 45 <= id && id <= 47
		}
		formats = append(formats, f)
	}
	return formats
}

func (f numberFormat) show(value string, from epoch) string {
	const lastDay = 2958465 // 9999-12-31
	n, err := strconv.ParseFloat(value, 64)
	switch {
	case err != nil:
		return value
	case (f.date || f.clock) && 0 <= n && n <= lastDay:
		return f.showTime(n, from)
	case f.percent:
		return decimal(100*n) + "%"
	}
	s := decimal(n)
	if n >= 0 {
		s = strings.Repeat("0", max(f.digits-len(s), 0)) + s
	}
	return s
}

func (f numberFormat) showTime(days float64, from epoch) string {
	const day = 24 * 60 * 60
	seconds := int64(math.Round(days * day))
	start := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from {
		start = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 {
		start = start.AddDate(0, 0, 1) // Excel counts a 29 February 1900
	}
	t := time.Unix(start.Unix()+seconds, 0).UTC()
	switch {
	case !f.date: // may be a duration of more than a day
		return strconv.FormatInt(seconds/3600, 10) + t.Format(":04:05")
	case !f.clock || seconds%day == 0:
		return t.Format(time.DateOnly)
	}
	return t.Format(time.DateTime)
}

// decimal rounds to the 15 digits that Excel shows, so that 0.1+0.2 is 0.3.
func decimal(n float64) string {
	short := strconv.FormatFloat(n, 'g', 15, 64)
	if size := math.Abs(n); size < 1e-9 || size >= 1e21 {
		return short
	}
	n, _ = strconv.ParseFloat(short, 64) // it was just written
	return strconv.FormatFloat(n, 'f', -1, 64)
}
