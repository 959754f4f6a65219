package transcript

import (
	"time"

	"github.com/winnow/winnow/internal/frontend/upstream"
)

// A Call is what a log says of one call of the model.
type Call struct {
	upstream.Usage
	// ID is the same in each log that holds the call, as a forked session's does.
	ID   string
	Time time.Time // zero if the log does not say
	// Reply counts the model's replies before this call's. It is -1 if the call's is not
	// among the messages, as when the agent had its history summarized.
	Reply int
}

func parseTime(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text) // zero stands for not known
	return t
}
