// Package memory stores and recalls a user's sessions, facts and task state.
//
// Turns are stored as memories word for word, so a write needs no language
// model and takes milliseconds. Afterwards [Memory.Notice] picks out the sentences in
// which the user says something lasting. The rest is done on reading: [Memory.Recall]
// ranks turns with their neighbours, their speaker and their date, and ties each
// statement to the later one on its subject.
package memory

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/retrieve"
)

// Owner identifies the user that a memory belongs to. Owners share nothing.
type Owner struct {
	Tenant, User string
}

// Store is the record of memories. Each method is atomic, and durable when it
// returns. Scopes and ids must have come from the same owner's earlier calls.
type Store interface {
	SessionStore
	FactStore
	TaskStore
	LearnStore
	ForgetStore
	ArchiveStore
}

// Index searches what the store holds.
type Index interface {
	// Searcher returns a searcher that sees every write of tenant so far.
	Searcher(ctx context.Context, tenant string) (*retrieve.Searcher, error)
	// Wrote says that a scope has changed. It must not block.
	Wrote(tenant string, scope retrieve.Scope)
}

// Span is a range of bytes; End is exclusive.
type Span struct {
	Start, End int
}

// Redactor takes secrets out of what is about to be stored. A second pass must
// change nothing.
type Redactor interface {
	Text(text string) string
	// JSON and Message keep valid what they are given.
	JSON(data string) string
	Message(m chat.Message) (chat.Message, error)
}

// noRedactor is the Redactor that takes nothing out.
type noRedactor struct{}

func (noRedactor) Text(text string) string                      { return text }
func (noRedactor) JSON(data string) string                      { return data }
func (noRedactor) Message(m chat.Message) (chat.Message, error) { return m, nil }

// Options are the parts of a Memory. All but Redactor are required.
type Options struct {
	Store Store
	Index Index
	// Split cuts a turn's text into the parts that are searched apart. They are
	// in order, and only white space lies between them.
	Split    func(text string) []Span
	Redactor Redactor
}

// Memory is every owner's memory. It is safe for concurrent use.
type Memory struct {
	store    Store
	reader   RecallStore
	index    Index
	model    Model // nil if the index offers none
	split    func(string) []Span
	redactor Redactor

	catalogs            *lru.Cache[retrieve.Scope, catalog]
	sentences, requests *lesson
}

// New returns the memory that opts.Store holds.
func New(opts Options) *Memory {
	if opts.Redactor == nil {
		opts.Redactor = noRedactor{}
	}
	m := &Memory{
		store: opts.Store, reader: wholeReader{opts.Store}, index: opts.Index, split: opts.Split, redactor: opts.Redactor,
		sentences: &lesson{samples: sentenceSamples, penalty: 1}, requests: &lesson{samples: requestSamples, queries: true, penalty: 0.5},
	}
	if reader, ok := opts.Store.(RecallStore); ok {
		m.reader = reader
	}
	m.model, _ = opts.Index.(Model)
	m.catalogs, _ = lru.New[retrieve.Scope, catalog](maxCatalogs) // it fails only on a size below 1
	return m
}
