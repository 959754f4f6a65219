package assemble

import "fmt"

const (
	// maxAdded caps what one call adds to a conversation, which all later calls carry.
	maxAdded = 2000
	// minAdded is room for a few recalled lines and their fence.
	minAdded = 120
)

// A space is what a call's conversation leaves to its memories and passages, in tokens.
type space struct {
	// Taken is the prompt with its task state and no other insert, and Whole what that would
	// be with nothing pruned.
	Taken int `json:"taken"`
	Whole int `json:"whole"`
	State int `json:"state,omitempty"`
	// Recalled is what the call has spent on pruned lines.
	Recalled int `json:"recalled,omitempty"`

	Turns  int  `json:"turns"`
	Pruned bool `json:"pruned,omitempty"`
	// GoesOn says that later calls are to be expected, which would carry what this one adds.
	GoesOn bool `json:"goes_on,omitempty"`
}

func (j *job) measure(w *window) space {
	state := j.insertTokens(j.state)
	return space{
		Taken: w.fixed + w.Tokens + state, Whole: w.fixed + w.HistoryTokens + state, State: state,
		Turns: len(j.turns), Pruned: len(w.Pruned) > 0, GoesOn: len(j.Tools) > 0 || j.hasReply(),
	}
}

// room returns the most that a new question may add.
func (j *job) room() int { return j.capped(j.Budget - j.space.Taken) }

// capped returns how much of some room one call may spend. Only a lone question may fill
// it, and only if the caller chose the budget.
func (j *job) capped(room int) int {
	switch {
	case j.TailBudget != nil:
		return min(room, *j.TailBudget)
	case j.unbudgeted || j.space.GoesOn:
		return min(room, maxAdded)
	}
	return room
}

// recallShare returns how much of some room recalled lines may take. What was said in this
// conversation comes first, but leaves the other sources their part.
func recallShare(room int) int { return max(room/2, min(room, minAdded)) }

// limit names what sets [job.room].
func (j *job) limit() string {
	switch room := j.room(); {
	case room < j.Budget-j.space.Taken && j.TailBudget == nil:
		return fmt.Sprintf("the default tail_budget of %d", room)
	case room < j.Budget-j.space.Taken:
		return fmt.Sprintf("the tail_budget of %d", room)
	case j.unbudgeted:
		return "the model's window"
	}
	return fmt.Sprintf("the budget of %d", j.Budget)
}
