package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

type sessions struct {
	winnowv1.UnimplementedSessionServiceServer
	Options
}

func ownerOf(ctx context.Context, user string) memory.Owner {
	return memory.Owner{Tenant: tenantOf(ctx), User: user}
}

func (s *sessions) Append(ctx context.Context, r *winnowv1.AppendRequest) (*winnowv1.AppendResponse, error) {
	owner := ownerOf(ctx, r.User)
	format, err := s.formatOf(ctx, r.Format, owner, r.Session)
	if err != nil {
		return nil, err
	}
	turns, err := parseEach("messages", format, r.Messages, parseTurn)
	if err != nil {
		return nil, err
	}
	done, err := s.Memory.Append(ctx, memory.Append{Owner: owner, Session: r.Session, RequestID: r.RequestId, Turns: turns})
	if err != nil {
		return nil, err
	}
	reply := &winnowv1.AppendResponse{Position: int32(done.Position), Length: int32(done.Length), Repeated: done.Repeated}
	if r.Wait {
		shareOf(ctx).endTurn()
		reply.Notes = s.Engine.AwaitVectors(ctx, owner.Tenant, done.Scope)
	}
	return reply, nil
}

func (s *sessions) GetSession(ctx context.Context, r *winnowv1.GetSessionRequest) (*winnowv1.GetSessionResponse, error) {
	session, err := s.Memory.Session(ctx, ownerOf(ctx, r.User), r.Session)
	if err != nil {
		return nil, err
	}
	turns, err := s.Memory.Turns(ctx, session, int(r.Position), cmp.Or(int(r.Limit), defaultPage))
	return &winnowv1.GetSessionResponse{Session: toSession(session), Turns: each(turns, toTurn)}, err
}

func (s *sessions) ListSessions(ctx context.Context, r *winnowv1.ListSessionsRequest) (*winnowv1.ListSessionsResponse, error) {
	after, err := fromPageToken(r.PageToken)
	if err != nil {
		return nil, err
	}
	all, err := s.Memory.Sessions(ctx, ownerOf(ctx, r.User))
	all = slices.DeleteFunc(all, func(s memory.Session) bool { return s.ID <= after })
	all, next := page(all, cmp.Or(int(r.Limit), defaultPage), func(s memory.Session) int64 { return s.ID })
	return &winnowv1.ListSessionsResponse{Sessions: each(all, toSession), NextPageToken: next}, err
}

func (s *sessions) ForkSession(ctx context.Context, r *winnowv1.ForkSessionRequest) (*winnowv1.ForkSessionResponse, error) {
	fork, err := s.Memory.Fork(ctx, ownerOf(ctx, r.User), r.Session, r.Fork, upTo(r.Length))
	return &winnowv1.ForkSessionResponse{Session: toSession(fork)}, err
}

func (s *sessions) PinTurn(ctx context.Context, r *winnowv1.PinTurnRequest) (*winnowv1.PinTurnResponse, error) {
	return &winnowv1.PinTurnResponse{}, s.Memory.PinTurn(ctx, ownerOf(ctx, r.User), r.Session, int(r.Position), !r.Unpin)
}

func toSession(s memory.Session) *winnowv1.Session {
	return &winnowv1.Session{Name: s.Name, Format: string(s.Format), Length: int32(s.Length), Parent: s.Parent, Updated: timestamppb.New(s.Updated)}
}

func toTurn(t memory.Turn) *winnowv1.Turn {
	return &winnowv1.Turn{Id: memory.TurnID(t.ID), Position: int32(t.Position), Message: t.Message.String(), Time: timestamppb.New(t.Time), Pinned: t.Pinned}
}

// formatOf returns the format that a request names, else its session's, else OpenAI's.
func (o Options) formatOf(ctx context.Context, named string, owner memory.Owner, session string) (chat.Format, error) {
	if named != "" {
		return chat.Format(named), nil
	}
	if session != "" {
		if s, err := o.Memory.Session(ctx, owner, session); !errors.Is(err, memory.ErrNotFound) {
			return s.Format, err
		}
	}
	return chat.OpenAI, nil
}

// parseTurn reads a message, and takes Winnow's own fields off it.
func parseTurn(format chat.Format, raw []byte) (turn memory.Turn, err error) {
	message, err := chat.Parse(format, raw)
	if err != nil {
		return turn, err
	}
	if err := message.CheckRead(); err != nil {
		return turn, err
	}
	message, said := message.Take("time")
	if said != nil && string(said) != "null" {
		if turn.Time, err = chat.ParseTime(strings.Trim(string(said), `"`), time.UTC); err != nil {
			return turn, fmt.Errorf("time: %w", err)
		}
	}
	message, pinned := message.Take("pinned")
	if pinned != nil && json.Unmarshal(pinned, &turn.Pinned) != nil {
		return turn, errors.New("pinned: it must be true or false")
	}
	turn.Message = message
	return turn, nil
}
