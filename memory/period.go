package memory

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// A period is a range of time that a question names. Its end is exclusive.
type period struct {
	start, end time.Time
}

const (
	monthNames   = `january|february|march|april|may|june|july|august|september|october|november|december|jan|feb|mar|apr|jun|jul|aug|sept|sep|oct|nov|dec`
	weekdayNames = `sunday|monday|tuesday|wednesday|thursday|friday|saturday`
	amount       = `(\d{1,3}|a couple of|a couple|couple of|a few|few|several|an?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)`
	unitNames    = `(day|week|month|year)`
	month        = `(` + monthNames + `)\.?`
	dayOfMonth   = `(\d{1,2})(?:st|nd|rd|th)?`
	year         = `((?:19|20)\d\d)`
	maybeYear    = `(?:,? ?` + year + `)?`
)

// A phrase is one way of naming a period, in English. It gets the groups that its
// pattern captured.
type phrase struct {
	pattern *regexp.Regexp
	read    func(groups []string, now time.Time) period
}

func wholeWords(pattern string) *regexp.Regexp { return regexp.MustCompile(`\b` + pattern + `\b`) }

// phrases go from the most specific to the least. They are compiled on first use,
// since most commands never need them.
var phrases = sync.OnceValue(func() []phrase {
	return []phrase{
		{wholeWords(year + `[-/](\d\d?)[-/](\d\d?)`), func(g []string, now time.Time) period {
			return date(g[0], time.Month(number(g[1])), g[2], now)
		}},
		{wholeWords(dayOfMonth + `(?: of)? ` + month + maybeYear), func(g []string, now time.Time) period {
			return date(g[2], monthOf(g[1]), g[0], now)
		}},
		{wholeWords(month + ` (?:the )?` + dayOfMonth + maybeYear), func(g []string, now time.Time) period {
			return date(g[2], monthOf(g[0]), g[1], now)
		}},
		{wholeWords(month + `,?(?: of)? ` + year), func(g []string, now time.Time) period {
			return months(number(g[1]), monthOf(g[0]), 1, now)
		}},
		{wholeWords(`(spring|summer|autumn|fall|winter)(?: of)? ` + year), func(g []string, now time.Time) period {
			return months(number(g[1]), seasons[g[0]], 3, now)
		}},
		{wholeWords(month + `(?: of)? last year`), func(g []string, now time.Time) period {
			return months(now.Year()-1, monthOf(g[0]), 1, now)
		}},
		// Alone, May and March are verbs too, so they need a word before them.
		{wholeWords(`(last|this|in|during|of|early|late|mid|since|from)[ -]` + month), func(g []string, now time.Time) period {
			return latestMonths(monthOf(g[1]), 1, g[0] == "last", now)
		}},
		{wholeWords(`(last|this|in|in the|during the|over the) (spring|summer|autumn|fall|winter)`), func(g []string, now time.Time) period {
			return latestMonths(seasons[g[1]], 3, g[0] == "last", now)
		}},
		{wholeWords(amount + ` ` + unitNames + `s? ago`), func(g []string, now time.Time) period {
			// People round: "two weeks ago" is any day within half a week of it.
			least, most := amountOf(g[0])
			half := unitLengths[g[1]] / 2
			if g[1] == "day" {
				return period{subtract(midnight(now), most, "day"), subtract(midnight(now), least-1, "day")}
			}
			return period{subtract(now, most, g[1]).Add(-half), subtract(now, least, g[1]).Add(half)}
		}},
		{wholeWords(`(?:last|past|previous) ` + amount + ` ` + unitNames + `s?`), func(g []string, now time.Time) period {
			_, most := amountOf(g[0])
			return period{subtract(midnight(now), most, g[1]), now}
		}},
		{wholeWords(`(?:the last|past) ` + unitNames), func(g []string, now time.Time) period {
			return period{subtract(midnight(now), 1, g[0]), now}
		}},
		{wholeWords(`(last|this) ` + unitNames), func(g []string, now time.Time) period {
			start := startOf(g[1], now)
			if g[0] == "this" {
				return period{start, now}
			}
			return period{subtract(start, 1, g[1]), start}
		}},
		{wholeWords(`this weekend`), func(_ []string, now time.Time) period {
			saturday := startOf("week", now).AddDate(0, 0, 5)
			return period{saturday, saturday.AddDate(0, 0, 2)}
		}},
		{wholeWords(`(?:last|past|over the|at the) weekend`), func(_ []string, now time.Time) period {
			saturday := lastWeekday(time.Sunday, now).AddDate(0, 0, -1)
			return period{saturday, saturday.AddDate(0, 0, 2)}
		}},
		{wholeWords(`(?:last|past|on) (` + weekdayNames + `)`), func(g []string, now time.Time) period {
			return wholeDay(lastWeekday(time.Weekday(slices.Index(strings.Split(weekdayNames, "|"), g[0])), now))
		}},
		{wholeWords(`day before yesterday`), func(_ []string, now time.Time) period { return wholeDay(now.AddDate(0, 0, -2)) }},
		{wholeWords(`(?:yesterday|last night)`), func(_ []string, now time.Time) period { return wholeDay(now.AddDate(0, 0, -1)) }},
		{wholeWords(`(?:earlier today|this morning)`), func(_ []string, now time.Time) period { return wholeDay(now) }},
		{wholeWords(`(?:in|during|of|since|early|late) ` + year), func(g []string, now time.Time) period {
			return months(number(g[0]), time.January, 12, now)
		}},
	}
})

// maxDateScan is how much of a question is read for dates.
const maxDateScan = 2000

// periodOf returns the period that a question names, read against now. If it
// names several in one way, as in "between May 3 and June 9", that spans them all.
func periodOf(question string, now time.Time) (whole period, ok bool) {
	question = strings.Join(strings.Fields(strings.ToLower(question[:min(len(question), maxDateScan)])), " ")
	for _, ph := range phrases() {
		for _, at := range ph.pattern.FindAllStringSubmatchIndex(question, -1) {
			groups := ph.pattern.FindStringSubmatch(question[at[0]:at[1]])[1:]
			p := ph.read(groups, now)
			if strings.HasPrefix(question[at[0]:], "since ") || strings.HasSuffix(question[:at[0]], "since ") {
				p.end = later(p.end, now)
			}
			if ok {
				p = period{earlier(p.start, whole.start), later(p.end, whole.end)}
			}
			whole = p
			ok = true
		}
		if ok {
			break
		}
	}
	return whole, ok
}
