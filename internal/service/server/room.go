package server

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

const (
	// A request up to smallRequest is never refused and never waits. One up to
	// mediumRequest, such as a full window of text, never waits for a larger one.
	smallRequest, mediumRequest = 64 << 10, 4 << 20
	// Requests are held up to maxHeld in all. Large ones may fill only maxHeldLarge
	// of that, which takes the largest file.
	maxHeld, maxHeldLarge = 256 << 20, maxFile + maxRequest
	// mediumLane and largeLane are how much is worked on at once, which takes about
	// ten times as much memory.
	mediumLane, largeLane = 4 * mediumRequest, maxRequest
	// valueWeight is how many bytes of text take as much memory as one more value.
	valueWeight = 16
	// maxWait is how long a request waits for its turn, and retryAfter how long a refused one should.
	maxWait, retryAfter = 30 * time.Second, 2 * time.Second
)

var retryInfo = &errdetails.RetryInfo{RetryDelay: durationpb.New(retryAfter)}

var errBusy = func() error {
	s, _ := status.New(codes.ResourceExhausted, "the server is busy with other large requests: send this one again in a few seconds").
		WithDetails(retryInfo) // it fails only for the code OK
	return s.Err()
}()

// A room bounds the memory that requests take, in two steps. Bytes are counted as they
// arrive, so a slow sender holds no more than it has sent. A request that is whole then
// waits for its turn to be decoded and worked on.
type room struct {
	mu   sync.Mutex
	held int

	medium, large, gathering *semaphore.Weighted
}

func newRoom() *room {
	return &room{medium: semaphore.NewWeighted(mediumLane), large: semaphore.NewWeighted(largeLane), gathering: semaphore.NewWeighted(1)}
}

func (r *room) heldBytes() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.held
}

// A share is what one call has of a room.
type share struct {
	room *room

	mu      sync.Mutex
	held    int
	lane    *semaphore.Weighted // nil unless it is the call's turn
	weight  int64
	keeps   bool // the handler still has the messages that it was given
	gathers bool
	// gRPC returns when its caller hangs up, and leaves the handler to end by itself.
	handlers sync.WaitGroup
	left     bool
}

type shareKey struct{}

// enter gives a call its share, which it must leave.
func (r *room) enter(ctx context.Context) (context.Context, *share) {
	s := &share{room: r}
	return context.WithValue(ctx, shareKey{}, s), s
}

// shareOf returns a call's share. The proxy's calls have an empty one, since they are
// made in the turn of the request that it serves.
func shareOf(ctx context.Context) *share {
	if s, ok := ctx.Value(shareKey{}).(*share); ok {
		return s
	}
	return &share{room: newRoom()}
}

// hold counts n more bytes. If there is no room it gives up those that it had, in the
// same step, so that of several requests that arrive together some get through.
func (s *share) hold(n int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.room.mu.Lock()
	defer s.room.mu.Unlock()
	was := s.held
	defer func() {
		if was <= mediumRequest && s.held > mediumRequest {
			countLarge(1)
		} else if was > mediumRequest && s.held <= mediumRequest {
			countLarge(-1)
		}
	}()
	s.held += n
	s.room.held += n
	if s.held > smallRequest && s.room.held > maxHeld || s.held > mediumRequest && s.room.held > maxHeldLarge {
		s.room.held -= s.held
		s.held = 0
		return errBusy
	}
	return nil
}

// isLarge reports whether the call has enough of the room to keep others out of it.
func (s *share) isLarge() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held > smallRequest || s.gathers
}

// awaitTurn returns when the bytes that are held, with so many values in them, may be worked on.
func (s *share) awaitTurn(ctx context.Context, values int) error {
	if !s.isLarge() {
		return nil
	}
	lane, weight := s.room.medium, int64(min(s.held+values*valueWeight, largeLane))
	if weight > mediumRequest {
		lane = s.room.large
	}
	timed, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	if lane.Acquire(timed, weight) != nil {
		return cmp.Or(ctx.Err(), errBusy)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lane, s.weight = lane, weight
	return nil
}

// endTurn says that the work is done. What is left is to wait: for the indexes, for a
// provider, or for the caller to read.
func (s *share) endTurn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lane != nil {
		s.lane.Release(s.weight)
		s.lane = nil
	}
}

// keep makes a stream's messages so far count as a part of its next.
func (s *share) keep() { s.keeps = true }

// gather lets a stream pile up more than a room holds, as an import must. One does at a time.
func (s *share) gather(ctx context.Context) error {
	if s.gathers {
		return nil
	}
	s.endTurn()
	err := s.room.gathering.Acquire(ctx, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gathers = err == nil
	return err
}

// endMessage gives back what a stream's last message took.
func (s *share) endMessage() {
	s.endTurn()
	if !s.keeps {
		_ = s.hold(-s.held) // giving back is never refused
	}
	s.keeps = false
}

// join begins a handler's use of the share, unless the call is over.
func (s *share) join() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.left {
		s.handlers.Add(1)
	}
	return !s.left
}

// leave gives all back, once the handler has ended.
func (s *share) leave() {
	s.mu.Lock()
	s.left = true
	s.mu.Unlock()
	s.handlers.Wait()
	s.keeps = false
	s.endMessage()
	if s.gathers {
		s.room.gathering.Release(1)
	}
}
