package memory

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/winnow/winnow/chat"
)

const (
	// maxImport bounds what is held in memory until the last line has been checked.
	// It is some ten years of conversation all day.
	maxImport = 1 << 30
	// maxLine is above the largest message that the API takes.
	maxLine = 64 << 20
	// maxPosition leaves room to append to whatever is imported.
	maxPosition = math.MaxInt32 / 2
)

// DivergedError reports a stored session that has another format than the one imported
// (Position is then -1), or another message at a position.
type DivergedError struct {
	Session  string
	Position int
}

func (e *DivergedError) Error() string {
	return fmt.Sprintf("session %q is stored already, and differs: forget it, or import as another user", e.Session)
}

// Imported names the user that an import went to, and counts what was new.
type Imported struct {
	User string
	Counts
}

// Import adds what [Memory.Export] wrote to an owner's memory, all or none. If
// owner.User is empty, it is the user that was exported. What is stored already
// stays as it is, so a second import changes nothing.
func (m *Memory) Import(ctx context.Context, owner Owner, r io.Reader) (Imported, error) {
	in := importer{memory: m, sessions: map[string]*ArchivedSession{}, lines: map[turnRef]int{}}
	if err := in.read(r); err != nil {
		return Imported{}, err
	}
	owner.User = cmp.Or(owner.User, in.user)
	switch {
	case len(in.Sessions)+len(in.Facts) == 0:
		return Imported{}, errorf(ErrInvalid, "there is nothing to import: no session and no fact")
	case owner.User == "":
		return Imported{}, errorf(ErrInvalid, "user: neither the request nor the export names one")
	}
	scope, counts, err := m.store.Load(ctx, owner, in.Archive)
	if diverged, ok := errors.AsType[*DivergedError](err); ok {
		return Imported{}, errorf(ErrInvalid, "line %d: %v", in.lines[turnRef{diverged.Session, diverged.Position}], diverged)
	} else if err != nil {
		return Imported{}, err
	}
	m.index.Wrote(owner.Tenant, scope)
	return Imported{User: owner.User, Counts: counts}, nil
}

// An importer checks an export line by line, and gathers it into an archive.
type importer struct {
	Archive
	memory   *Memory
	user     string
	number   int // of the line being read
	sessions map[string]*ArchivedSession
	lines    map[turnRef]int // the line number of each session and turn
	copies   []copyLine
}

// A turnRef identifies a turn or, with the position -1, a session.
type turnRef struct {
	session  string
	position int
}

// A copyLine is checked last, since its original may stand on a later line.
type copyLine struct {
	Copy
	number int
	format chat.Format
}

func (in *importer) read(r io.Reader) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	for size := 0; lines.Scan() && lines.Err() == nil; {
		in.number++
		size += len(lines.Bytes()) + 1
		if size > maxImport {
			return errorf(ErrInvalid, "line %d: an import may have %d MiB: split it between sessions", in.number, maxImport>>20)
		}
		if data := bytes.TrimSpace(lines.Bytes()); len(data) > 0 {
			if err := in.add(data); err != nil {
				return errorf(ErrInvalid, "line %d: %v", in.number, err)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errorf(ErrInvalid, "line %d: it is longer than %d MiB", in.number+1, maxLine>>20)
	}
	return cmp.Or(lines.Err(), in.checkCopies())
}

func (in *importer) checkCopies() error {
	for _, c := range in.copies {
		if in.lines[turnRef{c.Of, c.Position}] == 0 || in.sessions[c.Of].Format != c.format {
			return errorf(ErrInvalid, "line %d: of: no line holds turn %d of a session %q in this format", c.number, c.Position, c.Of)
		}
	}
	return nil
}

func decodeLine(data []byte) (l line, err error) {
	switch {
	case !utf8.Valid(data):
		return l, errors.New("it is not UTF-8")
	case data[0] != '{' || !json.Valid(data):
		return l, errors.New("it is not one whole JSON object")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&l)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return l, fmt.Errorf("%s: it cannot be a JSON %s", wrong.Field, wrong.Value)
	} else if err != nil {
		return l, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	if p := cmp.Or(l.Position, new(0)); min(*p, l.Length, l.Extracted, l.Noticed, l.Version) < 0 || max(*p, l.Length, l.Version) > maxPosition {
		return l, fmt.Errorf("a position, length or version must be from 0 to %d", maxPosition)
	}
	return l, cmp.Or(checkName("user", l.User), checkName("session", l.Session), checkName("name", l.Name))
}

func (in *importer) add(data []byte) error {
	l, err := decodeLine(data)
	if err != nil {
		return err
	}
	switch l.Type {
	case "user":
		return in.addUser(l)
	case "session":
		return in.addSession(l)
	case "kept":
		return nil
	case "turn", "copy", "task", "checkpoint", "fact":
	default:
		return fmt.Errorf("type: it must be user, session, turn, copy, task, checkpoint, fact or kept, not %.40q", l.Type)
	}

	s := in.sessions[l.Session]
	switch {
	case l.Time.IsZero() && l.Type != "copy":
		return errors.New("time: it is required")
	case l.Type == "fact":
		return in.addFact(l)
	case s == nil:
		return fmt.Errorf("session: no earlier line declares %q", l.Session)
	case l.Type == "turn":
		return in.addTurn(s, l)
	case l.Type == "copy":
		return in.addCopy(s, l)
	}
	if l.State, err = in.memory.cleanState(l.State); err != nil {
		return err
	}
	if l.Type == "task" {
		s.Task = Task{State: l.State, Version: max(l.Version, 1), Updated: l.Time.Time}
		return nil
	}
	return in.addCheckpoint(s, l)
}

func (in *importer) addUser(l line) error {
	switch {
	case l.Version > exportVersion:
		return fmt.Errorf("the export has version %d, and this Winnow reads up to %d: use a newer Winnow", l.Version, exportVersion)
	case in.user != "" && in.user != l.User:
		return fmt.Errorf("the export of %q goes on into that of %q: import one at a time", in.user, l.User)
	}
	in.user = l.User
	return nil
}

func (in *importer) addSession(l line) error {
	switch {
	case l.Session == "":
		return errors.New("session: it is required")
	case in.sessions[l.Session] != nil:
		return fmt.Errorf("session: %q is declared twice", l.Session)
	case l.Parent != "" && in.sessions[l.Parent] == nil:
		return fmt.Errorf("parent: no earlier line declares %q", l.Parent)
	}
	// A session that holds only task state has no format yet.
	if l.Format != "" || l.Length > 0 {
		if err := l.Format.Check(); err != nil {
			return err
		}
	}
	s := &ArchivedSession{
		Name: l.Session, Parent: l.Parent, Format: l.Format, Length: l.Length, Extracted: min(l.Extracted, l.Length), Noticed: min(l.Noticed, l.Length),
	}
	in.sessions[s.Name] = s
	in.Sessions = append(in.Sessions, s)
	in.lines[turnRef{s.Name, -1}] = in.number
	return nil
}

func (in *importer) addTurn(s *ArchivedSession, l line) error {
	if l.Position == nil || len(s.Turns) > 0 && *l.Position <= s.Turns[len(s.Turns)-1].Position {
		return errors.New("position: it must be given, and be above that of the session's turn before")
	}
	message, err := chat.Parse(s.Format, l.Message)
	if err != nil {
		return fmt.Errorf("message: %w", err)
	}
	turn, err := in.memory.cleanTurn(Turn{Position: *l.Position, Message: message, Time: l.Time.Time, Pinned: l.Pinned})
	s.Turns = append(s.Turns, turn)
	s.Length = max(s.Length, *l.Position+1)
	in.lines[turnRef{s.Name, *l.Position}] = in.number
	return err
}

func (in *importer) addCopy(s *ArchivedSession, l line) error {
	if l.Position == nil || *l.Position >= s.Length {
		return errors.New("position: it must be given, and be within the session's length")
	}
	c := Copy{Position: *l.Position, Of: l.Of, Pinned: l.Pinned}
	s.Copies = append(s.Copies, c)
	in.copies = append(in.copies, copyLine{c, in.number, s.Format})
	return nil
}

func (in *importer) addCheckpoint(s *ArchivedSession, l line) error {
	if l.Name == "" || l.Position == nil || *l.Position > s.Length {
		return errors.New("a checkpoint needs a name, and a position within its session")
	}
	data, err := in.memory.cleanData(string(l.Data))
	s.Checkpoints = append(s.Checkpoints, Checkpoint{Name: l.Name, Position: *l.Position, State: l.State, Data: data, Created: l.Time.Time})
	return err
}

func (in *importer) addFact(l line) error {
	f := Fact{
		Text: l.Text, Key: l.Key, Pinned: l.Pinned, Expires: l.Expires.Time, Source: l.Source, Withdrawn: l.Withdrawn,
		Time: l.Time.Time, Learned: cmp.Or(l.Learned.Time, l.Time.Time),
	}
	if string(l.Metadata) != "null" {
		f.Metadata = string(l.Metadata)
	}
	if l.Session != "" {
		if l.Position == nil || in.lines[turnRef{l.Session, *l.Position}] == 0 {
			return errors.New("the fact is drawn from a turn that no earlier line holds")
		}
		f.Session = l.Session
		f.Position = *l.Position
		f.Quote, f.Salience = l.Quote, l.Salience
	}
	f, err := in.memory.cleanFact(f)
	in.Facts = append(in.Facts, f)
	return err
}
