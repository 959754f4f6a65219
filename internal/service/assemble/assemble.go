// Package assemble builds prompts. It is the one place that calls the other parts
// in order, and it stores the outcome.
package assemble

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"time"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/cache"
	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/internal/service/receipt"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

// Assembler builds prompts. It is safe for concurrent use.
type Assembler struct {
	Corpus     *corpus.Corpus
	Memory     *memory.Memory
	Index      Index
	Receipts   *receipt.Service
	Store      Store
	Redactor   memory.Redactor
	Summarizer *Summarizer    // nil without a chat model
	Models     []budget.Model // beyond the built-in table
	// RequestText is what is kept of a request that has no session: "none", "all", or else its question.
	RequestText string
	Log         *slog.Logger

	sessions cache.Cache[int64, cachedSession]
	terms    cache.Cache[[sha256.Size]byte, compact.Terms]
}

// Index gives access to the embedding model, which tells small talk from questions.
type Index interface {
	Searcher(ctx context.Context, tenant string) (*retrieve.Searcher, error)
	// Space names the model, or is "" if there is none. It does not wait, and so may not know yet.
	Space() (name string, known bool)
}

// Request is what a prompt is to be made from. See winnow.v1.AssembleRequest.
type Request struct {
	Tenant, User, Session string
	SharedUsers           []string
	WithoutMemories       bool

	Model      string
	Budget     int  // 0 for the model's own
	TailBudget *int // nil for the default
	Format     chat.Format
	System     chat.Message // the request's system field, or zero
	Messages   []memory.Turn
	Tools      []chat.Tool
	ToolChoice []byte
	ExpandTool bool
	// ExpandToolName is the caller's own tool for that, which Tools need not hold yet.
	ExpandToolName string

	CacheControl []byte
	DropThinking bool
	Margin       *float64 // nil for the table's
	RecordedIn   string

	WriteSummaries bool

	Query       string
	Collections []string
	Filter      corpus.Filter
	Rerank      bool
	Mode        retrieve.Mode
	Without     []string
	PreferNewer string
	Now         time.Time
	NowGiven    bool           // by the caller; otherwise it is the present
	Zone        *time.Location // nil for that of the user's latest turn

	MinRelevance    float64
	PassageMetadata []string

	Store, KeepPrompt bool
}

// Prompt is a request for a model, and where its parts came from.
type Prompt struct {
	System     []byte // the instructions, in a form that has a field for them
	Messages   []chat.Message
	Tools      []chat.Tool
	Citations  []Citation
	Receipt    *winnowv1.Receipt
	SummaryJob *winnowv1.SummaryJob // nil as a rule
	Search     *Search              // nil for Compact
}

// A job is the working state of one prompt.
type job struct {
	Request
	addsNothing bool // to the conversation
	unbudgeted  bool // the caller named no budget, so the window is only a limit
	byCost      bool // it has no budget but the window, and a journal
	tableMargin bool // no other is to be used
	lastTry     bool

	model   budget.Model
	rules   budget.Rules
	margin  *float64 // in force, or nil for the table's
	counter *budget.Counter

	history
	ref     SessionRef
	stored  int  // how many of the turns are the session's
	forked  bool // the session is a fork, and so shows its parent's past as the parent did
	journal journal
	// altered says that Winnow has redacted the request, or added to its tools or instructions.
	altered bool
	profile chat.Message // zero if there is none
	expires time.Time    // when the first fact of the profile does
	state   string       // the task state, as a prompt shows it

	asked    question
	searches bool // whether there are memories or collections
	// searched says that found is set, and unsearched that it is empty since the search failed.
	searched, unsearched bool
	found                []candidate
	// smallTalk is the chance that the latest message asks for nothing.
	smallTalk float64
	trace

	receipt  *winnowv1.Receipt
	call     receipt.Call // what is stored with it
	rejected []rejection
}

// Assemble returns the most useful prompt that fits r's budget, or a
// [*compact.OverBudgetError] if the parts that are required do not.
func (a *Assembler) Assemble(ctx context.Context, r Request) (Prompt, error) {
	return a.build(ctx, job{Request: r})
}

// Compact is [Assembler.Assemble] with nothing added to the conversation.
func (a *Assembler) Compact(ctx context.Context, r Request) (Prompt, error) {
	return a.build(ctx, job{Request: r, addsNothing: true})
}

// build starts again if something that the prompt drew on was deleted meanwhile.
func (a *Assembler) build(ctx context.Context, start job) (Prompt, error) {
	const tries = 3
	for try := 1; try <= tries; try++ {
		j := start
		j.lastTry = try == tries
		prompt, err := a.try(ctx, &j)
		if _, over := errors.AsType[*compact.OverBudgetError](err); over && j.margin != nil && !j.lastTry {
			start.tableMargin = true // one that was learned from other prompts is no reason to refuse this one
		} else if !errors.Is(err, memory.ErrConflict) {
			a.saveRefusal(ctx, &j, err)
			return prompt, err
		}
	}
	return Prompt{}, fault.Conflict.Errorf("session: turns kept being deleted while its prompt was assembled: try again")
}

func (a *Assembler) try(ctx context.Context, j *job) (p Prompt, err error) {
	for _, step := range []func(context.Context, *job) error{a.begin, a.load, a.readMemory, a.openJournal} {
		if err := step(ctx, j); err != nil {
			return p, err
		}
	}
	w, err := a.openWindow(ctx, j)
	if err == nil {
		err = a.compactByCost(ctx, j, w)
	}
	if err == nil && !j.addsNothing {
		err = a.addInserts(ctx, j, w)
	}
	if err == nil {
		err = a.settleThinking(ctx, j, w)
	}
	if err != nil {
		return p, err
	}

	messages := w.render(j)
	// The budget is checked against this count of the whole, and not only the sum of the parts.
	tokens := j.count(messages)
	if tokens > j.Budget {
		return p, &compact.OverBudgetError{Budget: j.Budget, Required: tokens}
	}
	w.entry.Prefixes = w.prefixes(j, tokens)
	if j.Store {
		// Unlike a receipt, the handles and the journal must be stored before the prompt is returned.
		if err := a.save(ctx, j, w); err != nil {
			return p, err
		}
	}
	j.account(w, tokens)

	p = Prompt{Tools: j.Tools, Receipt: j.receipt, Messages: messages, Search: j.search(w)}
	if j.rules.InstructionsFirst {
		p.Messages = j.Format.HoistInstructions(messages)
	}
	p.System, p.Messages = j.Format.SplitSystem(p.Messages)
	if j.Store {
		j.call.Prompt = j.describePrompt(w, messages, p)
		j.call.Search, j.call.Asked = a.encodeSearch(p.Search, a.keeps(j))
		a.saveReceipt(ctx, j)
	}
	p.SummaryJob = a.handOut(ctx, j, w.Job, p.Messages)
	for _, in := range w.inserts {
		p.Citations = append(p.Citations, in.Citations...)
	}
	return p, nil
}

func (a *Assembler) begin(_ context.Context, j *job) error {
	var known bool
	j.model, known = budget.LookupModel(j.Model, a.Models)
	j.rules = budget.RulesFor(j.Model)
	j.unbudgeted = j.Budget == 0
	j.byCost = j.unbudgeted && j.Store && !j.addsNothing
	j.Budget = cmp.Or(j.Budget, j.model.Budget())
	if j.Budget == 0 {
		return fault.Invalid.Errorf("model: the window of %q is not known: give a budget, or add the model to the configuration", j.Model)
	}
	j.receipt = newReceipt(j.Request)
	j.call.Pieces = map[*winnowv1.Piece]receipt.Reference{}
	j.noteModel(known)
	if err := j.addExpandTool(); err != nil {
		return err
	}
	return j.setMargin(nil)
}

// readMemory reads what the user's memory adds to every prompt, and finds the question.
func (a *Assembler) readMemory(ctx context.Context, j *job) (err error) {
	if j.addsNothing {
		return nil
	}
	j.asked = j.question()
	j.searches = len(j.Collections)+len(j.SharedUsers) > 0
	if j.remembers() && !j.searches {
		if j.searches, err = a.Memory.HoldsMore(ctx, j.ref.Owner, j.ref.Session); err != nil {
			return err
		}
	}
	profile, err := a.profile(ctx, j)
	if err != nil {
		return err
	} else if profile != "" {
		j.profile, j.altered = chat.New(j.Format, chat.System, profile), true
	}
	j.state, err = a.taskState(ctx, j)
	return err
}

// remembers reports whether the user's own memories may be brought in.
func (r Request) remembers() bool { return r.User != "" && !r.WithoutMemories }

// prefix returns the messages that go before the conversation.
func (j *job) prefix() []chat.Message {
	if j.profile.IsZero() {
		return j.instructions
	}
	return chat.AddInstruction(j.instructions, j.profile)
}

// count returns the size of the whole request, were these its messages.
func (j *job) count(messages []chat.Message) int {
	return j.counter.Request(budget.Request{Messages: messages, Tools: j.Tools, ToolChoice: j.ToolChoice})
}
