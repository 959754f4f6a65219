package audit

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/transcript"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// Each call sends its whole history, so a replay's time goes by the square of its length, and
// in the end no request could hold it. Past either of these, it goes on from a shorter history.
const (
	stretchCalls = 400
	stretchBytes = 8 << 20
)

// replay assembles each call's prompt as a temporary user, at the time that the log gives it.
func replay(ctx context.Context, api *client.Client, t transcript.Transcript, calls []int, opts Options) (sent []prompt, err error) {
	r := &winnowv1.AssembleRequest{Model: opts.Model, Format: string(t.Format), User: "audit-" + rand.Text()}
	defer func() {
		_, forgetErr := api.Forget(context.WithoutCancel(ctx), &winnowv1.ForgetRequest{User: r.User, All: true})
		err = cmp.Or(err, forgetErr)
	}()
	if opts.Budget > 0 {
		r.Budget = new(int32(opts.Budget))
	}
	for _, tool := range t.Tools {
		r.Tools = append(r.Tools, string(tool.JSON()))
	}
	times := map[int]*timestamppb.Timestamp{}
	for _, call := range t.Billed {
		if !call.Time.IsZero() {
			times[call.Reply] = timestamppb.New(call.Time)
		}
		if call.WrittenForAnHour > 0 {
			r.CacheControl = `{"type":"ephemeral","ttl":"1h"}`
		}
	}
	var messages []string
	var last prompt
	var stretch, earlier int // the calls of this stretch, and the compactions before it
	for n, end := range calls {
		for _, m := range t.Messages[len(messages):end] {
			messages, r.Messages = append(messages, m.String()), append(r.Messages, m.String())
		}
		r.Now = cmp.Or(times[n], r.Now)
		reply, err := api.Assemble(ctx, r)
		if err != nil {
			return nil, fmt.Errorf("before message %d: %w", end, err)
		}
		receipt := reply.GetReceipt()
		p := prompt{int(reply.GetTokens()), int(receipt.GetCachedTokens()), earlier + int(receipt.GetCompactions())}
		if stretch++; stretch == 1 {
			p.cached = min(last.tokens, p.tokens)
		}
		// Just after a compaction, a history of the prompt's size can stand in for it.
		if p.compactions > last.compactions && (stretch >= stretchCalls || bytesIn(r.Messages) > stretchBytes) {
			r.Messages, stretch, earlier = shortened(messages, calls[:n+1], bytesIn(reply.GetMessages())), 0, p.compactions
		}
		sent, last = append(sent, p), p
		if opts.Progress != nil {
			opts.Progress(n+1, len(calls))
		}
	}
	return sent, nil
}

// shortened returns the first and the latest of the messages before the last of these calls,
// about so many bytes in all.
func shortened(messages []string, calls []int, size int) []string {
	opening, n := messages[:calls[0]], len(calls)-1
	for size -= bytesIn(opening); n > 0 && size > 0; n-- {
		size -= bytesIn(messages[calls[n-1]:calls[n]])
	}
	return slices.Concat(opening, messages[calls[n]:calls[len(calls)-1]])
}

func bytesIn(messages []string) (n int) {
	for _, m := range messages {
		n += len(m)
	}
	return n
}
