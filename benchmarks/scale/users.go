package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// Each user has 500 turns.
const sessionsEach, turnsEach = 5, 100

// measureUsers assembles prompts for one of many users, by keyword alone. The
// users take turns to write, so that nobody's rows lie together.
func measureUsers(ctx context.Context, s *server, users int) ([]figure, error) {
	if err := s.start(ctx, "--embedding-model", "none"); err != nil {
		return nil, err
	}
	for session := range sessionsEach {
		for user := range users {
			w := newWriter(uint64(user*sessionsEach + session)) // so that a user is the same in any company
			request := &winnowv1.AppendRequest{User: strconv.Itoa(user), Session: strconv.Itoa(session)}
			for turn := range turnsEach {
				role := [2]string{"user", "assistant"}[turn%2]
				request.Messages = append(request.Messages, fmt.Sprintf(`{"role":%q,"content":%q}`, role, w.text(1, 2)))
			}
			if _, err := s.Append(ctx, request); err != nil {
				return nil, err
			}
		}
	}

	w, recalled := newWriter(1<<40), false
	const budget = 2000
	times, err := latency("assemble", queries, func() error {
		reply, err := s.Assemble(ctx, &winnowv1.AssembleRequest{Model: "gpt-4o", Budget: new(int32(budget)), User: "0", Query: w.query()})
		recalled = recalled || reply.GetTokens() > budget/10
		return err
	})
	if err == nil && !recalled {
		err = errors.New("no prompt recalled a turn")
	}
	peak, peakErr := s.peak("writing and serving")
	return append(times, peak), errors.Join(err, peakErr)
}
