package benchmarks

import (
	"context"
	"fmt"
	"strings"

	"github.com/winnow/winnow/chat"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// A prompt is what a model would be sent. Suites judge its text, never a receipt.
type prompt struct {
	messages []chat.Message
	tokens   int
}

func (p prompt) text() string {
	var b strings.Builder
	for _, m := range p.messages {
		b.WriteString(m.Plain())
		b.WriteByte('\n')
	}
	return b.String()
}

// assemble completes a request for a system and a budget, and sends it.
func (r *run) assemble(ctx context.Context, s system, budget int, req *winnowv1.AssembleRequest) (prompt, error) {
	req.Model, req.Budget, req.Store = r.Model, new(int32(budget)), new(false)
	req.Ranking, req.Rerank = s.ranking, s.rerank
	resp, err := r.server.Assemble(ctx, req)
	if err != nil {
		return prompt{}, err
	}
	r.saw(s, resp.GetReceipt().GetCoverage())
	p := prompt{tokens: int(resp.GetTokens())}
	if p.tokens > budget {
		return prompt{}, fmt.Errorf("the prompt has %d tokens, for a budget of %d", p.tokens, budget)
	}
	for _, raw := range resp.GetMessages() {
		m, err := chat.Parse(chat.OpenAI, []byte(raw))
		if err != nil {
			return prompt{}, fmt.Errorf("the prompt has a bad message: %w", err)
		}
		p.messages = append(p.messages, m)
	}
	return p, nil
}
