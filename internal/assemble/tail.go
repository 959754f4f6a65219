package assemble

import (
	"context"
	"slices"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/retrieve"
)

const (
	// conversationTail caps the tail beside a conversation, where it is paid for
	// in full on every call while the rest is read from the cache.
	conversationTail = 2000
	// lookBack is how many turns a follow-up question may be read with.
	lookBack = 6
)

// addTail chooses what the sources have to offer, and returns messages with it in
// place.
func (a *Assembler) addTail(ctx context.Context, j *job, messages []chat.Message) ([]chat.Message, []Citation, error) {
	base := j.count(messages)
	room := j.tailRoom(messages, base)
	offers, err := a.gather(ctx, j, j.question(messages), room)
	if err != nil {
		return nil, nil, err
	}

	pieces := make([]budget.Piece, len(offers))
	for i, o := range offers {
		pieces[i] = o.Piece
	}
	opts := budget.SelectOptions{Counter: j.counter, Tokens: room}
	if len(pieces) > 0 {
		for _, m := range messages {
			opts.Held = append(opts.Held, m.Plain())
		}
		opts.Tokens -= j.counter.Message(chat.New(j.Format, chat.User, ""))
	}
	for {
		selection := budget.Select(pieces, opts)
		whole := withTail(messages, selection.Text)
		tokens := j.count(whole)
		// The promise rests on this count, not on the parts adding up.
		if over := tokens - base - room; over > 0 && selection.Text != "" {
			opts.Tokens = selection.Tokens - over
			continue
		}
		j.account(messages, offers, selection, tokens)
		return whole, cite(offers, selection.Blocks), nil
	}
}

func (j *job) tailRoom(messages []chat.Message, base int) int {
	room := j.Budget - base
	switch {
	case j.TailBudget != nil:
		return min(room, *j.TailBudget)
	case slices.ContainsFunc(messages, func(m chat.Message) bool { return m.Role() == chat.Assistant }):
		return min(room, conversationTail)
	}
	return room
}

// A question is what the sources are searched for.
type question struct {
	text   string
	before []retrieve.Turn
}

func (j *job) question(messages []chat.Message) question {
	if j.Query != "" {
		return question{text: j.Query}
	}
	var q question
	for _, m := range slices.Backward(messages) {
		text := m.Text()
		switch {
		case m.IsInstruction() || text == "":
		case q.text != "":
			q.before = append(q.before, retrieve.Turn{Text: text, FromUser: m.FromUser()})
		case m.FromUser():
			q.text = text
		}
		if len(q.before) == lookBack {
			break
		}
	}
	slices.Reverse(q.before)
	return q
}

// withTail puts the tail just before the new turn or, if the conversation ends in
// tool results, after them.
func withTail(messages []chat.Message, tail string) []chat.Message {
	if tail == "" {
		return messages
	}
	messages = slices.Clone(messages)
	at := len(messages) - 1
	for at > 0 && messages[at].IsInstruction() {
		at--
	}
	last := messages[at]
	switch {
	case last.Format() == chat.Anthropic && last.FromUser():
		messages[at] = last.WithPreface(tail)
		return messages
	case last.Format() == chat.Anthropic && last.Role() == chat.User:
		messages[at] = last.WithPostscript(tail)
		return messages
	case !last.FromUser():
		at++
	}
	return slices.Insert(messages, at, chat.New(last.Format(), chat.User, tail))
}
