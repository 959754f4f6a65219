package server

import (
	"google.golang.org/protobuf/proto"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/access"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// A reservation is the part of its tenant's quota that a call holds until it answers.
type reservation struct {
	done []func()
	// note is for a prompt that was made without being stored.
	note string
}

// reserve holds a request to its tenant's quota. A prompt goes on without room.
func (c *call) reserve(request proto.Message) error {
	store := storeField(request)
	stores := store != nil && (*store == nil || **store)
	if !stores && c.rule.role != access.Write {
		return nil
	}
	done, err := c.Quotas.Reserve(c.ctx, c.caller.Tenant, growth(request))
	switch {
	case err == nil:
		c.reserved.done = append(c.reserved.done, done)
	case c.goesOnUnstored(request, err):
		return nil
	case fault.Full.Is(err) && len(finishOf(request).GetUnsent()) > 0:
		// The end of an ingest removes files, which must go on without room.
		finishOf(request).Unsent = nil
		return c.reserve(request)
	}
	return err
}

func finishOf(request proto.Message) *winnowv1.IngestFilesRequest_Finish {
	files, _ := request.(*winnowv1.IngestFilesRequest)
	return files.GetFinish()
}

// goesOnUnstored reports whether err is only a prompt's want of room, in a quota or on
// the disk. If so, it makes the request one that stores nothing.
func (c *call) goesOnUnstored(request any, err error) bool {
	store := storeField(request)
	if !fault.Full.Is(err) || store == nil || *store != nil && !**store {
		return false
	}
	*store, c.reserved.note = new(false), "Nothing of this call was stored: "+err.Error()+"."
	return true
}

func (r *reservation) release() {
	for _, done := range r.done {
		done()
	}
	r.done = nil
}

// growth guesses how many bytes a write stores. It is 0 for all that making room needs.
func growth(request proto.Message) (size int64) {
	switch r := request.(type) {
	case *winnowv1.ForgetRequest, *winnowv1.DeleteCollectionRequest, *winnowv1.DeleteDocumentsRequest, *winnowv1.DeleteCheckpointRequest,
		*winnowv1.PinFactRequest, *winnowv1.PinTurnRequest:
		return 0
	case *winnowv1.IngestFilesRequest: // a stream without files only removes some
		for _, f := range r.GetBatch().GetFiles() {
			size += int64(len(f.Content))
		}
		for _, f := range r.GetFinish().GetUnsent() {
			size += int64(len(f.Path) + len(f.Reason))
		}
		return size + int64(len(r.GetPart().GetContent()))
	}
	return int64(proto.Size(request))
}
