package memory

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/retrieve"
)

// exportVersion rises when an older Winnow would misread an export.
const exportVersion = 1

// ArchiveStore is the part of the record that exports and imports all of an owner's memory.
type ArchiveStore interface {
	// Dump returns all that is stored of an owner, as it stood at one moment.
	Dump(ctx context.Context, owner Owner) (Archive, error)
	// Load adds what the owner lacks, and leaves what they have. It finds a fact's
	// turn by session and position, and fails with a [*DivergedError] if a stored
	// session differs from the archived one.
	Load(ctx context.Context, owner Owner, a Archive) (retrieve.Scope, Counts, error)
}

// Archive is all that is stored of one owner.
type Archive struct {
	Sessions []*ArchivedSession
	// Facts holds every statement.
	Facts []Fact
	// Kept is exported, and never imported: it would be of no use without the calls that it served.
	Kept []Kept
}

// Kept is something that is stored of an owner's calls, such as a pruned message or an insert.
type Kept struct {
	Kind string
	// It has either Text or JSON.
	Text string
	JSON json.RawMessage
}

// ArchivedSession is a session with its turns, task state and checkpoints.
type ArchivedSession struct {
	Name string
	// Parent, if set, is the earlier session that it was forked from.
	Parent string
	// Format is empty if there is only task state so far.
	Format chat.Format
	// Length is the position of its next turn. Extracted is that of the first which has
	// not been read for facts, and Noticed of the first not read for lasting sentences.
	Length, Extracted, Noticed int
	Turns                      []Turn // in order
	Copies                     []Copy
	Task                       Task
	Checkpoints                []Checkpoint
}

// Copy is a turn that a fork shares with the session in which it was said.
type Copy struct {
	Position int
	Of       string
	Pinned   bool
}

// A line is one line of an export. Its type says which fields it has.
type line struct {
	Type    string `json:"type"`
	User    string `json:"user,omitempty"`
	Session string `json:"session,omitempty"`
	Name    string `json:"name,omitempty"`
	Kind    string `json:"kind,omitempty"`
	Version int    `json:"version,omitempty"`

	Parent    string      `json:"parent,omitempty"`
	Of        string      `json:"of,omitempty"`
	Format    chat.Format `json:"format,omitempty"`
	Length    int         `json:"length,omitempty"`
	Extracted int         `json:"extracted,omitempty"`
	Noticed   int         `json:"noticed,omitempty"`
	Position  *int        `json:"position,omitempty"`

	Key       string `json:"key,omitempty"`
	Text      string `json:"text,omitempty"`
	Quote     string `json:"quote,omitempty"`
	Source    string `json:"source,omitempty"`
	Pinned    bool   `json:"pinned,omitempty"`
	Withdrawn bool   `json:"withdrawn,omitempty"`

	Salience float64         `json:"salience,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitempty"`

	Time    timestamp `json:"time,omitzero"`
	Learned timestamp `json:"learned,omitzero"`
	Expires timestamp `json:"expires,omitzero"`

	Message json.RawMessage `json:"message,omitempty"`
	State   TaskState       `json:"state,omitzero"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// A timestamp is a time in any spelling that [ParseTime] takes, and in UTC unless it names a zone.
type timestamp struct{ time.Time }

func (s *timestamp) UnmarshalJSON(data []byte) (err error) {
	if string(data) != "null" {
		s.Time, err = chat.ParseTime(strings.Trim(string(data), `"`), time.UTC)
	}
	return err
}

// Export writes all that is stored of an owner as JSON Lines. But for what is [Kept]
// of calls it holds no ids, so the same memory gives the same bytes in any store.
func (m *Memory) Export(ctx context.Context, owner Owner, w io.Writer) error {
	a, err := m.store.Dump(ctx, owner)
	if err != nil {
		return err
	}
	if len(a.Sessions)+len(a.Facts)+len(a.Kept) == 0 {
		return errorf(ErrNotFound, "user: nothing is stored for %q", owner.User)
	}
	out := bufio.NewWriterSize(w, 64<<10)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false) // a message stays byte for byte
	write := func(l line) {
		if err == nil {
			err = encoder.Encode(l)
		}
	}

	write(line{Type: "user", User: owner.User, Version: exportVersion})
	turns := map[string]bool{}
	for _, s := range a.Sessions {
		write(line{Type: "session", Session: s.Name, Parent: s.Parent, Format: s.Format, Length: s.Length, Extracted: s.Extracted, Noticed: s.Noticed})
		for _, c := range s.Copies {
			write(line{Type: "copy", Session: s.Name, Of: c.Of, Position: &c.Position, Pinned: c.Pinned})
		}
		for _, t := range s.Turns {
			turns[t.Message.String()] = true
			write(line{Type: "turn", Session: s.Name, Position: &t.Position, Time: timestamp{t.Time}, Pinned: t.Pinned, Message: t.Message.JSON()})
		}
		if t := s.Task; t.Version > 0 {
			write(line{Type: "task", Session: s.Name, Version: t.Version, Time: timestamp{t.Updated}, State: t.State})
		}
		for _, c := range s.Checkpoints {
			write(line{Type: "checkpoint", Session: s.Name, Name: c.Name, Position: &c.Position, Time: timestamp{c.Created}, State: c.State, Data: []byte(c.Data)})
		}
	}
	for _, f := range slices.Concat(timelines(a.Facts)...) {
		l := line{
			Type: "fact", Key: f.Key, Text: f.Text, Source: f.Source, Pinned: f.Pinned, Withdrawn: f.Withdrawn,
			Time: timestamp{f.Time}, Learned: timestamp{f.Learned}, Expires: timestamp{f.Expires},
			Salience: f.Salience, Metadata: []byte(f.Metadata),
		}
		if f.Turn != 0 {
			l.Session = f.Session
			l.Position = &f.Position
			l.Quote = f.Quote
		}
		write(l)
	}
	for _, k := range a.Kept {
		if !turns[string(k.JSON)] {
			write(line{Type: "kept", Kind: k.Kind, Text: k.Text, Data: k.JSON})
		}
	}
	if err != nil {
		return err
	}
	return out.Flush()
}
