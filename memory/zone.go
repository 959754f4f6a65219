package memory

import "time"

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
