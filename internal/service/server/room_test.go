package server

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// arrive takes in a request as the router does, a piece at a time.
func arrive(ctx context.Context, s *share, size int) error {
	for ; size > 0; size -= 1 << 20 {
		if err := s.hold(min(size, 1<<20)); err != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
	return s.awaitTurn(ctx, 0)
}

func TestTheRoomKeepsItsBoundsAndEndsEmpty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, random := newRoom(), rand.New(rand.NewPCG(1, 1))
		var working, largest atomic.Int64
		var calls sync.WaitGroup
		for range 300 {
			size := []int{smallRequest, mediumRequest, maxRequest, 1 + random.IntN(maxRequest)}[random.IntN(4)]
			start, patience := time.Duration(random.IntN(20))*time.Second, time.Duration(1+random.IntN(60))*time.Second
			calls.Go(func() {
				time.Sleep(start)
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				ctx, s := r.enter(ctx)
				defer s.leave()
				began := time.Now()
				err := arrive(ctx, s, size)
				if size <= smallRequest && (err != nil || time.Since(began) > time.Millisecond) {
					t.Errorf("a small request got %v after %v", err, time.Since(began))
				} else if err != nil && !errors.Is(err, errBusy) && ctx.Err() == nil {
					t.Error(err)
				}
				if err != nil || size <= smallRequest {
					return
				}
				if size == maxRequest {
					largest.Add(1)
				}
				if now := working.Add(int64(size)); now > mediumLane+largeLane {
					t.Errorf("%d bytes are being worked on", now)
				}
				time.Sleep(time.Second)
				working.Add(-int64(size))
			})
		}
		calls.Wait()
		if r.held != 0 || !r.medium.TryAcquire(mediumLane) || !r.large.TryAcquire(largeLane) || largest.Load() == 0 {
			t.Errorf("%d bytes are still held, or a lane is, or none of the largest (%d) was served", r.held, largest.Load())
		}
	})
}

func TestLargeRequestsLeaveRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRoom()
		var served, refused atomic.Int32
		var calls sync.WaitGroup
		for range 16 {
			calls.Go(func() {
				ctx, s := r.enter(t.Context())
				defer s.leave()
				if arrive(ctx, s, maxRequest) != nil {
					refused.Add(1)
					return
				}
				served.Add(1)
				time.Sleep(time.Second)
			})
		}
		time.Sleep(time.Second / 2)
		ctx, s := r.enter(t.Context())
		if began, err := time.Now(), arrive(ctx, s, mediumRequest); err != nil || time.Since(began) > 10*time.Millisecond {
			t.Errorf("a full window got %v after %v", err, time.Since(began))
		}
		calls.Wait()
		if served.Load() != maxHeldLarge/maxRequest {
			t.Errorf("%d were served and %d refused", served.Load(), refused.Load())
		}
	})
}

func TestAShareOutlastsItsCallerUntilTheHandlerEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRoom()
		ctx, s := r.enter(t.Context())
		if err := arrive(ctx, s, maxRequest); err != nil || !s.join() {
			t.Fatal(err)
		}
		go s.leave()
		synctest.Wait()
		if r.large.TryAcquire(1) || s.join() {
			t.Error("the turn ended while the handler was at work, or another handler began")
		}
		s.handlers.Done()
		synctest.Wait()
		if !r.large.TryAcquire(largeLane) {
			t.Error("the turn did not end")
		}
	})
}
