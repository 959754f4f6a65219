package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/transcript"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// longestCall bounds how far apart the account, which has a request's time, and a log, which
// has its reply's, may date one call.
const longestCall = time.Hour

var errAccount = errors.New("the account of calls cannot be read")

// An account knows the calls that went through "winnow run". A log shows Winnow's bill for
// those, so a forecast would compare Winnow with itself. They go by their time and the
// provider's counts, since a forked session repeats them under another name.
type account struct {
	api   *client.Client
	times map[counts][]time.Time

	// The account is read newest first, and only as far back as a log reaches.
	oldest time.Time
	next   string
	ended  bool
}

type counts struct{ input, cached int64 }

func newAccount(api *client.Client) *account {
	return &account{api: api, times: map[counts][]time.Time{}}
}

// direct returns the calls that are not in the account.
func (a *account) direct(ctx context.Context, calls []transcript.Call) (direct []transcript.Call, err error) {
	for _, call := range calls {
		if !call.Time.IsZero() {
			if err := a.readBackTo(ctx, call.Time.Add(-longestCall)); err != nil {
				return nil, fmt.Errorf("%w: %w", errAccount, err)
			}
		}
		near := func(t time.Time) bool { return call.Time.Sub(t).Abs() < longestCall }
		if !slices.ContainsFunc(a.times[counts{int64(call.Input), int64(call.Cached)}], near) {
			direct = append(direct, call)
		}
	}
	return direct, nil
}

func (a *account) readBackTo(ctx context.Context, t time.Time) error {
	for !a.ended && (a.oldest.IsZero() || a.oldest.After(t)) {
		page, err := a.api.ListCalls(ctx, &winnowv1.ListCallsRequest{Limit: 1000, PageToken: a.next})
		if err != nil {
			return err
		}
		for _, call := range page.GetCalls() {
			key := counts{call.GetSpent().GetInputTokens(), call.GetSpent().GetCachedTokens()}
			a.oldest = call.GetTime().AsTime()
			a.times[key] = append(a.times[key], a.oldest)
		}
		a.next, a.ended = page.GetNextPageToken(), page.GetNextPageToken() == ""
	}
	return nil
}

// ThroughWinnow counts those of a log's calls that went through "winnow run".
func ThroughWinnow(ctx context.Context, api *client.Client, t transcript.Transcript) (int, error) {
	direct, err := newAccount(api).direct(ctx, t.Billed)
	return len(t.Billed) - len(direct), err
}
