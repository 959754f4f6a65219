package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"google.golang.org/grpc"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// maxExportPiece is well under the 4 MiB that gRPC's clients take by default.
const maxExportPiece = 1 << 20

func (s *memories) ExportUser(r *winnowv1.ExportUserRequest, stream grpc.ServerStreamingServer[winnowv1.ExportUserResponse]) error {
	return s.Memory.Export(stream.Context(), ownerOf(stream.Context(), r.User), exportWriter{stream})
}

type exportWriter struct {
	stream grpc.ServerStreamingServer[winnowv1.ExportUserResponse]
}

func (w exportWriter) Write(data []byte) (n int, err error) {
	for n < len(data) && err == nil {
		piece := bytes.Clone(data[n:min(n+maxExportPiece, len(data))]) // gRPC may read it after Send
		err = w.stream.Send(&winnowv1.ExportUserResponse{Data: piece})
		n += len(piece)
	}
	return n, err
}

type importStream = grpc.ClientStreamingServer[winnowv1.ImportUserRequest, winnowv1.ImportUserResponse]

func (s *memories) ImportUser(stream importStream) error {
	first, err := stream.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	done, err := s.Memory.Import(stream.Context(), ownerOf(stream.Context(), first.GetUser()), &importReader{stream: stream, rest: first.GetData()})
	if err != nil {
		return err
	}
	return stream.SendAndClose(&winnowv1.ImportUserResponse{
		User: done.User, Sessions: int32(done.Sessions), Turns: int32(done.Turns), Facts: int32(done.Facts),
		Tasks: int32(done.Tasks), Checkpoints: int32(done.Checkpoints),
	})
}

type importReader struct {
	stream importStream
	rest   []byte
	size   int // read so far
}

func (r *importReader) Read(p []byte) (int, error) {
	if ctx := r.stream.Context(); r.size > mediumRequest {
		if err := shareOf(ctx).gather(ctx); err != nil {
			return 0, err
		}
	}
	for len(r.rest) == 0 {
		next, err := r.stream.Recv()
		if err != nil {
			return 0, err
		}
		r.rest = next.Data
	}
	n := copy(p, r.rest)
	r.rest, r.size = r.rest[n:], r.size+n
	return n, nil
}

// archives serves the same to callers that have no streams.
type archives struct {
	winnowv1.UnimplementedArchiveServiceServer
	Options
}

func (s *archives) ExportUserAtOnce(ctx context.Context, r *winnowv1.ExportUserAtOnceRequest) (*winnowv1.ExportUserAtOnceResponse, error) {
	var jsonl strings.Builder
	err := s.Memory.Export(ctx, ownerOf(ctx, r.User), &jsonl)
	return &winnowv1.ExportUserAtOnceResponse{Jsonl: jsonl.String()}, err
}

func (s *archives) ImportUserAtOnce(ctx context.Context, r *winnowv1.ImportUserAtOnceRequest) (*winnowv1.ImportUserAtOnceResponse, error) {
	done, err := s.Memory.Import(ctx, ownerOf(ctx, r.User), strings.NewReader(r.Jsonl))
	return &winnowv1.ImportUserAtOnceResponse{
		User: done.User, Sessions: int32(done.Sessions), Turns: int32(done.Turns), Facts: int32(done.Facts),
		Tasks: int32(done.Tasks), Checkpoints: int32(done.Checkpoints),
	}, err
}
