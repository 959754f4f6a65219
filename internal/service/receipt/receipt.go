// Package receipt stores, reads and lists the receipts of calls, with their questions and
// prompts. A receipt goes with any source that its prompt holds, and takes the prompt with it.
package receipt

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/texts"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// Service keeps every tenant's receipts. It is safe for concurrent use.
type Service struct {
	store  Store
	memory *memory.Memory
}

// New returns a service that keeps receipts in store, and reads the facts and
// sessions that they name from memories.
func New(store Store, memories *memory.Memory) *Service {
	return &Service{store: store, memory: memories}
}

// The outcomes of a call, and the filter that selects them all. See winnow.v1.Receipt.
const (
	Whole      = "whole"
	Shortened  = "shortened"
	Compacted  = "compacted"
	Refused    = "refused"
	AnyOutcome = "any"
)

// Call is what is stored with a receipt.
type Call struct {
	// FirstTurn is the conversation's, or zero.
	FirstTurn chat.Message
	// Sources are the sessions and facts that it is deleted with, beside those of its included pieces.
	Sources []int64
	Pieces  map[*winnowv1.Piece]Reference
	// SessionID and Revision are those of the session that it continued, if any.
	SessionID int64
	Revision  int

	// Question is "" and Prompt nil if they are not to be kept.
	Question string
	Prompt   *Prompt
	// Search says how the sources were searched. Asked says for what, and is kept as long as Question.
	Search, Asked []byte
}

// Reference is what a piece points to in the record: its document, session or fact, and
// the chunks or parts of turns that hold its text.
type Reference struct {
	Source int64
	Items  []int64
}

// Save stores r, and sets its id and its conversation.
func (s *Service) Save(ctx context.Context, owner memory.Owner, r *winnowv1.Receipt, call Call) error {
	key, err := s.store.HandleKey(ctx)
	if err != nil {
		return err
	}
	session := r.Session
	if session == "" && owner.User != "" {
		session = r.RecordedIn
	}
	r.Id = "r" + strings.ToLower(rand.Text()[:16])
	r.Conversation = conversationName(key, owner, session, call.FirstTurn)
	stored := Stored{
		Tenant: owner.Tenant, User: owner.User, ID: r.Id, Conversation: r.Conversation, Outcome: r.Outcome, Time: r.Time.AsTime(),
		Sources: call.Sources, Session: session, SessionID: call.SessionID, Revision: call.Revision, Search: call.Search,
	}
	if question := Question(call.Question); question != "" {
		stored.Question, stored.Asked = texts.New(texts.Question, question), call.Asked
	}
	if p := call.Prompt; p != nil {
		stored.Prompt, stored.Inserts, stored.Resent = p.text(session, stored.Time), p.Inserts, session == "" && p.quotesHistory()
	}
	for _, piece := range r.Included {
		to := call.Pieces[piece]
		if stored.Items = append(stored.Items, to.Items); to.Source != 0 {
			stored.Sources = append(stored.Sources, to.Source)
		}
	}
	for _, piece := range r.Omitted {
		body, err := proto.Marshal(piece)
		if err != nil {
			return err
		}
		stored.NearMisses = append(stored.NearMisses, NearMiss{call.Pieces[piece], body})
	}
	omitted := r.Omitted
	r.Omitted = nil
	stored.Body, err = proto.Marshal(r)
	if r.Omitted = omitted; err != nil {
		return err
	}
	return s.store.PutReceipt(ctx, stored)
}

// maxQuestion is in characters.
const maxQuestion = 500

// Question returns what a receipt keeps of one. A long message often ends with what it asks.
func Question(text string) string {
	text = strings.TrimSpace(text)
	if utf8.RuneCountInString(text) <= maxQuestion {
		return text
	}
	const gap = " … "
	half := (maxQuestion - utf8.RuneCountInString(gap)) / 2
	start, end := []rune(text[:min(len(text), utf8.UTFMax*half)]), []rune(text[max(len(text)-utf8.UTFMax*(half+1), 0):])
	return string(start[:half]) + gap + string(end[len(end)-half:])
}

// Get returns a stored receipt, and on request its question and the text of its pieces.
func (s *Service) Get(ctx context.Context, owner memory.Owner, id string, withText bool) (*winnowv1.Receipt, error) {
	row, r, err := s.read(ctx, owner, id)
	if err != nil {
		return nil, err
	}
	for _, miss := range row.NearMisses {
		piece := new(winnowv1.Piece)
		if err := proto.Unmarshal(miss.Body, piece); err != nil {
			return nil, err
		}
		r.Omitted, row.Items = append(r.Omitted, piece), append(row.Items, miss.Items)
	}
	if !withText {
		return r, nil
	}
	r.Question = row.Question
	return r, s.fillTexts(ctx, owner, slices.Concat(r.Included, r.Omitted), row.Items)
}

// read returns a receipt's row and its body.
func (s *Service) read(ctx context.Context, owner memory.Owner, id string) (Row, *winnowv1.Receipt, error) {
	row, ok, err := s.store.Receipt(ctx, owner.Tenant, owner.User, id)
	if err != nil {
		return row, nil, err
	} else if !ok {
		return row, nil, notFound(id)
	}
	r := new(winnowv1.Receipt)
	return row, r, proto.Unmarshal(row.Body, r)
}

// Revise changes a stored receipt, but not its pieces. No other write comes between
// the reading and the change.
func (s *Service) Revise(ctx context.Context, owner memory.Owner, id string, change func(*winnowv1.Receipt)) error {
	ok, err := s.store.ReviseReceipt(ctx, owner.Tenant, owner.User, id, func(body []byte) ([]byte, error) {
		r := new(winnowv1.Receipt)
		if err := proto.Unmarshal(body, r); err != nil {
			return nil, err
		}
		change(r)
		return proto.Marshal(r)
	})
	if err == nil && !ok {
		return notFound(id)
	}
	return err
}

func notFound(id string) error {
	return fault.NotFound.Errorf("id: there is no receipt %q for this user: it may have expired, or named something since deleted", id)
}
