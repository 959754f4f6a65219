package corpus

import (
	"context"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/winnow/winnow/ingest"
	"github.com/winnow/winnow/internal/service/filter"
	"github.com/winnow/winnow/retrieve"
)

// Store is the record of documents. Each method is atomic, and durable when it
// returns. A scope must have come from the caller's own tenant.
type Store interface {
	// CollectionScope returns a collection's scope, or 0 if there is none.
	CollectionScope(ctx context.Context, tenant, name string) (retrieve.Scope, error)
	// Collections returns the named collection, or all by name if name is empty.
	Collections(ctx context.Context, tenant, name string) ([]Collection, error)
	// DeleteCollection deletes a collection and all that was derived from it.
	DeleteCollection(ctx context.Context, scope retrieve.Scope) error

	// WriteDocuments creates the collection if need be. A replaced document keeps
	// its source, and the vectors of the chunks that are as they were. At least one
	// of its chunks gets a new id.
	WriteDocuments(ctx context.Context, w Write) (retrieve.Scope, Counts, error)
	// DeleteDocuments returns how many of the ids there were.
	DeleteDocuments(ctx context.Context, scope retrieve.Scope, ids []string) (int, error)

	// Documents returns up to limit documents after a source, in order.
	Documents(ctx context.Context, scope retrieve.Scope, after int64, limit int) ([]Document, error)
	// DocumentsAt returns a root's documents at paths, or all if paths is nil.
	DocumentsAt(ctx context.Context, scope retrieve.Scope, root string, paths []string) ([]Document, error)
	// DocumentsOf returns those of the sources that still exist, in order.
	DocumentsOf(ctx context.Context, sources []int64) ([]Document, error)
	// Select returns the sources of the documents whose metadata satisfies f.
	Select(ctx context.Context, scope retrieve.Scope, f filter.Filter) (map[int64]bool, error)
	// HasField reports whether any document has a value in a field.
	HasField(ctx context.Context, scope retrieve.Scope, field filter.Field) (bool, error)
	// Places calls each for every document.
	Places(ctx context.Context, scope retrieve.Scope, each func(source int64, root, path string)) error
	// Paths returns the paths of those of the sources that still exist.
	Paths(ctx context.Context, sources []int64) (map[int64]string, error)
	// Skips returns the files that the last ingest of each root did not store.
	Skips(ctx context.Context, scope retrieve.Scope) ([]Skip, error)
	// Content returns a whole document. Where nested roots give two the same id,
	// it is the one written last.
	Content(ctx context.Context, scope retrieve.Scope, id string) (content Content, ok bool, err error)
	// Chunks returns those of the chunks that still exist, and their documents.
	Chunks(ctx context.Context, ids []int64) ([]Chunk, []Document, error)
}

// Collection is a named set of documents.
type Collection struct {
	Scope     retrieve.Scope
	Name      string
	Documents int
	Roots     []string
	// The corpus fills these in from the index.
	Chunks, Vectors int
}

// Label is what a filter sees of a document.
type Label struct {
	Source     int64
	Root, Path string
	Metadata   string // a JSON object with sorted keys
	// Sent is the part of Metadata that the caller gave, and not the document's own text.
	Sent string
}

// Origin is every input that a document's chunks and label depend on. While it is
// unchanged, so are they.
type Origin struct {
	Digest [sha256.Size]byte
	// Options stands for what the caller sent with the document: how to read it, and its metadata.
	Options            string
	Extractor, Chunker string
}

// Document describes a stored document.
type Document struct {
	Label
	Origin
	Scope      retrieve.Scope
	ID         string // its path, after its root and a slash if it has a root
	Title      string
	ChunkCount int
	Updated    time.Time
}

// Chunk is a span of a document, with its text. Heading and Plain are written for
// search, and not read back.
type Chunk struct {
	retrieve.Ref
	ingest.Chunk
	Heading string // its path, title and headings: indexed with it, but not part of its text
	Lead    string // the white space and markup between the chunk before and this one
	Text    string
}

// Content is a whole document.
type Content struct {
	Document
	Chunks []Chunk
	Tail   string // what follows the last chunk
}

// Text puts the document's text together again.
func (c Content) Text() string {
	var text strings.Builder
	for _, chunk := range c.Chunks {
		text.WriteString(chunk.Lead)
		text.WriteString(chunk.Text)
	}
	text.WriteString(c.Tail)
	return text.String()
}

// Destination is one root of a tenant's collection.
type Destination struct {
	Tenant, Collection, Root string
}

// Write is one step of change to a root.
type Write struct {
	Destination
	Put    []Content
	Remove []string // paths
	// Keep, unless nil, holds the only paths that the root is to be left with.
	Keep map[string]bool
	// Skips are added to the root's or, with Keep, replace them.
	Skips []Skip
}

// Counts says what a write did to documents.
type Counts struct {
	Added, Updated, Unchanged, Removed int
	Chunks                             int // written
}

func (t *Counts) add(other Counts) {
	t.Added += other.Added
	t.Updated += other.Updated
	t.Unchanged += other.Unchanged
	t.Removed += other.Removed
	t.Chunks += other.Chunks
}
