package memory

import (
	"fmt"
	"strings"
	"time"
)

// timeLayouts are the spellings of a time. Each may have a space for its T.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly}

// ParseTime reads a date, or a date and a time. It is in the given zone unless it names its own.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, strings.Replace(strings.TrimSpace(text), " ", "T", 1), zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf(`%.40q is not a time such as "2024-05-08" or "2024-05-08T13:56:00Z"`, text)
}

// onClock returns t as the user's clock showed it. A time that was given with an offset
// says that itself. One in UTC is moved to the user's zone, unless it is a bare date.
func onClock(t time.Time, zone *time.Location) time.Time {
	if _, offset := t.Zone(); offset != 0 || t.Equal(midnight(t)) {
		return t
	}
	return t.In(zone)
}

// sameClock returns the time at which a zone's clocks show what t's does.
func sameClock(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}
