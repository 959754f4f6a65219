package server

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func (s *memories) Remember(ctx context.Context, r *winnowv1.RememberRequest) (*winnowv1.RememberResponse, error) {
	owner := ownerOf(ctx, r.User)
	fact, err := fromRemember(r)
	if err != nil {
		return nil, err
	}
	done, err := s.Memory.Remember(ctx, owner, fact)
	if err != nil {
		return nil, err
	}
	reply := &winnowv1.RememberResponse{Id: memory.FactID(done.ID), Fact: toFact(done.Fact), Repeated: done.Repeated}
	if done.Superseded.ID != 0 {
		reply.Superseded = toFact(done.Superseded)
	}
	if r.Wait {
		shareOf(ctx).endTurn()
		reply.Notes = s.Engine.AwaitVectors(ctx, owner.Tenant, done.Scope)
	}
	return reply, nil
}

func fromRemember(r *winnowv1.RememberRequest) (memory.Fact, error) {
	f := memory.Fact{Text: r.Text, Key: r.Key, Time: fromTime(r.Time), Expires: fromTime(r.Expires), Pinned: r.Pinned, Source: r.Source}
	zone, err := fromZone(r.TimeZone)
	if zone != nil {
		f.Time = cmp.Or(f.Time, time.Now()).In(zone)
	}
	if err == nil && r.Metadata != nil {
		f.Metadata, err = fromStruct("metadata", r.Metadata)
	}
	return f, err
}

func (s *memories) ListFacts(ctx context.Context, r *winnowv1.ListFactsRequest) (*winnowv1.ListFactsResponse, error) {
	skip, err := fromPageToken(r.PageToken)
	if err != nil {
		return nil, err
	}
	facts, err := s.Memory.Facts(ctx, memory.FactQuery{Owner: ownerOf(ctx, r.User), Key: r.Key, At: fromTime(r.AsOf), History: r.History})
	if err != nil {
		return nil, err
	}
	if !r.Sentences {
		facts = slices.DeleteFunc(facts, func(f memory.Fact) bool { return f.Salience > 0 && !f.Pinned })
	}
	// A history is worked out on each call, so a page is known by its offset.
	skip = min(max(skip, 0), int64(len(facts)))
	limit := cmp.Or(int(r.Limit), defaultPage)
	facts, next := page(facts[skip:], limit, func(memory.Fact) int64 { return skip + int64(limit) })
	return &winnowv1.ListFactsResponse{Facts: each(facts, toFact), NextPageToken: next}, nil
}

func (s *memories) PinFact(ctx context.Context, r *winnowv1.PinFactRequest) (*winnowv1.PinFactResponse, error) {
	return &winnowv1.PinFactResponse{}, s.Memory.PinFact(ctx, ownerOf(ctx, r.User), r.Id, !r.Unpin)
}

func (s *memories) RestoreFact(ctx context.Context, r *winnowv1.RestoreFactRequest) (*winnowv1.RestoreFactResponse, error) {
	facts, err := s.Memory.RestoreFact(ctx, ownerOf(ctx, r.User), r.Id)
	return &winnowv1.RestoreFactResponse{Facts: each(facts, toFact)}, err
}

func (s *memories) CorrectFact(ctx context.Context, r *winnowv1.CorrectFactRequest) (*winnowv1.CorrectFactResponse, error) {
	id, facts, err := s.Memory.CorrectFact(ctx, ownerOf(ctx, r.User), r.Id, r.Text)
	return &winnowv1.CorrectFactResponse{Id: memory.FactID(id), Facts: each(facts, toFact)}, err
}

func toFact(f memory.Fact) *winnowv1.Fact {
	fact := &winnowv1.Fact{
		Id: memory.FactID(f.ID), Text: f.Text, Key: f.Key, Time: timestamppb.New(f.Time), Learned: toTime(f.Learned), Expires: toTime(f.Expires),
		Pinned: f.Pinned, Withdrawn: f.Withdrawn, Source: f.Source,
	}
	if f.Metadata != "" {
		fact.Metadata = toStruct(f.Metadata)
	}
	if f.SupersededBy != 0 {
		fact.Until = timestamppb.New(f.Until)
		fact.SupersededBy = memory.FactID(f.SupersededBy)
	}
	if f.Turn != 0 {
		fact.TurnId = memory.TurnID(f.Turn)
		fact.Session = f.Session
		fact.Position = int32(f.Position)
		fact.Quote = f.Quote
	}
	return fact
}
