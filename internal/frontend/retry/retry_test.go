package retry

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

func TestOnlyABusyServerIsAskedAgainAndNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		full := status.New(codes.ResourceExhausted, "the disk is full")
		busy, _ := full.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(time.Second)})
		answers, began := []error{busy.Err(), busy.Err(), full.Err(), nil}, time.Now()
		err := WhileBusy(t.Context(), func() (err error) {
			err, answers = answers[0], answers[1:]
			return err
		})
		if !errors.Is(err, full.Err()) || time.Since(began) < 2*time.Second {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
		if err := WhileBusy(t.Context(), busy.Err); !errors.Is(err, busy.Err()) || time.Since(began) < patience {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
	})
}
