package server

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/assemble"
	"github.com/winnow/winnow/internal/fault"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

type prompts struct {
	winnowv1.UnimplementedPromptServiceServer
	Options
}

func (s *prompts) Assemble(ctx context.Context, r *winnowv1.AssembleRequest) (*winnowv1.AssembleResponse, error) {
	request, err := fromAssembleRequest(r)
	if err != nil {
		return nil, err
	}
	request.Tenant = tenantOf(ctx)
	prompt, err := s.Assembler.Assemble(ctx, request)
	if err != nil {
		return nil, err
	}
	return &winnowv1.AssembleResponse{
		Messages: toJSON(prompt.Messages), Tools: toJSON(prompt.Tools), Tokens: prompt.Receipt.Tokens,
		Citations: each(prompt.Citations, toCitation), Receipt: prompt.Receipt,
	}, nil
}

func (s *prompts) GetReceipt(ctx context.Context, r *winnowv1.GetReceiptRequest) (*winnowv1.GetReceiptResponse, error) {
	receipt, err := s.Assembler.Receipt(ctx, tenantOf(ctx), r.User, r.Id)
	return &winnowv1.GetReceiptResponse{Receipt: receipt}, err
}

func fromAssembleRequest(r *winnowv1.AssembleRequest) (request assemble.Request, err error) {
	request = assemble.Request{
		User: r.User, Session: r.Session, Model: r.Model, Budget: int(r.GetBudget()), Format: cmp.Or(chat.Format(r.Format), chat.OpenAI),
		Query: r.Query, Collections: r.Collections, Rerank: r.Rerank, Mode: modes[r.Ranking.GetMode()], Without: r.Ranking.GetWithout(),
		Now: time.Now(), Store: r.Store == nil || *r.Store,
	}
	if r.TailBudget != nil {
		request.TailBudget = new(int(*r.TailBudget))
	}
	if r.Now != nil {
		request.Now = r.Now.AsTime()
	}
	if r.ToolChoice != "" {
		if request.ToolChoice = []byte(r.ToolChoice); !json.Valid(request.ToolChoice) {
			return request, fault.Invalid.Errorf("tool_choice: it is not JSON")
		}
	}
	if request.Filter, err = fromFilter(r); err != nil {
		return request, err
	}
	if request.Messages, err = parseEach("messages", request.Format, r.Messages, chat.Parse); err != nil {
		return request, err
	}
	request.Tools, err = parseEach("tools", request.Format, r.Tools, chat.ParseTool)
	return request, err
}

func toCitation(c assemble.Citation) *winnowv1.Citation {
	d := c.Document
	return &winnowv1.Citation{
		Label: c.Label, Collection: c.Collection, DocumentId: d.ID, Root: d.Root, Path: d.Path, Title: d.Title,
		Place: toPlace(c.Chunk), Metadata: toStruct(d.Metadata),
	}
}
