package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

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
		if err := s.Engine.Embed(ctx, owner.Tenant, done.Scope); err != nil {
			reply.Notes = append(reply.Notes, notEmbedded(err))
		}
	}
	return reply, nil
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
	message, time := message.Take("time")
	if time != nil && json.Unmarshal(time, &turn.Time) != nil {
		return turn, fmt.Errorf(`time: %.40s is not in RFC 3339 form, such as "2024-05-08T13:56:00Z"`, time)
	}
	message, pinned := message.Take("pinned")
	if pinned != nil && json.Unmarshal(pinned, &turn.Pinned) != nil {
		return turn, errors.New("pinned: it must be true or false")
	}
	turn.Message = message
	return turn, nil
}
