package assemble

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/memory"
)

// A history is a conversation, the same whether it came from a session or with the
// request. Its leading instructions are kept apart, so that a change to them leaves
// its turns' numbers, digests and handles alone.
type history struct {
	instructions []chat.Message
	turns        []*turn // a turn's number is its index
	cacheMark    string  // the caller's last, which was taken off its turn
}

// A turn is never changed, so histories share them.
type turn struct {
	compact.Turn
	position int    // its index in the session or the request
	prefix   string // the digest of the history that it ends, pins included
	chain    digest // of what that history says, however it is spelt
}

func (h *history) add(t memory.Turn) {
	if len(h.turns) == 0 && t.Message.IsInstruction() {
		h.instructions = append(h.instructions, t.Message)
		return
	}
	m := t.Message
	if mark := m.CacheMark(); mark != "" {
		h.cacheMark, m = mark, m.WithoutCacheMarks()
	}
	before := &turn{prefix: string(m.Format()), chain: digest{}.then([]byte(m.Format()))}
	if len(h.turns) > 0 {
		before = h.turns[len(h.turns)-1]
	}
	added := &turn{Turn: compact.Turn{Message: m, Pinned: t.Pinned}, position: t.Position}
	sum, said := m.Checksum(), m.Digest()
	prefix := sha256.Sum256(append(strconv.AppendBool(sum[:], t.Pinned), before.prefix...))
	added.prefix, added.chain = hex.EncodeToString(prefix[:16]), before.chain.then(said[:])
	h.turns = append(h.turns, added)
}

// key returns what the journal knows the history's first n turns by.
func (h history) key(n int) string { return h.turns[n-1].chain.String() }

// endings stands for the last turns at each of the history's recent lengths, whatever came before them.
func (h history) endings() (endings []string) {
	const turns = 4
	for _, n := range h.recentLengths() {
		var d digest
		for _, t := range h.turns[max(n-turns, 0):n] {
			said := t.Message.Digest()
			d = d.then(said[:])
		}
		endings = append(endings, d.String())
	}
	return endings
}

func (h history) hasReply() bool {
	return slices.ContainsFunc(h.turns, func(t *turn) bool { return t.Message.Role() == chat.Assistant })
}

// branch returns a history that can be added to without changing h.
func (h history) branch() history {
	return history{slices.Clip(h.instructions), slices.Clip(h.turns), h.cacheMark}
}

// A cachedSession is a session as it was last read, so that a call reads only what is new.
type cachedSession struct {
	history
	owner   memory.Owner
	session memory.Session
	bytes   int
}

// EvictSessions drops a user's sessions from the cache, after some were forgotten. Those would
// never be used again, but would stay in memory until others pushed them out.
func (a *Assembler) EvictSessions(owner memory.Owner) {
	a.sessions.Drop(func(cached cachedSession) bool { return cached.owner == owner })
}

// readSession returns the history of a session.
func (a *Assembler) readSession(ctx context.Context, owner memory.Owner, s memory.Session) (history, error) {
	cached, ok := a.sessions.Get(s.ID)
	if !ok || cached.session.Revision != s.Revision || cached.session.PinVersion != s.PinVersion || cached.session.Length > s.Length {
		cached = cachedSession{}
	}
	if from := cached.session.Length; from < s.Length {
		turns, err := a.Memory.Turns(ctx, s, from, s.Length-from)
		if err != nil {
			return history{}, err
		}
		cached.history = cached.branch()
		cached.owner = owner
		cached.session = s
		for _, turn := range turns {
			cached.add(turn)
			cached.bytes += 2*len(turn.Message.String()) + 400 // its JSON, its text and their structs
		}
		a.sessions.Put(s.ID, cached, cached.bytes)
	}
	return cached.branch(), nil
}

// load sets j's history: the request's leading instructions, its session, and the
// rest of its messages.
func (a *Assembler) load(ctx context.Context, j *job) error {
	session, err := a.findSession(ctx, j)
	if err != nil {
		return err
	}
	if j.history, err = a.readSession(ctx, memory.Owner{Tenant: j.Tenant, User: j.User}, session); err != nil {
		return err
	}
	j.stored = len(j.turns)

	var leading []chat.Message
	given := j.Messages
	if !j.System.IsZero() {
		leading = append(leading, j.System)
	}
	for ; len(given) > 0 && given[0].Message.IsInstruction(); given = given[1:] {
		leading = append(leading, given[0].Message)
	}
	for i := range leading {
		if leading[i], err = a.redact(j, leading[i]); err != nil {
			return err
		}
	}
	if len(leading) > 0 {
		for _, m := range j.instructions {
			leading = chat.AddInstruction(leading, m)
		}
		j.instructions = leading
	}

	position := len(j.Messages) - len(given)
	if j.Session != "" {
		position = session.Length
	}
	if len(given)+len(j.turns) == 0 && j.Query != "" {
		given = []memory.Turn{{Message: chat.New(j.Format, chat.User, j.Query)}}
	} else if len(given) == 0 && j.Session == "" {
		return fault.Invalid.Errorf("messages: give a conversation, a session or a query")
	}
	for i, t := range given {
		// Any of it may be stored, so it is redacted as a session's turns are.
		if t.Message, err = a.redact(j, t.Message); err != nil {
			return err
		}
		t.Position = position + i
		j.add(t)
	}
	j.receipt.Length = int32(position + len(given))
	j.receipt.SessionLength = int32(session.Length)
	return nil
}

func (a *Assembler) redact(j *job, m chat.Message) (chat.Message, error) {
	redacted, err := a.Redactor.Message(m)
	j.altered = j.altered || !redacted.Equal(m)
	return redacted, err
}

// findSession returns the session that j names, which is zero if there is none yet.
func (a *Assembler) findSession(ctx context.Context, j *job) (memory.Session, error) {
	j.ref = SessionRef{Owner: memory.Owner{Tenant: j.Tenant, User: j.User}}
	if j.Session == "" {
		return memory.Session{}, nil
	} else if j.User == "" {
		return memory.Session{}, fault.Invalid.Errorf("user: a session belongs to a user: name the one that has %q", j.Session)
	}
	s, err := a.Memory.Session(ctx, j.ref.Owner, j.Session)
	switch {
	case errors.Is(err, memory.ErrNotFound):
		j.note("the session does not exist yet, so it was taken to be empty")
		return memory.Session{}, nil
	case err != nil:
		return s, err
	case s.Format != j.Format:
		return s, fault.Invalid.Errorf("format: session %q is in the form %q, not %q", s.Name, s.Format, j.Format)
	}
	j.ref.Session, j.ref.Revision, j.forked = s.ID, s.Revision, s.Parent != ""
	j.call.Sources = append(j.call.Sources, s.ID)
	return s, nil
}
