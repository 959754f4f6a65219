package launch

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/frontend/meter"
	"github.com/winnow/winnow/internal/frontend/proxy"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// A conversation is the agent's own, or that of one sub-agent.
type conversation struct {
	name   string
	resume sync.Once

	mu      sync.Mutex
	account meter.Account
	sent    *winnowv1.AssembleResponse // the last prompt, unless that was the agent's own
	forked  bool                       // it is a sub-agent's, and began as a copy of its parent's
}

// A request is one call of the model.
type request struct {
	*winnowv1.AssembleRequest
	origin
	parsed budget.Request // as much as could be read
	asked  meter.Prompt
	time   time.Time
}

// plan decides what is done with a request, and has it priced afterwards.
func (g *gateway) plan(ctx context.Context, from origin, assemble *winnowv1.AssembleRequest) proxy.Plan {
	r := &request{AssembleRequest: assemble, origin: from, time: time.Now()}
	r.parsed, _ = proxy.Parse(assemble) // the proxy passes on what it cannot read
	r.asked = meter.NewPrompt(r.Model, r.parsed.Tools, r.parsed.Messages)
	if r.kind == turn && g.agent.turnsHaveTools && len(assemble.Tools) == 0 {
		r.kind = side
	}
	r.ExpandToolName = g.agent.toolPrefix + "expand"
	c := g.conversation(ctx, r.conversation)
	var plan proxy.Plan
	switch {
	case r.kind != turn:
		plan = g.planSide(c, r)
	case r.parent != "":
		g.planSubAgent(c, g.conversation(ctx, r.parent), r)
	default:
		r.User, r.Budget, r.Query = g.opts.User, g.opts.Budget, question(r.parsed.Messages)
		plan = proxy.Plan{Session: c.session(r), Keep: withoutNotices}
	}
	plan.Done = func(outcome proxy.Outcome) { g.settle(c, r, plan, outcome) }
	return plan
}

// session names the form too, since an agent may change its provider and a session may not.
func (c *conversation) session(r *request) string { return c.name + "-" + r.Format }

// planSide leaves alone a request that is not a turn, as far as the provider lets it.
func (g *gateway) planSide(c *conversation, r *request) proxy.Plan {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A question about the conversation counts on the cache, which has Winnow's prompt.
	if r.kind == side && c.sent != nil && r.asked.Extends(c.account.Asked) {
		return proxy.Plan{Prompt: extend(c.sent, r, r.asked.Len()-c.account.Asked.Len())}
	}
	r.DropThinking = c.account.Last.GetChanged() && budget.RulesFor(r.Model).BindsThinking &&
		slices.ContainsFunc(r.parsed.Messages, chat.Message.HasThinking)
	return proxy.Plan{Whole: true}
}

// extend returns a prompt with the last n messages of a request after it.
func extend(prompt *winnowv1.AssembleResponse, r *request, n int) *winnowv1.AssembleResponse {
	added := r.parsed.Messages[len(r.parsed.Messages)-n:]
	marked := slices.ContainsFunc(added, func(m chat.Message) bool { return m.CacheMark() != "" })
	longer := &winnowv1.AssembleResponse{System: prompt.System}
	for _, text := range prompt.GetMessages() {
		if m, err := chat.Parse(chat.Format(r.Format), []byte(text)); err == nil && marked {
			text = m.WithoutCacheMarks().String() // there may be only four
		}
		longer.Messages = append(longer.Messages, text)
	}
	for _, m := range added {
		longer.Messages = append(longer.Messages, m.String())
	}
	return longer
}

// planSubAgent has nothing of the parent's recalled, though the same user owns what is stored. But a sub-agent
// that the agent began as a copy of its parent goes on from the parent's prompt, to which
// its thinking and the provider's cache are bound.
func (g *gateway) planSubAgent(c, parent *conversation, r *request) {
	parent.mu.Lock()
	forks := r.asked.Forks(parent.account.Asked)
	parent.mu.Unlock()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.forked = c.forked || forks
	r.User, r.Budget, r.KeepPrompt, r.WithoutMemories = g.opts.User, g.opts.Budget, true, !c.forked
	if c.forked {
		r.Query, r.RecordedIn = question(r.parsed.Messages), parent.session(r)
	}
}

// settle puts a call in the account.
func (g *gateway) settle(c *conversation, r *request, plan proxy.Plan, outcome proxy.Outcome) {
	if outcome.Err != nil {
		g.notes.add("a request was refused: " + outcome.Err.Error())
		return
	}
	if outcome.Problem != "" {
		g.notes.add("a request went to the provider as it came: " + outcome.Problem)
	}
	reading := g.read(r, outcome)
	c.mu.Lock()
	defer c.mu.Unlock()
	var call *winnowv1.Call
	switch {
	case r.kind == turn:
		call, c.sent = c.account.Add(reading), outcome.Prompt
		call.Conversation = c.name
	case r.kind == compaction || plan.Prompt != nil || r.asked.Forks(c.account.Asked):
		call = c.account.Price(reading)
	default:
		call = new(meter.Account).Price(reading)
	}
	g.save(call)
}

func (g *gateway) read(r *request, outcome proxy.Outcome) meter.Reading {
	model, _ := budget.LookupModel(r.Model, g.opts.Models)
	reading := meter.Reading{
		Time: r.time, Model: model, Asked: r.asked, Sent: r.asked, Usage: outcome.Usage,
		Overhead: g.ownToolTokens(r.parsed.Tools), Compactions: int(outcome.Receipt.GetCompactions()),
		Limit: min(model.Budget(), cmp.Or(g.agent.window, model.Budget())),
	}
	if p := outcome.Prompt; p != nil {
		sent, _ := proxy.Parse(&winnowv1.AssembleRequest{Format: r.Format, System: cmp.Or(p.GetSystem(), r.System), Messages: p.Messages})
		reading.Sent = meter.NewPrompt(r.Model, r.parsed.Tools, sent.Messages)
	}
	if receipt := outcome.Receipt; receipt != nil {
		plain := func(tokens int32) int { return int(float64(tokens) / (1 + receipt.GetMargin())) }
		reading.AskedTokens, reading.SentTokens = plain(receipt.GetUncompactedTokens()), plain(receipt.GetTokens())
	}
	return reading
}

// ownToolTokens is about what Winnow's MCP tools add to a request.
func (g *gateway) ownToolTokens(tools []chat.Tool) (tokens int) {
	const bytesPerToken = 4
	for _, tool := range tools {
		if strings.HasPrefix(tool.Name(), g.agent.toolPrefix) && !tool.Deferred() {
			tokens += len(tool.JSON()) / bytesPerToken
		}
	}
	return tokens
}
