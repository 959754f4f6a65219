package server

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/winnow/winnow/ingest"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/corpus"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const (
	// manifestPage keeps a page under gRPC's default limit of 4 MB.
	manifestPage = 900
	// maxFile bounds the parts of one file, which are held until it is whole.
	maxFile = 128 << 20
)

func (s *documents) Ingest(ctx context.Context, r *winnowv1.IngestRequest) (*winnowv1.IngestResponse, error) {
	inputs := make([]corpus.Input, len(r.Documents))
	for i, d := range r.Documents {
		if d.Text != "" && len(d.Data) > 0 {
			return nil, fault.Invalid.Errorf("documents[%d]: it has both text and data", i)
		}
		metadata, err := fromStruct(fmt.Sprintf("documents[%d].metadata", i), d.Metadata)
		if err != nil {
			return nil, err
		}
		inputs[i] = corpus.Input{Path: d.Id, Title: d.Title, Metadata: metadata, Text: d.Text, Data: d.Data, IsFile: len(d.Data) > 0}
	}
	in, err := s.begin(ctx, r, corpus.Options{})
	if err != nil {
		return nil, err
	}
	if err := in.WriteAll(ctx, inputs, r.Sync); err != nil {
		return nil, err
	}
	return s.summarize(ctx, in, r.Wait)
}

// An ingestStart has what both ways to ingest begin with.
type ingestStart interface {
	GetCollection() string
	GetRoot() string
	GetEncoding() string
	GetSkipHiddenSheets() bool
	GetKeepMetadata() bool
}

func (s *documents) begin(ctx context.Context, r ingestStart, opts corpus.Options) (*corpus.Ingestion, error) {
	opts.Read = ingest.ExtractOptions{Encoding: r.GetEncoding(), SkipHiddenSheets: r.GetSkipHiddenSheets()}
	opts.KeepMetadata = r.GetKeepMetadata()
	return s.Corpus.Begin(ctx, corpus.Destination{Tenant: tenantOf(ctx), Collection: r.GetCollection(), Root: r.GetRoot()}, opts)
}

func (s *documents) beginFiles(ctx context.Context, start *winnowv1.IngestFilesRequest_Start) (_ *corpus.Ingestion, err error) {
	var opts corpus.Options
	if opts.Metadata, err = fromStruct("start.metadata", start.Metadata); err != nil {
		return nil, err
	}
	for _, rule := range start.PathMetadata {
		metadata, err := fromStruct(fmt.Sprintf("start.path_metadata[%q]", rule.Path), rule.Metadata)
		if err != nil {
			return nil, err
		}
		opts.PathMetadata = append(opts.PathMetadata, corpus.PathMetadata{Path: rule.Path, Metadata: metadata})
	}
	return s.begin(ctx, start, opts)
}

// summarize waits for the indexes to take in an ingestion, and describes it.
func (s *documents) summarize(ctx context.Context, in *corpus.Ingestion, wait bool) (*winnowv1.IngestResponse, error) {
	shareOf(ctx).endTurn()
	status := s.Engine.AwaitIndexes(ctx, tenantOf(ctx), in.Scope(), wait)
	c := in.Counts
	summary := &winnowv1.IngestResponse{
		Added: int32(c.Added), Updated: int32(c.Updated), Unchanged: int32(c.Unchanged), Removed: int32(c.Removed), Chunks: int32(c.Chunks),
		Notes: status.Notes, Warnings: in.Warnings(),
	}
	if status.Searchable {
		summary.Coverage = toCoverage(status.Items, status.Embedded)
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	return summary, nil // also past the deadline: all is stored, and the notes say what is not indexed
}

type filesStream = winnowv1.DocumentService_IngestFilesServer

func (s *documents) IngestFiles(stream filesStream) error {
	ctx := stream.Context()
	first, err := stream.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	start := first.GetStart()
	if start == nil {
		return fault.Invalid.Errorf("start: it must come first")
	}
	in, err := s.beginFiles(ctx, start)
	if err != nil {
		return err
	}
	if err := sendManifest(stream, in); err != nil {
		return err
	}

	var parts []byte
	for {
		r, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return fault.Invalid.Errorf("finish: the stream ended without it; the batches that were answered are stored")
		case err != nil:
			return err
		case r.GetStart() != nil:
			return fault.Invalid.Errorf("start: it may come only once")
		case r.GetPart() != nil:
			parts = append(parts, r.GetPart().Content...)
			if len(parts) > maxFile {
				return fault.Invalid.Errorf("part: a file may have %d MB", maxFile>>20)
			}
			shareOf(ctx).keep()
			continue
		case len(parts) > 0 && len(r.GetBatch().GetFiles()) == 0:
			return fault.Invalid.Errorf("part: a batch must follow, with the rest of the file")
		case len(parts) > 0:
			first := r.GetBatch().Files[0]
			first.Content = append(parts, first.Content...)
			parts = nil
		case r.GetFinish() != nil:
			return s.finish(stream, in, r.GetFinish())
		}
		if err := writeBatch(stream, in, r.GetBatch()); err != nil {
			return err
		}
	}
}

func sendManifest(stream filesStream, in *corpus.Ingestion) error {
	digests, err := in.Manifest(stream.Context())
	if err != nil {
		return err
	}
	send := func(page map[string][]byte, last bool) error {
		return stream.Send(&winnowv1.IngestFilesResponse{Step: &winnowv1.IngestFilesResponse_Manifest_{
			Manifest: &winnowv1.IngestFilesResponse_Manifest{Sha256: page, Last: last},
		}})
	}
	page := map[string][]byte{}
	for path, digest := range digests {
		page[path] = digest[:]
		if len(page) == manifestPage {
			if err := send(page, false); err != nil {
				return err
			}
			page = map[string][]byte{}
		}
	}
	return send(page, true)
}

func writeBatch(stream filesStream, in *corpus.Ingestion, batch *winnowv1.IngestFilesRequest_Batch) error {
	in.Keep(batch.Keep)
	files := each(batch.Files, func(f *winnowv1.IngestFilesRequest_File) corpus.Input {
		return corpus.Input{Path: f.Path, Data: f.Content, IsFile: true}
	})
	refusals, err := in.WriteEach(stream.Context(), files)
	if err != nil {
		return err
	}
	written := new(winnowv1.IngestFilesResponse_Written)
	for i, err := range refusals {
		switch path := files[i].Path; {
		case err == nil:
			written.Paths = append(written.Paths, path)
		case errors.Is(err, ingest.ErrBinary):
			written.Skipped = append(written.Skipped, &winnowv1.IngestFilesResponse_Refusal{Path: path, Reason: err.Error()})
		default:
			written.Failed = append(written.Failed, &winnowv1.IngestFilesResponse_Refusal{Path: path, Reason: err.Error()})
		}
	}
	return stream.Send(&winnowv1.IngestFilesResponse{Step: &winnowv1.IngestFilesResponse_Written_{Written: written}})
}

func (s *documents) finish(stream filesStream, in *corpus.Ingestion, finish *winnowv1.IngestFilesRequest_Finish) error {
	ctx := stream.Context()
	for _, file := range finish.Unsent {
		in.Skip(file.Path, file.Reason, file.Failed)
	}
	if err := in.End(ctx, finish.Complete); err != nil {
		return err
	}
	var summary *winnowv1.IngestResponse
	err := withProgress(ctx, func(ctx context.Context) (err error) {
		summary, err = s.summarize(ctx, in, finish.Wait)
		return err
	}, func() error {
		if !finish.Wait {
			return nil
		}
		items, embedded, err := s.Engine.Indexed(ctx, tenantOf(ctx), in.Scope())
		if err != nil {
			return err
		}
		return stream.Send(&winnowv1.IngestFilesResponse{Step: &winnowv1.IngestFilesResponse_Embedding{Embedding: toCoverage(items, embedded)}})
	})
	if err != nil {
		return err
	}
	return stream.Send(&winnowv1.IngestFilesResponse{Step: &winnowv1.IngestFilesResponse_Summary{Summary: summary}})
}
