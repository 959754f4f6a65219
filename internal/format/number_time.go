package format

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// An epoch says whether day 0 is in 1904, as in workbooks from old Macs.
type epoch bool

const secondsPerDay = 24 * 60 * 60

func (s formatSection) isTime() bool { return s.has(timeToken) }

// showTime writes a number of days as a date, a time or a duration. Each is written one
// way, whatever the file's, so that none is ambiguous.
func (s formatSection) showTime(days float64, from epoch) string {
	const lastDay = 2958465 // 9999-12-31
	var units string
	for _, t := range s.tokens {
		if t.kind == timeToken && !strings.Contains(t.text, "/") {
			units += t.text
		}
	}
	elapsed := strings.Contains(units, "[")
	clock := elapsed || strings.ContainsAny(units, "hs")
	dated := strings.Contains(units, "y") || strings.Contains(units, "mmm") || !clock
	perDay := map[string]float64{"[h]": 24, "[hh]": 24, "[m]": 24 * 60, "[mm]": 24 * 60, "[s]": secondsPerDay, "[ss]": secondsPerDay}[units]
	switch {
	case dated && clock && 0 <= days && days < 1 && !bool(from): // there is no day 0
		return duration(days, 0)
	case math.Abs(days) > lastDay || dated && (days < 0 || days < 1 && !bool(from)):
		return decimal(days)
	case perDay > 0: // a count of one unit, which the cell or its header names
		return s.around(decimal(roundTo(days*perDay, 3)))
	case elapsed || !dated && days < 366: // past that, a clock is showing the time of a date
		return duration(days, strings.Count(s.pattern(), "0"))
	}
	start := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from {
		start = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 {
		start = start.AddDate(0, 0, 1) // Excel counts a 29 February 1900
	}
	seconds := int64(math.Round(days * secondsPerDay))
	switch t := time.Unix(start.Unix()+seconds, 0).UTC(); {
	case clock && seconds%secondsPerDay != 0:
		return t.Format(time.DateTime)
	default:
		return t.Format(time.DateOnly)
	}
}

// duration writes hours, minutes and seconds, with up to three decimal places.
func duration(days float64, places int) string {
	places = min(places, 3)
	seconds := roundTo(math.Abs(days)*secondsPerDay, places)
	whole := int64(seconds)
	text := fmt.Sprintf("%d:%02d:%02d", whole/3600, whole/60%60, whole%60) + fmt.Sprintf("%.*f", places, seconds-float64(whole))[1:]
	if days < 0 {
		return "-" + text
	}
	return text
}
