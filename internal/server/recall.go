package server

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

type memories struct {
	winnowv1.UnimplementedMemoryServiceServer
	Options
}

func (s *memories) Recall(ctx context.Context, r *winnowv1.RecallRequest) (*winnowv1.RecallResponse, error) {
	found, err := s.Memory.Recall(ctx, memory.Query{
		Owner: ownerOf(ctx, r.User), Text: r.Query, Now: fromTime(r.Now), AsOf: fromTime(r.AsOf),
		Limit: cmp.Or(int(r.Limit), defaultHits), Mode: modes[r.Ranking.GetMode()], Without: r.Ranking.GetWithout(),
	})
	if err != nil {
		return nil, err
	}
	return &winnowv1.RecallResponse{Memories: each(found.Turns, toTurnMemory), Coverage: toCoverage(found.Items, found.Embedded), Notes: found.Notes}, nil
}

func toTurnMemory(t memory.TurnHit) *winnowv1.Memory {
	return &winnowv1.Memory{
		Id: memory.TurnID(t.Turn), Kind: "turn", Text: t.Text, Time: timestamppb.New(t.Time), Score: t.Hit.Score, Scores: toScores(t.Hit),
		Session: t.Session, Position: int32(t.Position), Speaker: t.Speaker(),
	}
}

// fromTime returns the zero time for one that was left out.
func fromTime(t *timestamppb.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.AsTime()
}
