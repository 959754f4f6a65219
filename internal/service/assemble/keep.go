package assemble

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/winnow/winnow/compact"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/receipt"
	"github.com/winnow/winnow/memory"
)

const (
	// saveDeadline is how long a prompt waits behind other writes for what it can do without.
	saveDeadline = time.Second
	// saveEach is added for each message, since a prompt that is stored for the first time may have thousands.
	saveEach = 2 * time.Millisecond
)

// keeps reports whether the caller's own text is stored with the prompt.
func (a *Assembler) keeps(j *job) bool {
	return j.KeepPrompt || a.RequestText == "all" || j.User != "" && cmp.Or(j.Session, j.RecordedIn) != ""
}

// saveReceipt only logs a failure, since the prompt is still worth having.
func (a *Assembler) saveReceipt(ctx context.Context, j *job) {
	call, deadline := j.call, saveDeadline
	call.SessionID, call.Revision = j.ref.Session, j.ref.Revision
	if len(j.turns) > 0 {
		call.FirstTurn = j.turns[0].Message
	}
	if a.keeps(j) || a.RequestText != "none" {
		call.Question = a.Redactor.Text(j.question().text)
	}
	if call.Prompt != nil {
		call.Prompt.Whole = a.keeps(j)
		deadline += saveEach * time.Duration(len(call.Prompt.Messages))
	}
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	if err := a.Receipts.Save(ctx, memory.Owner{Tenant: j.Tenant, User: j.User}, j.receipt, call); err != nil {
		a.Log.Warn("a receipt was not stored", "error", err)
		j.receipt.Id, j.receipt.Conversation = "", ""
		j.note("this receipt could not be stored")
	}
}

// Refused stores the receipt of a request that could not be read, as far as it was.
func (a *Assembler) Refused(ctx context.Context, r Request, cause error) {
	a.saveRefusal(ctx, &job{Request: r}, cause)
}

// saveRefusal stores a receipt if a call ended with an error that its caller must mend.
func (a *Assembler) saveRefusal(ctx context.Context, failed *job, cause error) {
	_, over := errors.AsType[*compact.OverBudgetError](cause)
	invalid := fault.Invalid.Is(cause) || fault.NotFound.Is(cause) || errors.Is(cause, memory.ErrInvalid) || errors.Is(cause, memory.ErrNotFound)
	if !failed.Store || !over && !invalid {
		return
	}
	j := &job{Request: failed.Request, history: failed.history, ref: failed.ref, receipt: newReceipt(failed.Request)}
	j.receipt.Outcome, j.receipt.Refusal = receipt.Refused, a.Redactor.Text(cause.Error())
	j.receipt.Length, j.receipt.SessionLength = failed.receipt.GetLength(), failed.receipt.GetSessionLength()
	if len(j.turns) == 0 {
		for _, t := range j.Messages {
			j.add(t)
		}
	}
	a.saveReceipt(ctx, j)
}
