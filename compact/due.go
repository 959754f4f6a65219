package compact

import (
	"regexp"
	"slices"

	"github.com/winnow/winnow/chat"
)

// Due is a compaction that the caller has decided on, though the history fits.
type Due struct {
	// At is the length of the history at which it happens.
	At int `json:"at"`
	// Keep, unless 0, makes it go down to a working window, however large the budget is:
	// about Keep tokens of older turns and, word for word, the newest steps and the files
	// that they work on, in up to three times as many.
	Keep int `json:"keep,omitempty"`
	// Ahead only plans for such a compaction, so that a model can write its summary: see [Job].
	Ahead bool `json:"ahead,omitempty"`
}

// dueBy returns the part of Due that a history of this length has reached.
func (opts Options) dueBy(length int) []Due {
	n := 0
	for n < len(opts.Due) && opts.Due[n].At <= length {
		n++
	}
	return opts.Due[:n]
}

// carryOut does what has fallen due.
func (c *compactor) carryOut(d Due) {
	if d.Keep > 0 {
		// What is in hand is pinned meanwhile, and the rest is given a room of its own.
		held := c.inHand(d.Keep)
		c.setTenure(held, chat.Always)
		c.workingRoom = 2 * d.Keep // of which a compaction frees about half
		defer func() {
			c.workingRoom = 0
			c.setTenure(held, chat.Ordinary)
		}()
	}
	if d.Ahead {
		c.planAhead()
	} else {
		c.compact()
	}
}

// setTenure sets that of the steps at some positions.
func (c *compactor) setTenure(positions map[int]bool, tenure chat.Tenure) {
	for i, s := range c.Steps {
		if positions[s.position()] && s.Entries[0].Message.Role() == chat.Assistant {
			c.Steps[i].Tenure = tenure
		}
	}
	c.measure()
}

// handSteps is how many of the newest replies say what is being worked on.
const handSteps = 8

// fileName matches the last part of a path, if it has an extension.
var fileName = regexp.MustCompile(`[\pL\pN_-]{2,}\.\pL\w{0,5}\b`)

// inHand returns the positions of the replies that a working window keeps whole, with their
// results: the newest, and older ones that showed a file which those name.
func (c *compactor) inHand(keep int) map[int]bool {
	held, named, shown := map[int]bool{}, map[string]bool{}, map[string]int{}
	room := min(3*keep, c.roomFraction(0.25))
	forFiles := room * 2 / 3
	replies := 0
	for _, s := range slices.Backward(c.Steps) {
		if s.pinned() || s.Entries[0].Message.Role() != chat.Assistant {
			continue
		}
		replies++
		files, tokens := s.files(), s.tokens()
		// An edit or a search shows little of a file, so the step that showed most of it stays too.
		showsMore := slices.ContainsFunc(files, func(f string) bool { return named[f] && tokens > shown[f] })
		// The model has yet to read the results of the last reply, so those stay whatever their size.
		if replies == 1 || replies <= handSteps && room-tokens >= forFiles || showsMore && tokens <= room {
			held[s.position()] = true
			room = max(room-tokens, 0)
			for _, f := range files {
				shown[f] = max(shown[f], tokens)
			}
		}
		if replies <= handSteps {
			for _, f := range files {
				named[f] = true
			}
		}
	}
	return held
}

// files returns the names of the files in the short arguments of a step's calls. A long
// argument is a text, and what it mentions is not being worked on.
func (s step) files() (names []string) {
	const short = 300
	for _, call := range s.calls() {
		for _, arg := range argsOf(call) {
			if len(arg.Value) <= short {
				names = append(names, fileName.FindAllString(arg.Value, -1)...)
			}
		}
	}
	return names
}
