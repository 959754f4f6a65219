package receipt

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/service/keyhash"
	"github.com/winnow/winnow/memory"
)

// conversationName names a conversation by its session or, without one, by its first
// turn, which a caller that resends its history keeps. The name reveals neither.
func conversationName(key []byte, owner memory.Owner, session string, firstTurn chat.Message) string {
	content := fmt.Appendf(nil, "conversation %q", session)
	if session == "" && !firstTurn.IsZero() {
		digest := sha256.Sum256(firstTurn.WithoutCacheMarks().JSON())
		content = append(content, digest[:]...)
	}
	return "c" + keyhash.Digits(key, owner, content)
}

// conversationsOf returns the names that a session's receipts may have: its own, and
// that of calls which send its history and name no session.
func (s *Service) conversationsOf(ctx context.Context, owner memory.Owner, session string) ([]string, error) {
	key, err := s.store.HandleKey(ctx)
	if err != nil {
		return nil, err
	}
	names := []string{conversationName(key, owner, session, chat.Message{})}
	first, err := s.firstTurn(ctx, owner, session)
	if !first.IsZero() {
		names = append(names, conversationName(key, owner, "", first))
	}
	return names, err
}

// firstTurn returns a session's first message that is not an instruction, or zero.
func (s *Service) firstTurn(ctx context.Context, owner memory.Owner, name string) (chat.Message, error) {
	session, err := s.memory.Session(ctx, owner, name)
	if errors.Is(err, memory.ErrNotFound) {
		return chat.Message{}, nil
	} else if err != nil {
		return chat.Message{}, err
	}
	const page = 16
	for from := 0; from < session.Length; from += page {
		turns, err := s.memory.Turns(ctx, session, from, page)
		if err != nil {
			return chat.Message{}, err
		}
		for _, t := range turns {
			if !t.Message.IsInstruction() {
				return t.Message, nil
			}
		}
	}
	return chat.Message{}, nil
}
