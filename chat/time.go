package chat

import (
	"fmt"
	"strings"
	"time"
)

// timeLayouts are the spellings of a time. Each may have a space for its T.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly}

// ParseTime reads when something was said: a date, or a date and a time. That is in the given
// zone unless it names its own.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, strings.Replace(strings.TrimSpace(text), " ", "T", 1), zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf(`%.40q is not a time such as "2024-05-08" or "2024-05-08T13:56:00Z"`, text)
}
