package receipt

import (
	"context"
	"time"

	"github.com/winnow/winnow/internal/service/texts"
	"github.com/winnow/winnow/memory"
)

// Store is the record of receipts. Each method is atomic.
type Store interface {
	// PutReceipt fails if one of the receipt's sources no longer exists, or its session has been
	// revised. It leaves out a near miss whose source has gone, and the prompt if an insert has.
	PutReceipt(ctx context.Context, r Stored) error
	// Receipt returns one of a user's receipts. The default user also has those that name none.
	Receipt(ctx context.Context, tenant, user, id string) (r Row, ok bool, err error)
	// Prompt returns the prompt of the receipt with a Seq, or nil.
	Prompt(ctx context.Context, seq int64) (*texts.Text, error)
	// ReviseReceipt replaces the Body of one of a user's receipts, and reports whether there is one.
	ReviseReceipt(ctx context.Context, tenant, user, id string, revise func(body []byte) ([]byte, error)) (ok bool, err error)
	// Receipts returns those that f selects, without their Items and NearMisses.
	Receipts(ctx context.Context, f Filter) ([]Row, error)
	// ItemTexts returns those of a tenant's items that still exist.
	ItemTexts(ctx context.Context, tenant string, ids []int64) (map[int64]ItemText, error)
	// HandleKey returns a secret that lasts as long as the record.
	HandleKey(ctx context.Context) ([]byte, error)
}

// Stored is a receipt as the record takes it.
type Stored struct {
	Tenant, User, ID      string
	Conversation, Outcome string
	Time                  time.Time
	Body                  []byte // without its omitted pieces
	// Items has the items that make up each included piece.
	Items      [][]int64
	NearMisses []NearMiss

	// Deleting any of the Sources deletes it, and so does deleting or revising the session that
	// it names. SessionID and Revision are those of a session that it continued.
	Sources   []int64
	Session   string
	SessionID int64
	Revision  int

	// Question and Prompt may be nil. Inserts names the journal's that the prompt holds.
	Question, Prompt *texts.Text
	Inserts          []string
	// Resent says that the prompt quotes a history which is in no session. It goes when any
	// of its user's turns is forgotten, since it may hold that one.
	Resent        bool
	Search, Asked []byte
}

// NearMiss is an omitted piece. It goes with its source, and the receipt stays.
type NearMiss struct {
	Reference
	Body []byte
}

// Row is a receipt as the record returns it.
type Row struct {
	// Seq rises with each receipt.
	Seq                             int64
	ID, User, Conversation, Session string
	Question                        string
	HasPrompt                       bool
	Body                            []byte
	// Items is for the pieces in Body, which in the first release had the omitted ones too.
	Items      [][]int64
	NearMisses []NearMiss
}

// Filter selects a page of a tenant's receipts, newest first. What is left empty selects all.
type Filter struct {
	memory.Owner
	Conversations []string
	// Outcome is as in winnow.v1.ListReceiptsRequest.
	Outcome string
	// Before and After are Seqs. With After, the oldest come first.
	Before, After int64
	Limit         int
	WithoutBodies bool
}

// ItemText is a chunk, or a part of a turn.
type ItemText struct {
	Lead string // the white space between the item before and this one
	Text string
}
