package server

import (
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/internal/service/cache"
	"github.com/winnow/winnow/internal/service/users"
	"github.com/winnow/winnow/memory"
)

// maxResent keeps one huge message from emptying the cache.
const maxResent = 1 << 20

// resentTurns keeps the messages that callers have sent, as they were parsed, since most
// send their whole history with every call.
type resentTurns struct {
	cache cache.Cache[sentMessage, ownedTurn]
}

type sentMessage struct {
	owner  memory.Owner
	format chat.Format
	json   string
}

type ownedTurn struct {
	owner memory.Owner
	turn  memory.Turn
}

// parse reads only the messages that are new.
func (t *resentTurns) parse(r assemble.Request, messages []string) ([]memory.Turn, error) {
	owner := memory.Owner{Tenant: r.Tenant, User: r.User}
	turns := make([]memory.Turn, len(messages))
	for i, text := range messages {
		key := sentMessage{owner, r.Format, text}
		if known, ok := t.cache.Get(key); ok {
			turns[i] = known.turn
			continue
		}
		var err error
		if turns[i], err = parseTurn(r.Format, []byte(text)); err != nil {
			return nil, fault.Invalid.Errorf("messages[%d]: %w", i, err)
		}
		if r.Store && len(text) <= maxResent {
			t.cache.Put(key, ownedTurn{owner, turns[i]}, 3*len(text)+500) // the key, the message's JSON, its text and their structs
		}
	}
	return turns, nil
}

// forget drops all that a user has sent.
func (t *resentTurns) forget(owner memory.Owner) {
	t.cache.Drop(func(known ownedTurn) bool {
		return known.owner == owner || owner.User == users.Default && known.owner == memory.Owner{Tenant: owner.Tenant}
	})
}
