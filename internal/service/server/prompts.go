package server

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/assemble"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

type prompts struct {
	winnowv1.UnimplementedPromptServiceServer
	Options
	resent *resentTurns
}

func (s *prompts) Assemble(ctx context.Context, r *winnowv1.AssembleRequest) (*winnowv1.AssembleResponse, error) {
	request, err := s.read(ctx, r)
	if err != nil {
		return nil, err
	}
	prompt, err := s.Assembler.Assemble(ctx, request)
	if err != nil {
		return nil, err
	}
	return toAssembleResponse(prompt), nil
}

func toAssembleResponse(prompt assemble.Prompt) *winnowv1.AssembleResponse {
	return &winnowv1.AssembleResponse{
		System: toSystem(prompt), Messages: each(prompt.Messages, chat.Message.String), Tools: toJSON(prompt.Tools), Tokens: prompt.Receipt.Tokens,
		Citations: each(prompt.Citations, toCitation), Receipt: prompt.Receipt, SummaryJob: prompt.SummaryJob,
	}
}

func (s *prompts) Compact(ctx context.Context, r *winnowv1.CompactRequest) (*winnowv1.CompactResponse, error) {
	request, err := s.read(ctx, &winnowv1.AssembleRequest{
		Model: r.Model, Budget: r.Budget, Format: r.Format, System: r.System, Messages: r.Messages, Tools: r.Tools,
		User: r.User, Session: r.Session, Store: r.Store,
	})
	if err != nil {
		return nil, err
	}
	prompt, err := s.Assembler.Compact(ctx, request)
	if err != nil {
		return nil, err
	}
	return &winnowv1.CompactResponse{System: toSystem(prompt), Messages: each(prompt.Messages, chat.Message.String), Tokens: prompt.Receipt.Tokens, Receipt: prompt.Receipt}, nil
}

func (s *prompts) Expand(ctx context.Context, r *winnowv1.ExpandRequest) (*winnowv1.ExpandResponse, error) {
	e, err := s.Assembler.Expand(ctx, assemble.ExpandRequest{
		Owner: ownerOf(ctx, r.User), Handle: r.Handle,
		FirstTurn: int(r.GetFirstTurn()), LastTurn: upTo(r.LastTurn), FirstLine: int(r.FirstLine), LastLine: int(r.LastLine),
	})
	return &winnowv1.ExpandResponse{Text: e.Text, Lines: int32(e.Lines), Messages: toJSON(e.Messages)}, err
}

// upTo returns a bound that may have been left out.
func upTo(bound *int32) int {
	if bound == nil {
		return math.MaxInt32
	}
	return int(*bound)
}

func (s *prompts) PutSummary(ctx context.Context, r *winnowv1.PutSummaryRequest) (*winnowv1.PutSummaryResponse, error) {
	call, err := s.Assembler.PutSummary(ctx, assemble.Answer{
		Owner: ownerOf(ctx, r.User), Job: r.Id, Text: r.Text, Failure: r.Failure,
		Input: int(r.InputTokens), Cached: int(r.CachedTokens), Output: int(r.OutputTokens),
	})
	return &winnowv1.PutSummaryResponse{SummaryCall: call}, err
}

// read converts a request, and has a receipt stored if it is refused.
func (s *prompts) read(ctx context.Context, r *winnowv1.AssembleRequest) (assemble.Request, error) {
	request, err := s.fromAssembleRequest(ctx, r)
	if err != nil {
		s.Assembler.Refused(ctx, request, err)
	}
	return request, err
}

func (s *prompts) fromAssembleRequest(ctx context.Context, r *winnowv1.AssembleRequest) (request assemble.Request, err error) {
	request = assemble.Request{
		Tenant: tenantOf(ctx), User: r.User, Session: r.Session, Model: r.Model, Budget: int(r.GetBudget()), ExpandTool: r.ExpandTool,
		ExpandToolName: r.ExpandToolName,
		Query:          r.Query, Collections: r.Collections, Rerank: r.Rerank, Mode: modes[r.Ranking.GetMode()], Without: r.Ranking.GetWithout(),
		Now: time.Now(), Store: r.Store == nil || *r.Store, PassageMetadata: r.PassageMetadata, MinRelevance: r.MinRelevance,
		CacheControl: []byte(r.CacheControl), DropThinking: r.DropThinking, Margin: r.Margin, RecordedIn: r.RecordedIn,
		WriteSummaries: r.WriteSummaries, SharedUsers: r.SharedUsers, PreferNewer: r.Ranking.GetPreferNewer(),
		KeepPrompt: r.KeepPrompt, WithoutMemories: r.WithoutMemories,
	}
	if request.Format, err = s.formatOf(ctx, r.Format, ownerOf(ctx, r.User), r.Session); err != nil {
		return request, err
	}
	if request.System, err = fromSystem(request.Format, r.System); err != nil {
		return request, err
	}
	if r.TailBudget != nil {
		request.TailBudget = new(int(*r.TailBudget))
	}
	if r.Now != nil {
		request.Now, request.NowGiven = r.Now.AsTime(), true
	}
	if request.Zone, err = fromZone(r.TimeZone); err != nil {
		return request, err
	}
	if r.ToolChoice != "" {
		request.ToolChoice = []byte(r.ToolChoice)
		if !json.Valid(request.ToolChoice) {
			return request, fault.Invalid.Errorf("tool_choice: it is not JSON")
		}
	}
	if r.CacheControl != "" && !json.Valid(request.CacheControl) {
		return request, fault.Invalid.Errorf("cache_control: it is not JSON")
	}
	if request.Filter, err = fromFilter(r); err != nil {
		return request, err
	}
	if request.Messages, err = s.resent.parse(request, r.Messages); err != nil {
		return request, err
	}
	request.Tools, err = parseEach("tools", request.Format, r.Tools, chat.ParseTool)
	return request, err
}

func fromSystem(format chat.Format, raw string) (m chat.Message, err error) {
	if raw == "" {
		return m, nil
	}
	if m, err = format.ParseSystem([]byte(raw)); err != nil {
		return m, fault.Invalid.Errorf("system: %w", err)
	}
	return m, nil
}

func toSystem(p assemble.Prompt) *string {
	if p.System == nil {
		return nil
	}
	return new(string(p.System))
}

func toCitation(c assemble.Citation) *winnowv1.Citation {
	return &winnowv1.Citation{
		Label: c.Label, Collection: c.Collection, DocumentId: c.DocumentID, Root: c.Root, Path: c.Path, Title: c.Title,
		Place: c.Place, Metadata: toStruct(c.Metadata),
	}
}
