// Package explain says why a prompt lacks some document, passage, fact or turn, and what would let
// it in. It has no rules of choice: a verdict is the one that the call recorded, and a remedy is a
// change with which the assembler, asked again, chose it.
package explain

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

// Store is what is read of the record beyond what the assembler's parts offer.
type Store interface {
	// Searches calls each with what was kept of the search of one of a user's calls, and then of
	// the calls before it in its conversation, until each returns false. Either part may be empty.
	Searches(ctx context.Context, owner memory.Owner, id string, each func(search, asked []byte) bool) error
	// TurnExcerpts returns all the parts of some turns, whoever's they are.
	TurnExcerpts(ctx context.Context, turns []int64) ([]memory.Excerpt, error)
}

// Vectors returns those that items have so far.
type Vectors interface {
	Vectors(ctx context.Context, items []int64) (map[int64][]float32, error)
}

// Explainer explains the prompts of an assembler. It is safe for concurrent use.
type Explainer struct {
	Assembler *assemble.Assembler
	Store     Store
	Vectors   Vectors
}

// Question is what is asked of a call. See winnow.v1.ExplainRequest.
type Question struct {
	About, Owner, Query string
}

// An inquiry is the working state of one explanation.
type inquiry struct {
	*Explainer
	Question
	tenant  string
	receipt *winnowv1.Receipt
	search  *assemble.Search // nil if none was kept
	earlier bool             // the call was not made just now
	sent    []chat.Message   // the prompt of one that was

	collections map[retrieve.Scope]string // all of the tenant's
	// base is the call's settings as they could be given now, from which trials start.
	base   assemble.Settings
	trials map[string][]*assemble.Search
	reply  *winnowv1.ExplainResponse
}

// Prompt explains a prompt that has just been assembled.
func (e *Explainer) Prompt(ctx context.Context, tenant string, p assemble.Prompt, q Question) (*winnowv1.ExplainResponse, error) {
	in := &inquiry{Explainer: e, Question: q, tenant: tenant, receipt: p.Receipt, search: p.Search, sent: p.Messages}
	return in.answer(ctx)
}

// Receipt explains the prompt of an earlier call.
func (e *Explainer) Receipt(ctx context.Context, owner memory.Owner, id string, q Question) (_ *winnowv1.ExplainResponse, err error) {
	in := &inquiry{Explainer: e, Question: q, tenant: owner.Tenant, earlier: true}
	if in.receipt, err = e.Assembler.Receipts.Get(ctx, owner, id, true); err != nil {
		return nil, err
	}
	owner.User = in.receipt.User // the default user also reads the calls that named none
	if in.search, err = e.searchOf(ctx, owner, id); err != nil {
		return nil, err
	}
	if s, text := in.search, cmp.Or(in.receipt.Question, q.Query); s != nil && s.Asked == nil && text != "" {
		s.Asked = &assemble.Asked{Text: text, Partial: true}
	}
	return in.answer(ctx)
}

// searchOf returns a call's search, or nil. A call that went on with an earlier one's question
// searched nothing itself, and is given that one's.
func (e *Explainer) searchOf(ctx context.Context, owner memory.Owner, id string) (own *assemble.Search, err error) {
	err = e.Store.Searches(ctx, owner, id, func(search, asked []byte) bool {
		s, err := assemble.DecodeSearch(search, asked)
		switch {
		case err != nil: // none was kept
		case own == nil:
			own = s
		case s.Key == own.Key && s.Ledger != nil:
			own.Ledger, own.Asked, own.Room, own.Limit = s.Ledger, s.Asked, s.Room, s.Limit
		}
		return own != nil && own.Ledger == nil
	})
	return own, err
}

func (in *inquiry) answer(ctx context.Context) (_ *winnowv1.ExplainResponse, err error) {
	in.About, in.trials = strings.TrimSpace(in.About), map[string][]*assemble.Search{}
	in.reply = &winnowv1.ExplainResponse{Searched: describe(in.search)}
	switch {
	case in.search == nil:
		in.note("nothing was kept of this call's search: it added nothing to its conversation, was refused, or is from an older release")
	case in.search.Asked == nil:
		in.note("this call's question was not kept: give it as the query, to learn what would let something in")
	case in.search.Asked.Partial:
		in.note("not all that this call searched for was kept, so a remedy is tried with what was, and gives that as the query")
	}
	if in.About == "" {
		in.reply.Findings = in.considered()
		return in.reply, nil
	}
	if err := in.compare(ctx); err != nil {
		return nil, err
	}
	subjects, err := in.subjects(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range subjects {
		if err := in.judge(ctx, s); err != nil {
			return nil, err
		}
		in.reply.Findings = append(in.reply.Findings, s.Finding)
	}
	return in.reply, nil
}

func (in *inquiry) note(text string) { in.reply.Notes = append(in.reply.Notes, text) }

// compare finds out whether what the call searched is still as it was.
func (in *inquiry) compare(ctx context.Context) (err error) {
	if in.collections, err = in.Assembler.Corpus.Names(ctx, in.tenant); err != nil || in.search == nil {
		return err
	}
	in.base = in.search.Settings
	exists := map[string]bool{}
	for _, name := range in.collections {
		exists[name] = true
	}
	if gone := func(name string) bool { return !exists[name] }; slices.ContainsFunc(in.base.Collections, gone) {
		in.base.Collections, in.reply.Changed = slices.DeleteFunc(slices.Clone(in.base.Collections), gone), true
	}
	if !in.earlier || !in.canReplay() {
		return nil
	}
	partial := in.search.Asked.Partial
	in.base.AsQuery = in.base.AsQuery || partial
	again, err := in.try(ctx, in.base)
	if then := in.search.Ledger; err == nil && then != nil {
		// Another question finds other things, whatever is stored.
		now := again[0].Ledger
		in.reply.Changed = in.reply.Changed || then.Items != now.Items || then.Embedded != now.Embedded || !partial && !then.SameOrder(now)
	}
	if !in.base.NowGiven {
		in.base.Now = time.Now() // which is when a remedy would be followed
	}
	return err
}

// considered returns a finding for each candidate, by falling relevance.
func (in *inquiry) considered() (findings []*winnowv1.Finding) {
	if in.search == nil {
		return nil
	}
	for _, c := range in.search.Considered() {
		f := &winnowv1.Finding{Piece: c.Piece, Scores: assemble.ToScores(c.Hit)}
		verdict, _ := in.search.Verdict(c.Hit.ID)
		setVerdict(f, verdict)
		findings = append(findings, f)
	}
	slices.SortStableFunc(findings, byRelevance)
	return findings
}
