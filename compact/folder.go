package compact

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/winnow/winnow/chat"
)

// A folder is one call's work on a state.
type folder struct {
	state
	opts Options

	total     int  // tokens in the steps and the summary
	permanent int  // tokens in pinned steps
	latest    int  // tokens in the latest user message, unless pinned
	untouched bool // the whole history fits, so none of it is pruned

	focus focus // during a compaction

	landmark  *Checkpoint
	originals []Original
	missed    []string
}

func newFolder(from *Checkpoint, turns []Turn, opts Options) (*folder, error) {
	if opts.Counter == nil || opts.Budget <= 0 || opts.Fixed < 0 || opts.Reserve < 0 {
		return nil, errors.New("compact: options need a Counter, a Budget above 0, and no negative Fixed or Reserve")
	}
	f := &folder{opts: opts, state: state{Shape: shapeOf(opts), Task: -1, Latest: -1}}
	room := opts.Budget - opts.Fixed
	if from != nil {
		if from.state.Shape != f.Shape || opts.KeepWhole && from.state.HistoryTokens <= room {
			return nil, ErrStale
		}
		f.state = from.state.clone()
		f.measure()
	}
	for i, t := range turns {
		if f.Format == "" {
			f.Format = t.Message.Format()
		}
		if t.Message.IsZero() || t.Message.Format() != f.Format {
			return nil, fmt.Errorf("compact: message %d is not in the %q form of the others", f.Next+i, f.Format)
		}
	}
	f.untouched = from == nil && opts.KeepWhole && f.fits(turns, room)
	return f, nil
}

// fits reports whether turns, once mended, cost at most room.
func (f *folder) fits(turns []Turn, room int) bool {
	for len(turns) > 0 && room >= 0 {
		g := nextGroup(turns, 0)
		room -= f.count(g)
		turns = turns[g.length:]
	}
	return room >= 0
}

// count sets the tokens of each entry in g, and returns their sum.
func (f *folder) count(g group) int {
	total := 0
	for _, s := range g.steps {
		for i, e := range s.Entries {
			m := e.Message.Message
			if !e.dropped.IsZero() {
				e = f.pruned(f.withMessage(e, e.dropped, e.Form))
				e.dropped, m = chat.Message{}, m.WithPostscript(e.attachmentsNote())
			}
			s.Entries[i] = f.withMessage(e, m, e.Form)
		}
		total += s.tokens()
	}
	return total
}

// add appends a group, made from turns, and compacts if it no longer all fits.
func (f *folder) add(g group, turns []Turn) {
	for _, t := range turns {
		h := sha256.New()
		fmt.Fprintf(h, "%x%s", f.Digest, t.Message)
		h.Sum(f.Digest[:0])
	}
	f.Next += len(turns)
	tokens := f.count(g)
	f.total += tokens
	f.HistoryTokens += tokens
	for _, s := range g.steps {
		s.End, s.Digest = f.Next, f.Digest
		if s.Entries[0].Person {
			if f.Task < 0 {
				f.Task = s.position()
				s.Pinned = s.Pinned || 3*s.tokens() <= f.Shape.Budget
			}
			f.Latest, f.latest = s.position(), 0
		}
		f.Steps = append(f.Steps, s)
		f.measureRequired(s)
	}
	switch {
	case f.permanent > f.Shape.Budget: // nothing can make this fit; it remains to say by how much
	case f.total <= f.limit():
		f.planAhead()
	case !f.untouched:
		f.compact()
	}
}

// measure adds up the state afresh.
func (f *folder) measure() {
	f.total, f.permanent, f.latest = f.Summary.Tokens, 0, 0
	for _, s := range f.Steps {
		f.total += s.tokens()
		f.measureRequired(s)
	}
}

func (f *folder) measureRequired(s step) {
	if s.Pinned {
		f.permanent += s.tokens()
	} else if f.required(s) {
		f.latest = s.tokens()
	}
}

// required reports whether s must arrive word for word.
func (f *folder) required(s step) bool {
	return s.Pinned || s.Entries[0].Person && s.position() == f.Latest
}

// limit is the most tokens that the history may take before it is compacted:
// its share, or more if the required steps leave it no room to work.
func (f *folder) limit() int {
	return min(f.Shape.Ceiling, max(f.Shape.Share, f.permanent+f.latest+f.Shape.Ceiling/4))
}

// part returns a fraction of the room that the required steps leave.
func (f *folder) part(fraction float64) int {
	return int(fraction * float64(max(f.limit()-f.permanent-f.latest, 0)))
}

// upTo returns the total at which that fraction of the room is full.
func (f *folder) upTo(fraction float64) int { return f.permanent + f.latest + f.part(fraction) }

// checkpoint returns nil if the next fold may as well start afresh.
func (f *folder) checkpoint() *Checkpoint {
	if f.Compactions == 0 || f.opts.KeepWhole && f.HistoryTokens <= f.opts.Budget-f.opts.Fixed {
		return nil
	}
	return &Checkpoint{f.clone()}
}

// handle names content, and records what it stands for.
func (f *folder) handle(content []byte, original Original) string {
	if f.opts.Handle == nil {
		return ""
	}
	original.Handle = f.opts.Handle(content)
	f.originals = append(f.originals, original)
	return original.Handle
}

// pruned returns e with a handle to its original and a note of its telling
// lines, ready for its message to be replaced.
func (f *folder) pruned(e entry) entry {
	if e.Original == 0 {
		e.Original, e.Lines = e.Tokens, f.linesOf(e)
		e.Handle = f.handle(e.Message.JSON(), Original{From: e.Position, To: e.Position + 1, Message: e.Message.Message})
	}
	return e
}

func (f *folder) withMessage(e entry, m chat.Message, form Form) entry {
	e.Message, e.Form, e.Tokens = message{m}, form, f.opts.Counter.Message(m)
	return e
}
