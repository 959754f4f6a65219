package server

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/winnow/winnow/internal/index/engine"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

type admin struct {
	winnowv1.UnimplementedAdminServiceServer
	Options
}

func (s *admin) Status(ctx context.Context, r *winnowv1.StatusRequest) (*winnowv1.StatusResponse, error) {
	status := proto.CloneOf(s.Identity)
	if r.Counts {
		collections, err := s.Corpus.Collections(ctx, tenantOf(ctx), "")
		if err != nil {
			return nil, err
		}
		status.Collections = int32(len(collections))
		for _, c := range collections {
			status.Documents += int32(c.Documents)
		}
		items, embedded, err := s.Engine.TenantCoverage(ctx, tenantOf(ctx))
		if err != nil {
			return nil, err
		}
		status.Coverage = toCoverage(items, embedded)
		if status.StoredBytes, status.QuotaBytes, err = s.Quotas.Usage(ctx, tenantOf(ctx)); err != nil {
			return nil, err
		}
	}
	status.Model = toModelStatus(s.Engine.Model())
	return status, nil
}

func (s *admin) LoadModel(_ *winnowv1.LoadModelRequest, stream winnowv1.AdminService_LoadModelServer) error {
	report := func() error {
		return stream.Send(&winnowv1.LoadModelResponse{Model: toModelStatus(s.Engine.Model())})
	}
	err := withProgress(stream.Context(), func(ctx context.Context) error {
		s.Engine.LoadModel(ctx, true)
		return ctx.Err()
	}, report)
	if err != nil {
		return err
	}
	return report()
}

func (s *admin) Stop(context.Context, *winnowv1.StopRequest) (*winnowv1.StopResponse, error) {
	s.Options.Stop()
	return &winnowv1.StopResponse{}, nil
}

var modelStates = map[engine.State]winnowv1.ModelState{
	engine.Idle:    winnowv1.ModelState_MODEL_STATE_IDLE,
	engine.Loading: winnowv1.ModelState_MODEL_STATE_LOADING,
	engine.Ready:   winnowv1.ModelState_MODEL_STATE_READY,
	engine.Failed:  winnowv1.ModelState_MODEL_STATE_FAILED,
	engine.Off:     winnowv1.ModelState_MODEL_STATE_OFF,
}

func toModelStatus(m engine.ModelStatus) *winnowv1.ModelStatus {
	status := &winnowv1.ModelStatus{Name: m.Name, State: modelStates[m.State], DownloadedBytes: m.Downloaded, TotalBytes: m.Total}
	if m.Err != nil {
		status.Error = m.Err.Error()
	}
	return status
}
