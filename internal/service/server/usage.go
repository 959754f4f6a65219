package server

import (
	"cmp"
	"context"

	"github.com/winnow/winnow/internal/service/usage"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

type usageService struct {
	winnowv1.UnimplementedUsageServiceServer
	Options
}

func (s *usageService) RecordCall(ctx context.Context, r *winnowv1.RecordCallRequest) (*winnowv1.RecordCallResponse, error) {
	return &winnowv1.RecordCallResponse{}, usage.Save(ctx, s.Usage, tenantOf(ctx), r.Call)
}

func (s *usageService) ListCalls(ctx context.Context, r *winnowv1.ListCallsRequest) (*winnowv1.ListCallsResponse, error) {
	before, err := fromPageToken(r.PageToken)
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(int(r.Limit), defaultPage)
	listed, err := usage.List(ctx, s.Usage, usage.Filter{
		Tenant: tenantOf(ctx), User: r.User, Run: r.Run, Conversation: r.Conversation, Before: before, Limit: limit + 1,
	})
	listed, next := page(listed, limit, func(c usage.Listed) int64 { return c.Seq })
	calls := each(listed, func(c usage.Listed) *winnowv1.Call { return c.Call })
	return &winnowv1.ListCallsResponse{Calls: calls, NextPageToken: next}, err
}

func (s *usageService) GetSavings(ctx context.Context, r *winnowv1.GetSavingsRequest) (*winnowv1.GetSavingsResponse, error) {
	return usage.Savings(ctx, s.Usage, usage.Filter{Tenant: tenantOf(ctx), User: r.User, Run: r.Run, Since: r.Since.AsTime()})
}
