package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/internal/frontend/transcript"
	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func TestASurveyLeavesOutTheCallsThatWentThroughWinnow(t *testing.T) {
	api, began := apptest.Start(t, apptest.Options{}).Client, time.Now().Add(-24*time.Hour)
	timeOf := func(call int) time.Time { return began.Add(time.Duration(call) * time.Minute) }
	// Each log is a fork of the shorter ones, and repeats their calls.
	var logs []transcript.Log
	for _, calls := range []int{6, 4, 2} {
		var lines strings.Builder
		for i := range calls {
			fmt.Fprintf(&lines, `{"type":"user","sessionId":"s%d","message":{"role":"user","content":"Step %d."}}`+"\n", calls, i)
			fmt.Fprintf(&lines, `{"type":"assistant","sessionId":"s%d","timestamp":%q,"message":{"id":"m%d","model":"claude-sonnet-4-6",`+
				`"role":"assistant","content":[{"type":"text","text":"Done."}],"usage":{"input_tokens":%d,"output_tokens":2}}}`+"\n",
				calls, timeOf(i).Format(time.RFC3339), i, 100+i)
		}
		path := filepath.Join(t.TempDir(), "log.jsonl")
		if err := os.WriteFile(path, []byte(lines.String()), 0o600); err != nil {
			t.Fatal(err)
		}
		logs = append(logs, transcript.Log{Agent: "claude", Path: path})
	}
	// The first of these has the counts of call 0, but is of another day.
	for _, c := range []struct{ minute, tokens int }{{-600, 100}, {2, 102}, {3, 103}} {
		call := &winnowv1.Call{Time: timestamppb.New(timeOf(c.minute)), Day: "2026-01-01", Run: "r", User: "u", Spent: &winnowv1.Bill{InputTokens: int64(c.tokens)}}
		if _, err := api.RecordCall(t.Context(), &winnowv1.RecordCallRequest{Call: call}); err != nil {
			t.Fatal(err)
		}
	}

	s, err := RunAll(t.Context(), api, logs, len(logs), Options{})
	if err != nil || len(s.Conversations) != 1 {
		t.Fatalf("got %+v (%v)", s, err)
	}
	if got, want := s.Conversations[0].Recorded.Tokens, 100+101+104+105; got != want || s.Conversations[0].Calls != 4 || s.ThroughWinnow != 2 {
		t.Errorf("got %+v, want 4 calls of %d tokens, and 2 left out", s, want)
	}
}
