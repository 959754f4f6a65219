package receipt

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"google.golang.org/protobuf/proto"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// Listed is a receipt without its omitted pieces and its changes, which would be most of a list.
type Listed struct {
	*winnowv1.Receipt
	Seq int64
}

// List returns the receipts that f selects and that have the words of a query, newest
// first. A session, if one is named, takes the place of f's conversations.
func (s *Service) List(ctx context.Context, f Filter, session, query string) (listed []Listed, err error) {
	if session != "" {
		if f.User == "" {
			return nil, fault.Invalid.Errorf("user: a session belongs to a user: name the one that has %q", session)
		}
		if f.Conversations, err = s.conversationsOf(ctx, f.Owner, session); err != nil {
			return nil, err
		}
	}
	var rows []Row
	if words := strings.Fields(cases.Fold().String(query)); len(words) > 0 {
		rows, err = s.search(ctx, f, words)
	} else {
		rows, err = s.store.Receipts(ctx, f)
	}
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		r := new(winnowv1.Receipt)
		if err := proto.Unmarshal(row.Body, r); err != nil {
			return nil, err
		}
		r.Omitted, r.Changes, r.Question = nil, nil, row.Question
		listed = append(listed, Listed{r, row.Seq})
	}
	return listed, nil
}

// search reads the receipts' names and questions until a page is full. An index of their
// words would cost every call a write for each, and be one more place to erase them from.
func (s *Service) search(ctx context.Context, f Filter, words []string) (found []Row, err error) {
	const batch = 2000
	limit, fold := f.Limit, cases.Fold()
	for f.Limit, f.WithoutBodies = batch, true; ; {
		rows, err := s.store.Receipts(ctx, f)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			text := fold.String(row.Question + "\n" + row.User + "\n" + row.Session)
			if slices.ContainsFunc(words, func(word string) bool { return word != row.ID && !strings.Contains(text, word) }) {
				continue
			}
			whole, ok, err := s.store.Receipt(ctx, f.Tenant, row.User, row.ID)
			if ok {
				found = append(found, whole)
			}
			if err != nil || len(found) == limit {
				return found, err
			}
		}
		if len(rows) < batch {
			return found, nil
		}
		f.Before = rows[batch-1].Seq
	}
}

// AddNeighbors names the calls on either side of a reply's receipt.
func (s *Service) AddNeighbors(ctx context.Context, owner memory.Owner, reply *winnowv1.GetReceiptResponse) error {
	row, _, err := s.read(ctx, owner, reply.Receipt.Id)
	if err != nil {
		return err
	}
	own := []string{row.Conversation}
	for name, f := range map[**winnowv1.ReceiptName]Filter{
		&reply.Previous:               {Before: row.Seq},
		&reply.Next:                   {After: row.Seq},
		&reply.PreviousInConversation: {Before: row.Seq, Conversations: own},
		&reply.NextInConversation:     {After: row.Seq, Conversations: own},
	} {
		f.Tenant, f.Outcome, f.Limit, f.WithoutBodies = owner.Tenant, AnyOutcome, 1, true
		rows, err := s.store.Receipts(ctx, f)
		if err != nil {
			return err
		} else if len(rows) > 0 {
			*name = &winnowv1.ReceiptName{Id: rows[0].ID, User: rows[0].User}
		}
	}
	return nil
}
