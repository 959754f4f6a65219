package assemble

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
	"github.com/winnow/winnow/internal/service/keyhash"
	"github.com/winnow/winnow/memory"
)

const (
	// recentTurns and recentCalls bound how far back the previous call is sought: at
	// every one of the last turns, and then before each of the last replies.
	recentTurns, recentCalls = 4, 16
	// retryTime is how long the same request in the same session counts as a retry.
	retryTime = 10 * time.Minute
)

// An entry is what one call decided. The entries of a conversation are its journal,
// and the latest says all that the next call needs. It holds no text.
type entry struct {
	// Settings stands for the user, the sources and the budget. Only a call that has the
	// same goes on from this entry. Session stands for the session, if there is one.
	Settings string `json:"settings"`
	Session  string `json:"session,omitempty"`

	// Messages is the length of the compacted conversation, and Conversation its digest.
	Messages     int    `json:"messages"`
	Conversation string `json:"conversation"`
	// Due has the compactions that Winnow brought forward.
	Due    []compact.Due `json:"due,omitempty"`
	Ledger ledger        `json:"ledger,omitzero"`
	// Folds counts the conversation's compactions, and Compactions also those that
	// only cleared inserts.
	Folds       int `json:"folds,omitempty"`
	Compactions int `json:"compactions,omitempty"`
	// Margin is the one in force for Model, if it is not the table's.
	Model  string   `json:"model,omitempty"`
	Margin *float64 `json:"margin,omitempty"`

	Inserts []placement `json:"inserts,omitempty"`
	// Question stands for what the sources were last searched for.
	Question string `json:"question,omitempty"`

	// Prefixes are those of the prompt that a provider caches, the whole prompt first.
	Prefixes []cachedPrefix `json:"prefixes"`
	// Unthinking has the turns whose thinking was left out.
	Unthinking turnSet `json:"unthinking,omitempty"`

	// Began is when the first attempt at the call was made.
	Began time.Time `json:"began"`

	own bool // it is this user's
}

// A placement puts an insert at a message of the compacted conversation.
type placement struct {
	Name string `json:"name"`
	At   int    `json:"at"`
}

// A cachedPrefix is a prompt up to some length of its conversation.
type cachedPrefix struct {
	Messages int    `json:"messages"`
	Digest   string `json:"digest"`
	Tokens   int    `json:"tokens"`
}

func (e *entry) prompt() string { return e.Prefixes[0].Digest }

// A journal is the part of a conversation's entries that a call has read.
type journal struct {
	// entries has those for each length of the history that was looked up, the latest
	// first. They are under any settings, since thinking outlasts a change of those.
	entries                   map[int][]*entry
	person, settings, session string
	// retried is the entry of an earlier attempt at this call, or nil.
	retried *entry
	// previous is the entry that this call goes on from. Its Settings are "" if there is none.
	previous entry
}

// openJournal finds the entry of the previous call, and sets the margin that it left in force.
func (a *Assembler) openJournal(ctx context.Context, j *job) error {
	j.journal = journal{entries: map[int][]*entry{}}
	lengths := j.recentLengths()
	if len(lengths) == 0 || !j.Store && !j.rules.BindsThinking {
		return nil
	}
	key, err := a.Store.HandleKey(ctx)
	if err != nil {
		return err
	}
	j.journal.person = keyhash.Digits(key, j.ref.Owner, []byte("journal"))
	j.journal.settings = keyhash.Digits(key, j.ref.Owner, j.settings())
	if name := cmp.Or(j.Session, j.RecordedIn); name != "" {
		j.journal.session = keyhash.Digits(key, j.ref.Owner, []byte("session "+name))
	}
	if err := a.readEntries(ctx, j, lengths); err != nil || !j.Store {
		return err
	}
	if err := a.noteRetry(ctx, j); err != nil {
		return err
	}
	for _, length := range lengths[1:] {
		if e := j.journal.latest(length); e != nil && j.journal.previous.Settings == "" {
			j.journal.previous = *e
		}
	}
	return j.setMargin(j.marginInForce())
}

// noteRetry gives a retry the margin of its first attempt. It is searched afresh, since the
// sources may have changed. But a caller who records the conversation has changed them itself,
// and must not be shown its own answer, so it goes on from that attempt's entry.
func (a *Assembler) noteRetry(ctx context.Context, j *job) error {
	same := j.journal.latest(len(j.turns))
	if same == nil || same.Session != j.journal.session || time.Since(same.Began) > retryTime {
		return nil
	}
	if j.RecordedIn != "" {
		if again, err := a.askedLast(ctx, j); err != nil || !again {
			return err
		}
		j.journal.previous = *same
	}
	if j.journal.retried = same; same.Model == j.Model {
		j.Margin = same.Margin
	}
	return nil
}

// askedLast reports whether the user's last words in the recording session are the present question.
func (a *Assembler) askedLast(ctx context.Context, j *job) (bool, error) {
	const lastTurns = 100
	s, err := a.Memory.Session(ctx, j.ref.Owner, j.RecordedIn)
	if errors.Is(err, memory.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	turns, err := a.Memory.Turns(ctx, s, max(s.Length-lastTurns, 0), lastTurns)
	for _, t := range slices.Backward(turns) {
		if t.Message.FromUser() && t.Message.Text() != "" {
			return t.Message.Text() == j.asked.text, nil
		}
	}
	return true, err
}

// settings returns all that an insert depends on, but for the conversation and what is stored.
// Stored entries are found by these bytes, so append a new setting only when it is not at its default.
func (j *job) settings() []byte {
	settings, _ := json.Marshal([]any{ // strings and finite numbers always marshal
		j.addsNothing, j.byCost, j.Budget, j.TailBudget, slices.Sorted(slices.Values(j.Collections)), j.Filter,
		j.MinRelevance, j.PassageMetadata, j.Rerank, j.Mode, j.Without, slices.Sorted(slices.Values(j.SharedUsers)), j.PreferNewer,
		j.WithoutMemories,
	})
	return settings
}

// recentLengths returns the lengths of the history at which calls may have been made
// of late, from its present length down.
func (h history) recentLengths() (lengths []int) {
	for n := len(h.turns); n > 0 && len(lengths) < recentTurns+recentCalls; n-- {
		if len(lengths) < recentTurns || h.startsReply(n) {
			lengths = append(lengths, n)
		}
	}
	return lengths
}

// startsReply reports whether turn n, which is not the first, begins the answer to a call.
func (h history) startsReply(n int) bool {
	m := h.turns[n].Message
	return m.Role() == chat.Assistant && !m.Continues(h.turns[n-1].Message)
}

// lastReply returns the turn that begins the answer to the latest call, or 0.
func (h history) lastReply() int {
	n := max(len(h.turns)-1, 0)
	for n > 0 && !h.startsReply(n) {
		n--
	}
	return n
}

// readEntries looks up those of some lengths of the history that have not been yet.
func (a *Assembler) readEntries(ctx context.Context, j *job, lengths []int) error {
	var keys []string
	lengthOf := map[string]int{}
	for _, n := range lengths {
		if _, read := j.journal.entries[n]; !read && n > 0 {
			j.journal.entries[n] = nil
			keys = append(keys, j.key(n))
			lengthOf[j.key(n)] = n
		}
	}
	if len(keys) == 0 {
		return nil
	}
	stored, err := a.Store.JournalEntries(ctx, j.Tenant, j.journal.person, keys)
	for _, s := range stored {
		e := &entry{own: s.Person == j.journal.person}
		if json.Unmarshal(s.Body, e) == nil && len(e.Prefixes) > 0 { // a damaged one is as good as expired
			j.journal.entries[lengthOf[s.History]] = append(j.journal.entries[lengthOf[s.History]], e)
		}
	}
	return err
}

// latest returns the entry for a length of the history under the call's settings, or nil.
// The session's own comes first; another's serves a fork, or a caller who changes over.
func (l *journal) latest(length int) (found *entry) {
	for _, e := range l.entries[length] {
		switch {
		case e.Settings != l.settings:
		case e.Session == l.session:
			return e
		case found == nil:
			found = e
		}
	}
	return found
}

// record adds w's entry and its new inserts to an outcome, unless a later call would
// do the same without them.
func (j *job) record(w *window, o *Outcome) error {
	e, l := w.entry, &j.journal
	needless := l.previous.Settings == "" && len(l.entries[len(j.turns)]) == 0 && !j.searches && w.untouched(j, len(w.Messages)) &&
		len(e.Unthinking) == 0 && e.Ledger == ledger{} && (j.hasReply() || !j.rules.BindsThinking) // others may open alike, and be sent more
	if needless || len(j.turns) == 0 {
		return nil
	}
	e.Settings, e.Session, e.Began = l.settings, l.session, time.Now()
	if l.retried != nil {
		e.Began = l.retried.Began
	}
	e.Messages, e.Conversation = len(w.Messages), w.digests[len(w.Messages)].String()
	e.Folds = w.Compactions
	if e.Margin = j.margin; e.Margin != nil {
		e.Model = j.Model
	}
	for _, in := range w.inserts {
		e.Inserts = append(e.Inserts, placement{in.name, in.at})
		if in.earlier {
			o.Shown = append(o.Shown, in.name)
			continue
		}
		body, err := json.Marshal(in)
		if err != nil {
			return err
		}
		o.Inserts = append(o.Inserts, StoredInsert{Name: in.name, Kind: in.kind, Task: in.Task, Items: in.Items, Body: body})
	}
	body, err := json.Marshal(e)
	variant := digest{}.then(fmt.Append(nil, e.Settings, e.Session, e.prompt())).String()
	o.Entry = &StoredEntry{History: j.key(len(j.turns)), Person: l.person, Variant: variant[:16], Body: body}
	o.Lasting = j.rules.BindsThinking
	return err
}
