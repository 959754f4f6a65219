package server

import (
	"cmp"
	"context"

	"github.com/winnow/winnow/internal/service/receipt"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func (s *prompts) GetReceipt(ctx context.Context, r *winnowv1.GetReceiptRequest) (*winnowv1.GetReceiptResponse, error) {
	found, err := s.Receipts.Get(ctx, ownerOf(ctx, r.User), r.Id, r.WithText)
	reply := &winnowv1.GetReceiptResponse{Receipt: found}
	if err == nil && r.WithNeighbors {
		err = s.Receipts.AddNeighbors(ctx, ownerOf(ctx, r.User), reply)
	}
	return reply, err
}

func (s *prompts) GetPrompt(ctx context.Context, r *winnowv1.GetPromptRequest) (*winnowv1.GetPromptResponse, error) {
	return s.Receipts.Prompt(ctx, ownerOf(ctx, r.User), r.Id)
}

func (s *prompts) ListReceipts(ctx context.Context, r *winnowv1.ListReceiptsRequest) (*winnowv1.ListReceiptsResponse, error) {
	before, err := fromPageToken(r.PageToken)
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(int(r.Limit), defaultPage)
	filter := receipt.Filter{Owner: ownerOf(ctx, r.User), Outcome: r.Outcome, Before: before, Limit: limit + 1}
	if r.Conversation != "" {
		filter.Conversations = []string{r.Conversation}
	}
	listed, err := s.Receipts.List(ctx, filter, r.Session, r.Query)
	listed, next := page(listed, limit, func(l receipt.Listed) int64 { return l.Seq })
	receipts := each(listed, func(l receipt.Listed) *winnowv1.Receipt { return l.Receipt })
	return &winnowv1.ListReceiptsResponse{Receipts: receipts, NextPageToken: next}, err
}
