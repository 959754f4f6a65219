package assemble

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/internal/fault"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const (
	// maxOmitted is how many near misses a receipt lists.
	maxOmitted = 20
	// saveDeadline is how long a prompt waits behind other writes for its receipt.
	saveDeadline = time.Second
)

func newReceipt(r Request, model budget.Model) *winnowv1.Receipt {
	return &winnowv1.Receipt{Time: timestamppb.Now(), Model: r.Model, Budget: int32(r.Budget), Margin: model.Margin}
}

func (j *job) note(text string) {
	if !slices.Contains(j.receipt.Notes, text) {
		j.receipt.Notes = append(j.receipt.Notes, text)
	}
}

// searched records what one source said of its search.
func (j *job) searched(items, embedded int, notes []string) {
	so := j.receipt.GetCoverage()
	j.receipt.Coverage = &winnowv1.Coverage{Items: so.GetItems() + int32(items), WithVectors: so.GetWithVectors() + int32(embedded)}
	for _, note := range notes {
		j.note(note)
	}
}

// spend adds tokens to a section. Sections stand in the order first spent on.
func (j *job) spend(name string, tokens int) {
	if tokens == 0 {
		return
	}
	sections := j.receipt.Sections
	at := slices.IndexFunc(sections, func(s *winnowv1.Section) bool { return s.Name == name })
	if at < 0 {
		at = len(sections)
		j.receipt.Sections = append(j.receipt.Sections, &winnowv1.Section{Name: name})
	}
	j.receipt.Sections[at].Tokens += int32(tokens)
	j.receipt.Tokens += int32(tokens)
}

// account fills in the receipt of a prompt of so many tokens.
func (j *job) account(f *fold, t tail, tokens int) {
	j.accountConversation(f)
	j.spend("task state", j.counter.Text(t.state))
	j.spend("recalled", t.recalled.Tokens)
	for _, n := range t.recalled.Positions {
		j.receipt.Included = append(j.receipt.Included, &winnowv1.Piece{Section: "recalled", Session: j.Session, Position: int32(j.turns[n].position)})
	}
	j.accountOffers(t.offers, t.selection)
	j.spend("framing", tokens-int(j.receipt.Tokens))
	j.receipt.Cost = j.model.PromptCost(tokens, int(j.receipt.CachedTokens))
}

func (j *job) accountOffers(offers []offer, selection budget.Selection) {
	for _, block := range selection.Blocks {
		first := offers[block.Pieces[0]]
		entry := first.entry
		entry.Tokens = int32(block.Tokens)
		for _, i := range block.Pieces[1:] {
			entry.LastLine, entry.Relevance = offers[i].entry.LastLine, max(entry.Relevance, offers[i].entry.Relevance)
		}
		j.receipt.Included, j.sources = append(j.receipt.Included, entry), append(j.sources, first.hit.Parent)
		j.spend(entry.Section, block.Tokens)
	}

	listed := 0
	omit := func(o offer, reason string) {
		if listed++; listed <= maxOmitted {
			o.entry.Reason, o.entry.Tokens = reason, int32(j.counter.Text(o.Text))
			j.receipt.Omitted, j.sources = append(j.receipt.Omitted, o.entry), append(j.sources, o.hit.Parent)
		}
	}
	for _, o := range selection.Omitted {
		omit(offers[o.Piece], string(o.Reason))
	}
	for _, o := range j.irrelevant {
		omit(o, o.entry.Reason)
	}
}

// save stores the receipt. A prompt is worth having even if that fails.
func (a *Assembler) save(ctx context.Context, j *job) {
	ctx, cancel := context.WithTimeout(ctx, saveDeadline)
	defer cancel()
	j.receipt.Id = "r" + strings.ToLower(rand.Text()[:16])
	body, err := proto.Marshal(j.receipt)
	if err == nil {
		err = a.Store.PutReceipt(ctx, StoredReceipt{
			Tenant: j.Tenant, User: j.User, ID: j.receipt.Id, Time: j.receipt.Time.AsTime(), Body: body, Sources: j.sources,
		})
	}
	if err != nil {
		a.Log.Warn("a receipt was not stored", "error", err)
		j.receipt.Id = ""
		j.note("this receipt could not be stored")
	}
}

// Receipt returns a stored receipt.
func (a *Assembler) Receipt(ctx context.Context, tenant, user, id string) (*winnowv1.Receipt, error) {
	body, ok, err := a.Store.Receipt(ctx, tenant, user, id)
	if err != nil {
		return nil, err
	}
	if !ok {
		return nil, fault.NotFound.Errorf("id: there is no receipt %q for this user: it may have expired, or named something since deleted", id)
	}
	receipt := new(winnowv1.Receipt)
	return receipt, proto.Unmarshal(body, receipt)
}
