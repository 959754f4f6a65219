package upload

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/winnow/winnow/internal/frontend/walk"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// A batch is one durable commit: large enough to share its cost, and small
// enough that progress moves and little is sent again after a crash.
const (
	batchBytes = 1 << 20
	batchFiles = 256
	// partBytes keeps a message well under the server's limit of 32 MB.
	partBytes = 8 << 20
	// The server is told of maxUnsent files that were not sent, with at most so much of a path and of a reason.
	maxUnsent, maxPath, maxReason = 10_000, 4096, 1024
)

// upload is one IngestFiles call. send and receive run at the same time.
type upload struct {
	stream winnowv1.DocumentService_IngestFilesClient
	opts   Options

	// These belong to send.
	batch      winnowv1.IngestFilesRequest_Batch
	batchSize  int
	incomplete bool
	unsent     []*winnowv1.IngestFilesRequest_Unsent
	unsentSize int
	unreadable int32 // files that are kept, which the server counts as unchanged

	mu       sync.Mutex
	progress Progress
	summary  Summary
}

func (u *upload) send(entries iter.Seq[walk.Entry], manifest map[string][]byte, prune bool) error {
	if u.opts.seen != nil {
		u.opts.seen.stored = manifest
	}
	for entry := range entries {
		if err := u.stream.Context().Err(); err != nil {
			return io.EOF // as Send would, but without walking on until the next batch
		}
		if err := u.add(entry, manifest[entry.Path]); err != nil {
			return err
		}
	}
	if err := u.flush(); err != nil {
		return err
	}
	err := u.stream.Send(&winnowv1.IngestFilesRequest{Step: &winnowv1.IngestFilesRequest_Finish_{
		Finish: &winnowv1.IngestFilesRequest_Finish{Complete: prune && !u.incomplete, Wait: u.opts.Wait, Unsent: u.unsent},
	}})
	if err != nil {
		return err
	}
	return u.stream.CloseSend()
}

// add puts an entry where it belongs: in the batch, the summary, or both.
func (u *upload) add(entry walk.Entry, stored []byte) error {
	name := entry.Path
	if entry.Dir {
		name += "/"
	}
	if entry.Known {
		entry.Err = u.opts.seen.files[name].refusal
	}
	switch {
	case entry.Skipped != "":
		u.report(name, entry.Skipped, false)
		u.update(func() { u.summary.Skipped = append(u.summary.Skipped, Refusal{name, entry.Skipped}) })
		return nil
	case entry.Err != nil:
		u.report(name, entry.Err.Error(), true)
		u.update(func() { u.summary.Failed = append(u.summary.Failed, Refusal{name, entry.Err.Error()}) })
		if entry.Dir {
			u.incomplete = true
			return nil
		}
		u.unreadable++
		return u.keep(entry.Path)
	}
	sum := sha256.Sum256(entry.Content)
	if u.opts.seen != nil && !entry.Known {
		u.opts.seen.read(name, sum)
	}
	if entry.Known || bytes.Equal(sum[:], stored) {
		u.update(func() { u.progress.Read++ })
		return u.keep(entry.Path)
	}
	u.update(func() { u.progress.Read++; u.progress.Changed++ })
	if err := u.makeRoom(len(entry.Path) + len(entry.Content)); err != nil {
		return err
	}
	rest := entry.Content
	for ; len(rest) > partBytes; rest = rest[partBytes:] {
		part := &winnowv1.IngestFilesRequest_Part{Content: rest[:partBytes]}
		if err := u.stream.Send(&winnowv1.IngestFilesRequest{Step: &winnowv1.IngestFilesRequest_Part_{Part: part}}); err != nil {
			return err
		}
	}
	u.batch.Files = append(u.batch.Files, &winnowv1.IngestFilesRequest_File{Path: entry.Path, Content: rest})
	return nil
}

// report has the server keep why a file was not sent, so that it can say why a prompt lacks it.
func (u *upload) report(path, reason string, failed bool) {
	if len(u.unsent) == maxUnsent || u.unsentSize > partBytes || path == "" || len(path) > maxPath {
		return
	}
	reason = reason[:min(len(reason), maxReason)]
	u.unsentSize += len(path) + len(reason)
	u.unsent = append(u.unsent, &winnowv1.IngestFilesRequest_Unsent{Path: strings.ToValidUTF8(path, "?"), Reason: strings.ToValidUTF8(reason, ""), Failed: failed})
}

func (u *upload) keep(path string) error {
	err := u.makeRoom(len(path))
	u.batch.Keep = append(u.batch.Keep, path)
	return err
}

// makeRoom sends the batch if size more bytes would overfill it, so a large
// file travels alone.
func (u *upload) makeRoom(size int) (err error) {
	if u.batchSize+size > batchBytes || len(u.batch.Files) == batchFiles {
		err = u.flush()
	}
	u.batchSize += size
	return err
}

func (u *upload) flush() error {
	if u.batchSize == 0 {
		return nil
	}
	batch := &winnowv1.IngestFilesRequest_Batch{Files: u.batch.Files, Keep: u.batch.Keep}
	u.batch.Files = nil
	u.batch.Keep = nil
	u.batchSize = 0
	return u.stream.Send(&winnowv1.IngestFilesRequest{Step: &winnowv1.IngestFilesRequest_Batch_{Batch: batch}})
}

func (u *upload) receive() error {
	for {
		step, err := u.recv()
		if err != nil {
			return err
		}
		if summary := step.GetSummary(); summary != nil {
			u.summary.IngestResponse = summary
			_, _ = u.stream.Recv() // lets the server end the call, which would otherwise look cancelled
			return nil
		}
		written := step.GetWritten()
		u.update(func() {
			u.progress.Paths = written.GetPaths()
			u.progress.Stored += len(written.GetPaths())
			u.progress.Embedding = step.GetEmbedding()
			u.summary.Skipped = appendRefusals(u.summary.Skipped, written.GetSkipped())
			u.summary.Failed = appendRefusals(u.summary.Failed, written.GetFailed())
		})
	}
}

func (u *upload) recv() (*winnowv1.IngestFilesResponse, error) {
	step, err := u.stream.Recv()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the server ended the ingest without a summary")
	}
	return step, err
}

// update makes a change under the lock, and reports it.
func (u *upload) update(change func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.progress.Paths = nil
	change()
	if u.opts.Progress != nil {
		u.opts.Progress(u.progress)
	}
}

func (u *upload) result() *Summary {
	byPath := func(a, b Refusal) int { return strings.Compare(a.Path, b.Path) }
	slices.SortFunc(u.summary.Skipped, byPath)
	slices.SortFunc(u.summary.Failed, byPath)
	u.summary.Unchanged -= u.unreadable
	if u.incomplete {
		u.summary.Notes = append(u.summary.Notes, "a folder could not be read, so nothing was removed")
	}
	return &u.summary
}

func appendRefusals(to []Refusal, from []*winnowv1.IngestFilesResponse_Refusal) []Refusal {
	for _, r := range from {
		to = append(to, Refusal{r.GetPath(), r.GetReason()})
	}
	return to
}
