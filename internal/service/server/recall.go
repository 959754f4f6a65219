package server

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // zones are known by name even where the system has none

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/internal/apijson"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/internal/service/filter"
	"github.com/winnow/winnow/internal/service/users"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

type memories struct {
	winnowv1.UnimplementedMemoryServiceServer
	Options
	resent *resentTurns
}

func (s *memories) Recall(ctx context.Context, r *winnowv1.RecallRequest) (*winnowv1.RecallResponse, error) {
	q, err := fromRecall(r)
	if err != nil {
		return nil, err
	}
	reply := new(winnowv1.RecallResponse)
	var items, embedded int
	users := append([]string{r.User}, r.SharedUsers...)
	for i, user := range users {
		if slices.Contains(users[:i], user) {
			continue
		}
		q.Owner, q.Shared = ownerOf(ctx, user), i > 0
		found, err := s.Memory.Recall(ctx, q)
		if err != nil {
			return nil, err
		}
		recalled := each(found.Ranked(), toMemory)
		if i == 0 {
			q.Zone = found.Zone
		} else {
			for _, m := range recalled {
				m.SharedUser = user
			}
		}
		reply.Memories = mergeMemories(reply.Memories, recalled, q.Limit)
		reply.Notes = append(reply.Notes, found.Notes...)
		items, embedded = items+found.Items, embedded+found.Embedded
	}
	reply.Coverage, reply.Notes = toCoverage(items, embedded), slices.Compact(reply.Notes)
	relevant := func(m *winnowv1.Memory) bool { return m.Scores.GetRelevance() >= retrieve.Relevant }
	if len(reply.Memories) > 0 && !slices.ContainsFunc(reply.Memories, relevant) {
		reply.Notes = append(reply.Notes, nothingRelevant)
	}
	return reply, nil
}

func fromRecall(r *winnowv1.RecallRequest) (q memory.Query, err error) {
	q = memory.Query{
		Text: r.Query, Now: fromTime(r.Now), AsOf: fromTime(r.AsOf),
		Limit: cmp.Or(int(r.Limit), defaultHits), Mode: modes[r.Ranking.GetMode()], Without: r.Ranking.GetWithout(),
	}
	if q.Zone, err = fromZone(r.TimeZone); err != nil {
		return q, err
	}
	text, err := fromStruct("filter", r.Filter)
	if err != nil {
		return q, err
	}
	parsed, err := filter.Parse(text)
	if !parsed.IsEmpty() {
		q.Filter = parsed.Match
	}
	return q, err
}

// mergeMemories returns the best of two users' lists. It keeps the order of each, and
// compares them by relevance, since their scores come from different searches.
func mergeMemories(a, b []*winnowv1.Memory, limit int) (merged []*winnowv1.Memory) {
	for len(merged) < limit && len(a)+len(b) > 0 {
		from := &a
		if len(a) == 0 || len(b) > 0 && b[0].Scores.GetRelevance() > a[0].Scores.GetRelevance() {
			from = &b
		}
		next := (*from)[0]
		if n := len(merged); n > 0 {
			next.Score = min(next.Score, merged[n-1].Score)
		}
		merged, *from = append(merged, next), (*from)[1:]
	}
	return merged
}

func toMemory(r memory.Ranked) *winnowv1.Memory {
	if f := r.Fact; f != nil {
		return &winnowv1.Memory{
			Id: memory.FactID(f.ID), Kind: "fact", Text: f.Text, Time: timestamppb.New(f.Time), Score: r.Score, Scores: assemble.ToScores(f.Hit),
			Session: f.Session, Position: int32(f.Position), Key: f.Key, Fact: toFact(f.Fact),
		}
	}
	t := r.Turn
	return &winnowv1.Memory{
		Id: memory.TurnID(t.Turn), Kind: "turn", Text: t.Text, Time: timestamppb.New(t.Time), Score: r.Score, Scores: assemble.ToScores(t.Hit),
		Session: t.Session, Position: int32(t.Position), Speaker: t.Speaker(), Superseded: t.Superseded,
	}
}

func (s *memories) Forget(ctx context.Context, r *winnowv1.ForgetRequest) (*winnowv1.ForgetResponse, error) {
	selection, err := memory.Select(r.Ids)
	if err != nil {
		return nil, err
	}
	selection.Session, selection.All = r.Session, r.All
	gone, err := s.Memory.Retract(ctx, ownerOf(ctx, r.User), selection, r.WithTurns)
	if gone.Turns > 0 || r.All {
		s.resent.forget(ownerOf(ctx, r.User))
		s.Assembler.EvictSessions(ownerOf(ctx, r.User))
	}
	reply := &winnowv1.ForgetResponse{
		Facts: int32(gone.Facts), Turns: int32(gone.Turns), Sessions: int32(gone.Sessions),
		Receipts: int32(gone.Receipts), KeptTexts: int32(gone.Kept), Calls: int32(gone.Calls),
		Remaining: each(gone.Remaining, toMemory), Restored: each(gone.Restored, toFact), Notes: gone.Notes,
	}
	if left := each(reply.Remaining, (*winnowv1.Memory).GetId); len(left) > 0 {
		reply.Notes = append(reply.Notes, "these may say the same, and can still be recalled: "+strings.Join(left, " "))
	}
	if restored := each(reply.Restored, (*winnowv1.Fact).GetId); len(restored) > 0 {
		reply.Notes = append(reply.Notes, "these hold again if what was forgotten had corrected them: "+strings.Join(restored, " "))
	}
	return reply, err
}

func (s *memories) ListUsers(ctx context.Context, r *winnowv1.ListUsersRequest) (*winnowv1.ListUsersResponse, error) {
	limit := cmp.Or(int(r.Limit), defaultPage)
	list, err := s.Users.Users(ctx, tenantOf(ctx), r.PageToken, limit+1, containing(r.NameContains))
	reply := new(winnowv1.ListUsersResponse)
	if len(list) > limit {
		list = list[:limit]
		reply.NextPageToken = list[limit-1].Name
	}
	reply.Users = each(list, func(u users.User) *winnowv1.User {
		return &winnowv1.User{Name: u.Name, Sessions: int32(u.Sessions), Facts: int32(u.Facts)}
	})
	return reply, err
}

// fromTime returns the zero time for one that was left out.
func fromTime(t *timestamppb.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.AsTime()
}

// fromZone reads an offset or a zone's name. It returns nil for none.
func fromZone(name string) (*time.Location, error) {
	if name == "" {
		return nil, nil
	}
	zone, err := apijson.ParseZone(name)
	if err != nil {
		return nil, fault.Invalid.Errorf(`time_zone: %q is neither an offset such as "-08:00" nor a name such as "Europe/Lisbon"`, name)
	}
	return zone, nil
}

// toTime leaves out the zero time.
func toTime(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}
