package compact

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/winnow/winnow/chat"
)

// version changes whenever the same history would be compacted differently.
const version = 5

// Checkpoint is the state of [Fold] part of the way through a history. Its size
// depends on the budget, not on the length of the history. It holds text from
// the conversation, so delete it along with the conversation.
type Checkpoint struct{ state state }

// Next returns the position at which [Fold] resumes. That is the length of
// the history, unless it ended in calls that still await results, or in a reply
// that later messages could continue.
func (c *Checkpoint) Next() int { return c.state.Next }

// MarshalBinary implements encoding.BinaryMarshaler.
func (c *Checkpoint) MarshalBinary() ([]byte, error) {
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(c.state); err != nil {
		return nil, err
	}
	return binary.BigEndian.AppendUint32(b.Bytes(), crc32.ChecksumIEEE(b.Bytes())), nil
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler. Bytes that it cannot
// read give [ErrStale].
func (c *Checkpoint) UnmarshalBinary(data []byte) error {
	end := len(data) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return fmt.Errorf("%w: it is damaged", ErrStale)
	}
	var s state
	if err := gob.NewDecoder(bytes.NewReader(data[:end])).Decode(&s); err != nil {
		return fmt.Errorf("%w: %w", ErrStale, err)
	}
	c.state = s
	return nil
}

// state is the compaction state: all that is carried from one message to the next.
// Steps is the only slice that is written in place. What it points to is shared with
// saved states, so it is replaced rather than changed.
//
// It is stored with gob, which matches fields by name. Renaming an exported field
// here, or in any type that it holds, silently drops that field from stored states.
type state struct {
	Shape  shape
	Format chat.Format

	Next          int
	Digest        [sha256.Size]byte // of the turns before Next
	HistoryTokens int
	Compactions   int
	CompactedAt   int
	Due           []Due // those of Options.Due that have been reached
	Task, Latest  int   // positions of the task's last message and of the last user message, or -1
	TaskTokens    int
	TaskRoom      int // how many more messages may join the task

	Steps   []step
	Summary summary
	Plan    plan
}

// shape holds the options that a compaction state depends on.
type shape struct {
	Version int
	Budget  int
	Ceiling int  // the budget less fixed costs, rounded down
	Share   int  // the history's share: that, less the reserve
	Handles bool // Options.Handle is set
	Jobs    bool // Options.Summary is set
	Dear    bool // Options.DearRewrites
	Expand  string
}

func shapeOf(opts Options) shape {
	// Rounding lets a saved state outlive a small change to the instructions.
	unit := max(opts.Budget/64, 1)
	round := func(n int) int { return max(n, 0) / unit * unit }
	room := opts.Budget - opts.Fixed
	return shape{version, opts.Budget, round(room), round(room - opts.Reserve), opts.Handle != nil, opts.Summary != nil, opts.DearRewrites, opts.ExpandTool}
}

// Key returns what must stay the same for a [Checkpoint] to be resumed under
// these options, apart from the Counter, the Handle function, the history,
// and the part of Due that it has reached.
func (opts Options) Key() string { return fmt.Sprint(shapeOf(opts)) }

func (s *state) clone() state {
	c := *s
	c.Steps = slices.Clone(s.Steps)
	return c
}

// precedesSummary reports whether a step that was kept is older than the summary's last
// turn. Such a step goes before the summary in the prompt.
func (s *state) precedesSummary(st step) bool { return st.End < s.Summary.To }

// handles adds the handles that s refers to.
func (s *state) handles(set map[string]bool) {
	set[s.Summary.Handle] = true
	for _, n := range s.Summary.Notes {
		set[n.Handle] = true
	}
	for _, st := range s.Steps {
		for _, e := range st.Entries {
			set[e.Handle] = true
		}
	}
}

// A step is what must stay together: one message, or a reply and the results of its calls.
type step struct {
	Entries []entry
	Tenure  chat.Tenure
	End     int               // the position after its last turn
	Digest  [sha256.Size]byte // of the turns before End
}

func (s step) position() int { return s.Entries[0].Position }

// calls returns the calls that the step makes, as [entry.Call] numbers them.
func (s step) calls() []chat.Call {
	var calls []chat.Call
	for _, e := range s.Entries {
		calls = append(calls, e.Message.Calls()...)
	}
	return calls
}

// answers reports whether the step's entry i is the result of one of its calls.
func (s step) answers(i int) bool { return i > 0 && isResult(s.Entries[i]) }

func (s step) tokens() int {
	n := 0
	for _, e := range s.Entries {
		n += e.Tokens
	}
	return n
}

// An entry is a message that holds at most one result, so that all wire forms
// can be pruned alike.
type entry struct {
	Message  message
	Position int
	Tokens   int
	Form     Form
	Person   bool   // a user wrote it
	Joined   bool   // it is part of the same message as the result before it
	Call     int    // for a result, which of the step's calls it answers
	Mend     string // how it was repaired, if it was
	Parted   bool   // the rest of the message that it came in is in the summary

	dropped chat.Message // the original, if mending could not keep all of it

	// These describe the original, once the message is pruned.
	Handle   string
	Original int     // tokens
	Outline  outline // of a result
}

// message lets gob carry a chat.Message.
type message struct{ chat.Message }

func (m message) GobEncode() ([]byte, error) {
	return []byte(string(m.Format()) + " " + m.String()), nil
}

func (m *message) GobDecode(data []byte) (err error) {
	if format, raw, _ := bytes.Cut(data, []byte(" ")); len(raw) > 0 {
		m.Message, err = chat.Parse(chat.Format(format), raw)
	}
	return err
}
