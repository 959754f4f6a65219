package budget

import (
	"regexp"
	"strings"
	"time"
)

// Rules are what a model asks of a prompt, where models of one wire form differ.
type Rules struct {
	// BindsThinking says that a block of thinking is refused once anything before it has changed.
	BindsThinking bool
	// InstructionsFirst says that no system message may stand in mid-conversation.
	InstructionsFirst bool
	// Breakpoints says that the cache matches only at the ends of earlier prompts,
	// and at OpenAI's breakpoints, which earlier models refuse.
	Breakpoints bool
	// MinCached is the fewest tokens in a prefix that is cached.
	MinCached int
	// CacheLife is how long after a call the provider may still have its prompt, unless
	// a mark asks for longer.
	CacheLife time.Duration
}

// claudeLine takes what is between "claude-" and the version.
var claudeLine = regexp.MustCompile(`^claude-([a-z]*)`)

// RulesFor goes by a model's name and version, so it holds for those that no table has yet.
func RulesFor(model string) Rules {
	rules := Rules{MinCached: 1024, CacheLife: time.Hour}
	name := plainest(model)
	r, numbered := releaseOf(name)
	if !numbered || namedAfterClaude.MatchString(model) {
		return rules
	}
	since := func(major, minor int) bool { return r.major > major || r.major == major && r.minor >= minor }
	rules.Breakpoints = strings.HasPrefix(name, "gpt-") && since(5, 6)
	if rules.Breakpoints {
		rules.CacheLife = 30 * time.Minute
	}
	claude := claudeLine.FindStringSubmatch(name)
	if claude == nil {
		return rules
	}
	rules.CacheLife = 5 * time.Minute
	line := claude[1]
	fable := line == "fable" || line == "mythos"
	rules.BindsThinking = since(5, 5) || fable && since(5, 1)
	rules.InstructionsFirst = !since(5, 5) && !fable && (line != "opus" || !since(4, 8))
	switch {
	case since(5, 5), since(5, 0) && line != "sonnet":
		rules.MinCached = 512
	case line == "haiku", line == "opus" && since(4, 5) && !since(4, 7):
		rules.MinCached = 4096
	case line == "opus" && since(4, 7) && !since(4, 8):
		rules.MinCached = 2048
	}
	return rules
}
