package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// recallLimit is about how many one-line facts the default budget holds.
const recallLimit = 30

type rememberInput struct {
	Text   string `json:"text" jsonschema:"one fact that makes sense alone"`
	Key    string `json:"key,omitempty" jsonschema:"its subject, such as test-command; replaces the earlier fact with this key"`
	Global bool   `json:"global,omitempty" jsonschema:"true if it holds in every project"`
}

type recallInput struct {
	Query  string `json:"query"`
	Budget int    `json:"budget,omitempty" jsonschema:"most tokens to return"`
}

type forgetInput struct {
	IDs []string `json:"ids" jsonschema:"from recall or remember"`
}

func (s *Server) addMemory() {
	addTool(s, &sdk.Tool{
		Name: "remember", Annotations: adds,
		Description: "Keep a decision, convention, preference or finding for later conversations. Never keys or passwords.",
	}, s.remember)
	addTool(s, &sdk.Tool{
		Name: "recall", Annotations: reads,
		Description: "Find what was remembered or said in earlier conversations.",
	}, s.recall)
	addTool(s, &sdk.Tool{
		Name: "forget", Annotations: removes,
		Description: "Delete memories for good, when they are wrong or the user asks.",
	}, s.forget)
}

// A memoryScope names a set of memories that this server sees, and the API user who owns it.
type memoryScope struct{ user, scope string }

// memoryScopes returns the scopes. A memory goes to the first unless it is marked global.
func (s *Server) memoryScopes() []memoryScope {
	global := memoryScope{s.opts.User, "global"}
	switch {
	case s.project != nil:
		return []memoryScope{{s.project.name, "project"}, global}
	case s.opts.LocalUser != "":
		return []memoryScope{{s.opts.LocalUser, "project"}, global}
	}
	return []memoryScope{global}
}

func (s *Server) remember(ctx context.Context, in rememberInput) (string, error) {
	scopes := s.memoryScopes()
	to := scopes[0]
	if in.Global {
		to = scopes[len(scopes)-1]
	}
	done, err := s.api.Remember(ctx, &winnowv1.RememberRequest{User: to.user, Text: in.Text, Key: in.Key, Source: "mcp"})
	if err != nil {
		return "", err
	}
	a, err := newAnswer(0, done.GetNotes())
	if err != nil {
		return "", err
	}
	if old := done.GetSuperseded(); old != nil {
		a.add("It supersedes", "id "+old.GetId(), old.GetText())
	}
	return a.end(fmt.Sprintf("Remembered as id %s (%s).", done.GetId(), to.scope)), nil
}

func (s *Server) recall(ctx context.Context, in recallInput) (string, error) {
	type found struct {
		*winnowv1.Memory
		scope string
		// rank merges the replies by relevance, and keeps the order within each.
		rank float64
	}
	var memories []found
	var notes []string // of the reply with the best memory
	var best float64
	for _, k := range s.memoryScopes() {
		reply, err := s.api.Recall(ctx, &winnowv1.RecallRequest{User: k.user, Query: in.Query, Limit: recallLimit})
		if err != nil {
			return "", err
		}
		var relevance float64
		for _, m := range reply.GetMemories() {
			relevance = max(relevance, m.GetScores().GetRelevance())
		}
		// That one scope has nothing relevant is no news if the other has.
		if relevance > best || len(memories)+len(notes) == 0 {
			best = relevance
			notes = reply.GetNotes()
		}
		rank := 1.0
		for _, m := range reply.GetMemories() {
			rank = min(rank, m.GetScores().GetRelevance())
			memories = append(memories, found{m, k.scope, rank})
		}
	}
	slices.SortStableFunc(memories, func(a, b found) int { return cmp.Compare(b.rank, a.rank) })

	a, err := newAnswer(in.Budget, notes)
	if err != nil {
		return "", err
	}
	for _, m := range memories {
		heading := fmt.Sprintf("id %s, %s, %s", m.GetId(), m.scope, m.GetTime().AsTime().Format(time.DateOnly))
		switch {
		case m.GetKey() != "":
			heading += ", key " + m.GetKey()
		case m.GetSpeaker() != "":
			heading += ", said by " + m.GetSpeaker()
		}
		a.add("Memories, best first", heading, m.GetText())
	}
	return a.endList(len(memories), "Nothing is remembered about that."), nil
}

func (s *Server) forget(ctx context.Context, in forgetInput) (string, error) {
	if len(in.IDs) == 0 {
		return "", errors.New("give the id of at least one memory")
	}
	a, err := newAnswer(0, nil)
	if err != nil {
		return "", err
	}
	var gone int32
	for _, k := range s.memoryScopes() {
		done, err := s.api.Forget(ctx, &winnowv1.ForgetRequest{User: k.user, Ids: in.IDs})
		if err != nil {
			return "", err
		}
		gone += done.GetFacts() + done.GetTurns()
		for _, f := range done.GetRestored() {
			a.add("What remains", "id "+f.GetId()+" holds again, since what corrected it has gone", f.GetText())
		}
		for _, m := range done.GetRemaining() {
			a.add("What remains", "id "+m.GetId()+" says much the same", m.GetText())
		}
	}
	if gone == 0 {
		return "", errors.New("no memory of this project, and no global one, has such an id")
	}
	return a.end(fmt.Sprintf("Forgot %d.", gone)), nil
}
