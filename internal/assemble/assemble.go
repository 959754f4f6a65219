// Package assemble builds prompts. It is the one place that calls the other parts
// in order, and it stores the outcome.
package assemble

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/corpus"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

// Assembler builds prompts. It is safe for concurrent use.
type Assembler struct {
	Corpus   *corpus.Corpus
	Memory   *memory.Memory
	Receipts Receipts
	Models   []budget.Model // beyond the built-in table
	Log      *slog.Logger
}

// Request is what a prompt is to be made from. See winnow.v1.AssembleRequest.
type Request struct {
	Tenant, User, Session string

	Model      string
	Budget     int  // 0 for the model's own
	TailBudget *int // nil for the default
	Format     chat.Format
	Messages   []chat.Message
	Tools      []chat.Tool
	ToolChoice []byte

	Query       string
	Collections []string
	Filter      corpus.Filter
	Rerank      bool
	Mode        retrieve.Mode
	Without     []string
	Now         time.Time

	Store bool
}

// Prompt is a request for a model, and where its parts came from.
type Prompt struct {
	Messages  []chat.Message
	Tools     []chat.Tool
	Citations []Citation
	Receipt   *winnowv1.Receipt
}

// A job is one prompt in the making.
type job struct {
	Request
	counter    *budget.Counter
	receipt    *winnowv1.Receipt
	sources    []int64 // what the receipt names, and must not outlive
	irrelevant []offer // what was found and not admitted
}

// Assemble returns the most useful prompt that fits r's budget, or a
// [*budget.OverError] if the parts that are required do not.
func (a *Assembler) Assemble(ctx context.Context, r Request) (Prompt, error) {
	j, err := a.begin(r)
	if err != nil {
		return Prompt{}, err
	}
	messages, err := j.conversation()
	if err != nil {
		return Prompt{}, err
	}
	prompt := Prompt{Tools: j.Tools, Receipt: j.receipt}
	if prompt.Messages, prompt.Citations, err = a.addTail(ctx, j, messages); err != nil {
		return Prompt{}, err
	}
	if r.Store {
		a.save(ctx, j)
	}
	return prompt, nil
}

func (a *Assembler) begin(r Request) (*job, error) {
	model, known := budget.LookupModel(r.Model, a.Models)
	if r.Budget = cmp.Or(r.Budget, model.Budget()); r.Budget == 0 {
		return nil, fault.Invalid.Errorf("model: the window of %q is not known: give a budget, or add the model to the configuration", r.Model)
	}
	counter, err := budget.NewCounter(model)
	if err != nil {
		return nil, err
	}
	j := &job{Request: r, counter: counter, receipt: newReceipt(r, model)}
	if !known {
		j.note(fmt.Sprintf("%q is not in the table of models, so its tokens are counted with a margin of %.0f%%", r.Model, 100*model.Margin))
	}
	return j, nil
}

// conversation returns all of the prompt but its tail.
func (j *job) conversation() ([]chat.Message, error) {
	messages := j.Messages
	if !slices.ContainsFunc(messages, func(m chat.Message) bool { return !m.IsInstruction() }) {
		if j.Query == "" {
			return nil, fault.Invalid.Errorf("messages: give a conversation, a session or a query")
		}
		messages = append(slices.Clip(messages), chat.New(j.Format, chat.User, j.Query))
	}
	if required := j.count(messages); required > j.Budget {
		return nil, &budget.OverError{Budget: j.Budget, Required: required}
	}
	return messages, nil
}

// count returns the size of the whole request, were these its messages.
func (j *job) count(messages []chat.Message) int {
	return j.counter.Request(budget.Request{Messages: messages, Tools: j.Tools, ToolChoice: j.ToolChoice})
}
