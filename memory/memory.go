// Package memory holds what lasts: a user's sessions, facts and task state.
//
// Turns are memories as they stand, word for word, so a write needs no language
// model and takes milliseconds. The work is done on reading: [Memory.Recall]
// ranks turns with their neighbours, their session, their speaker and their date.
package memory

import (
	"context"

	"github.com/winnow/winnow/retrieve"
)

// Owner is whose a memory is. Nothing crosses from one owner to another.
type Owner struct {
	Tenant, User string
}

// Store is the record of memories. Each method is atomic, and durable when it
// returns. Scopes and ids must have come from the same owner's earlier calls.
type Store interface {
	SessionStore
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

// Options are the parts of a Memory. All are required.
type Options struct {
	Store Store
	Index Index
	// Split cuts a turn's text into the parts that are searched apart. They are
	// in order, and only white space lies between them.
	Split func(text string) []Span
}

// Memory is every owner's memory. It is safe for concurrent use.
type Memory struct {
	store Store
	index Index
	split func(string) []Span
}

// New returns the memory that opts.Store holds.
func New(opts Options) *Memory {
	return &Memory{store: opts.Store, index: opts.Index, split: opts.Split}
}
