package compact

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/winnow/winnow/chat"
)

// A compactor advances a compaction state during one call of [Fold].
type compactor struct {
	state
	opts Options

	total           int  // tokens in the steps, the summary and the bridges
	pinnedTokens    int  // tokens in pinned steps
	whileRoomTokens int  // the part of those that is pinned only while there is room
	latestTokens    int  // tokens in the latest user message, unless pinned
	untouched       bool // the whole history fits, so none of it is pruned

	workingRoom int // if not 0, all that the steps which are not required may take

	// These two last for one compaction.
	focus focus
	acts  acts

	landmark  *Checkpoint
	originals []Original
	missed    []string
}

func newCompactor(from *Checkpoint, turns []Turn, opts Options) (*compactor, error) {
	if opts.Counter == nil || opts.Budget <= 0 || opts.Fixed < 0 || opts.Reserve < 0 {
		return nil, errors.New("compact: options need a Counter, a Budget above 0, and no negative Fixed or Reserve")
	}
	c := &compactor{opts: opts, state: state{Shape: shapeOf(opts), Task: -1, Latest: -1}}
	room := opts.Budget - opts.Fixed
	if from != nil {
		if from.state.Shape != c.Shape || !slices.Equal(from.state.Due, opts.dueBy(from.Next())) || opts.KeepWhole && from.state.HistoryTokens <= room {
			return nil, ErrStale
		}
		c.state = from.state.clone()
		c.measure()
	}
	for i, t := range turns {
		if c.Format == "" {
			c.Format = t.Message.Format()
		}
		if t.Message.IsZero() || t.Message.Format() != c.Format {
			return nil, fmt.Errorf("compact: message %d is not in the %q form of the others", c.Next+i, c.Format)
		}
	}
	c.untouched = from == nil && opts.KeepWhole && c.fits(turns, room)
	return c, nil
}

// fits reports whether turns, once mended, cost at most room.
func (c *compactor) fits(turns []Turn, room int) bool {
	for len(turns) > 0 && room >= 0 {
		g := nextGroup(turns, 0)
		room -= c.count(g)
		turns = turns[g.length:]
	}
	return room >= 0
}

// count sets the tokens of each entry in g, and returns their sum.
func (c *compactor) count(g group) int {
	total := 0
	for _, s := range g.steps {
		for i, e := range s.Entries {
			m := e.Message.Message
			if !e.dropped.IsZero() {
				e = c.pruned(c.withMessage(e, e.dropped, e.Form))
				e.dropped = chat.Message{}
				m = m.WithPostscript(c.attachmentsNote(e))
			}
			s.Entries[i] = c.withMessage(e, m, e.Form)
		}
		total += s.tokens()
	}
	return total
}

// add appends a group, made from turns, and compacts if it no longer all fits.
func (c *compactor) add(g group, turns []Turn) {
	for _, t := range turns {
		sum := t.Message.Checksum()
		c.Digest = sha256.Sum256(append(sum[:], c.Digest[:]...))
	}
	c.Next += len(turns)
	tokens := c.count(g)
	c.total += tokens
	c.HistoryTokens += tokens
	for _, s := range g.steps {
		s.End = c.Next
		s.Digest = c.Digest
		switch first := s.Entries[0]; {
		case first.Person:
			c.joinTask(&s)
			c.Latest = s.position()
			c.latestTokens = 0
		case !first.Message.IsInstruction():
			c.TaskRoom = 0
		case c.Task < 0:
			s.Tenure = chat.Always
		}
		c.Steps = append(c.Steps, s)
		c.measureRequired(s)
		c.release()
	}
	reached := len(c.Due)
	c.Due = c.opts.dueBy(c.Next)
	switch {
	case c.pinnedTokens > c.Shape.Budget: // nothing can make this fit, so only count for the error
	case len(c.Due) > reached && c.total <= c.limit() && !c.untouched:
		c.carryOut(c.Due[len(c.Due)-1])
	case c.total <= c.limit():
		c.planAhead()
	case !c.untouched:
		c.compact()
	}
}

// maxTaskMessages is enough for an agent that sends the project's rules and its
// surroundings as user messages, ahead of the user's own.
const maxTaskMessages = 4

// joinTask makes a user's message a part of the task, if nothing has been answered yet.
func (c *compactor) joinTask(s *step) {
	if c.Task < 0 {
		c.TaskRoom = maxTaskMessages
	}
	if c.TaskRoom == 0 {
		return
	}
	c.TaskRoom--
	c.Task = s.position()
	if tokens := c.TaskTokens + s.tokens(); 3*tokens <= c.Shape.Budget {
		c.TaskTokens, s.Tenure = tokens, chat.Always
	}
}

// measure recomputes the token totals from the state.
func (c *compactor) measure() {
	c.total = c.Summary.Size + c.Summary.Bridges
	c.pinnedTokens = 0
	c.whileRoomTokens = 0
	c.latestTokens = 0
	for _, s := range c.Steps {
		c.total += s.tokens()
		c.measureRequired(s)
	}
}

func (c *compactor) measureRequired(s step) {
	if s.Tenure == chat.WhileRoom {
		c.whileRoomTokens += s.tokens()
	}
	if s.pinned() {
		c.pinnedTokens += s.tokens()
	} else if c.required(s) {
		c.latestTokens = s.tokens()
	}
}

// required reports whether s must arrive word for word.
func (c *compactor) required(s step) bool {
	return s.pinned() || s.Entries[0].Person && s.position() == c.Latest
}

// limit is the most tokens that the history may take before it is compacted:
// its share, or more if the required steps leave it no room to work.
func (c *compactor) limit() int {
	required := c.pinnedTokens + c.latestTokens
	limit := min(c.Shape.Ceiling, max(c.Shape.Share, required+c.Shape.Ceiling/4))
	if c.workingRoom > 0 {
		return min(limit, required+c.workingRoom)
	}
	return limit
}

// roomFraction returns a fraction of the room that the required steps leave.
func (c *compactor) roomFraction(fraction float64) int {
	return int(fraction * float64(max(c.limit()-c.pinnedTokens-c.latestTokens, 0)))
}

// totalAt returns the total at which that fraction of the room is full.
func (c *compactor) totalAt(fraction float64) int {
	return c.pinnedTokens + c.latestTokens + c.roomFraction(fraction)
}

// snapshot copies the state. It returns nil if the next call may as well start afresh.
func (c *compactor) snapshot() *Checkpoint {
	if c.Compactions == 0 || c.opts.KeepWhole && c.HistoryTokens <= c.opts.Budget-c.opts.Fixed {
		return nil
	}
	return &Checkpoint{c.clone()}
}

// handle names content, and records what it stands for.
func (c *compactor) handle(content []byte, original Original) string {
	if c.opts.Handle == nil {
		return ""
	}
	original.Handle = c.opts.Handle(content)
	c.originals = append(c.originals, original)
	return original.Handle
}

// pruned returns e with a handle to its original, ready for its message to be replaced.
func (c *compactor) pruned(e entry) entry {
	if e.Original == 0 {
		e.Original = e.Tokens
		e.Handle = c.handle(e.Message.JSON(), Original{From: e.Position, To: e.Position + 1, Message: e.Message.Message})
	}
	return e
}

func (c *compactor) withMessage(e entry, m chat.Message, form Form) entry {
	e.Message = message{m}
	e.Form = form
	e.Tokens = c.opts.Counter.Message(m)
	return e
}
