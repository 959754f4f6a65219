package server

import (
	"context"

	"github.com/winnow/winnow/internal/service/explain"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

type explanations struct {
	winnowv1.UnimplementedExplainServiceServer
	prompts *prompts
}

func (s *explanations) Explain(ctx context.Context, r *winnowv1.ExplainRequest) (*winnowv1.ExplainResponse, error) {
	explainer, q := s.prompts.Explainer, explain.Question{About: r.About, Owner: r.OtherUser, Query: r.Query}
	if r.Request == nil {
		return explainer.Receipt(ctx, ownerOf(ctx, r.User), r.Id, q)
	}
	r.Request.Store = new(false)
	request, err := s.prompts.fromAssembleRequest(ctx, r.Request)
	if err != nil {
		return nil, err
	}
	prompt, err := s.prompts.Assembler.Assemble(ctx, request)
	if err != nil {
		return nil, err
	}
	reply, err := explainer.Prompt(ctx, request.Tenant, prompt, q)
	if err != nil {
		return nil, err
	}
	reply.Prompt = toAssembleResponse(prompt)
	return reply, nil
}
