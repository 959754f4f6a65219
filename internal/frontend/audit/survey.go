package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/transcript"
)

// toolTokens is about the size of the schemas of Winnow's MCP tools.
const toolTokens = 850

// A Survey is the audit of several of the agents' logs.
type Survey struct {
	Conversations []Conversation `json:"conversations"`
	// Spent is what the providers reported, in US dollars at list prices, and Forecast
	// what the same calls would have cost through Winnow.
	Spent    float64 `json:"spent"`
	Forecast float64 `json:"forecast"`
	// ThroughWinnow counts the calls that were left out, having gone through Winnow already.
	ThroughWinnow int `json:"through_winnow"`
	// Skipped says why each log that was left out could not be audited.
	Skipped []string `json:"skipped,omitempty"`
}

// A Conversation is one log's part of a survey.
type Conversation struct {
	Agent    string    `json:"agent"`
	Path     string    `json:"path"`
	Folder   string    `json:"folder"`
	Modified time.Time `json:"modified"`
	Report
}

// RunAll audits logs in their order, until limit of them have been. Each is counted for its
// own model, unless opts names one.
func RunAll(ctx context.Context, api *client.Client, logs []transcript.Log, limit int, opts Options) (Survey, error) {
	s := Survey{Conversations: []Conversation{}}
	counted, account := map[string]bool{}, newAccount(api)
	passed := 0 // conversations that went wholly through Winnow
	for _, log := range logs {
		if len(s.Conversations)+passed == limit {
			break
		}
		before := s.ThroughWinnow
		c, err := s.runLog(ctx, account, log, counted, opts)
		switch {
		case ctx.Err() != nil:
			return s, ctx.Err()
		case status.Code(err) == codes.PermissionDenied:
			return s, fmt.Errorf("an audit needs a key that may write: %w", err)
		case errors.Is(err, errAccount):
			return s, err
		case errors.Is(err, errNoCall) && s.ThroughWinnow > before:
			passed++
		case errors.Is(err, errNoCall), errors.Is(err, transcript.ErrNoConversation):
		case err != nil:
			s.Skipped = append(s.Skipped, err.Error())
		default:
			s.Conversations = append(s.Conversations, c)
			s.Spent += c.Recorded.Cost
			s.Forecast += c.Winnow.Cost
		}
	}
	return s, nil
}

// runLog leaves out the calls that have been counted, which a fork's log repeats, and
// those in the account.
func (s *Survey) runLog(ctx context.Context, account *account, log transcript.Log, counted map[string]bool, opts Options) (Conversation, error) {
	t, err := log.Load(ctx)
	if err != nil {
		return Conversation{}, err
	}
	t.Billed = slices.DeleteFunc(t.Billed, func(call transcript.Call) bool {
		key := fmt.Sprint(call.ID, call.Usage)
		seen := counted[key]
		counted[key] = true
		return seen
	})
	direct, err := account.direct(ctx, t.Billed)
	if err != nil {
		return Conversation{}, err
	}
	through := len(t.Billed) - len(direct)
	s.ThroughWinnow += through
	if t.Billed = direct; len(direct) == 0 {
		return Conversation{}, errNoCall
	}
	if opts.Model == "" {
		opts.Model = t.Model
	}
	if log.Agent == "opencode" { // the others load a tool when it is called for
		opts.Overhead = toolTokens
	}
	report, err := Run(ctx, account.api, t, opts)
	if err != nil {
		return Conversation{}, fmt.Errorf("%s: %w", log.Path, err)
	}
	report.Calls = max(report.Calls-through, len(direct))
	return Conversation{log.Agent, log.Path, t.Folder, log.Modified, report}, nil
}
