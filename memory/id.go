package memory

import "strconv"

// TurnID returns the id by which callers know a turn.
func TurnID(turn int64) string { return "t" + strconv.FormatInt(turn, 10) }
