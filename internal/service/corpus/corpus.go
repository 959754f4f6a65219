// Package corpus keeps documents in collections: it turns what callers send into
// chunks, writes only what changed, and finds passages.
package corpus

import (
	"context"
	"maps"
	"slices"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/index/engine"
	"github.com/winnow/winnow/internal/redact"
	"github.com/winnow/winnow/retrieve"
)

// Corpus is every tenant's collections. It is safe for concurrent use.
type Corpus struct {
	store    Store
	engine   *engine.Engine
	redactor *redact.Redactor
	filters  *filterCache
	files    *fileCache
}

// New returns the corpus that store holds and engine searches. The redactor may be nil.
func New(store Store, engine *engine.Engine, redactor *redact.Redactor) *Corpus {
	return &Corpus{store: store, engine: engine, redactor: redactor, filters: newFilterCache(), files: newFileCache()}
}

func (c *Corpus) scope(ctx context.Context, tenant, collection string) (retrieve.Scope, error) {
	scope, err := c.store.CollectionScope(ctx, tenant, collection)
	if err == nil && scope == 0 {
		err = noCollection(collection)
	}
	return scope, err
}

func noCollection(name string) error {
	return fault.NotFound.Errorf("collection %q does not exist: ingest something into it first", name)
}

// Collections describes the named collection, or all of them if name is empty.
func (c *Corpus) Collections(ctx context.Context, tenant, name string) ([]Collection, error) {
	collections, err := c.store.Collections(ctx, tenant, name)
	if err != nil {
		return nil, err
	}
	if name != "" && len(collections) == 0 {
		return nil, noCollection(name)
	}
	for i := range collections {
		c.engine.LoadModel(ctx, false) // which vectors count depends on the model
		if collections[i].Chunks, collections[i].Vectors, err = c.engine.Coverage(ctx, collections[i].Scope); err != nil {
			return nil, err
		}
	}
	return collections, nil
}

// DeleteCollection deletes a collection and all that was derived from it.
func (c *Corpus) DeleteCollection(ctx context.Context, tenant, name string) error {
	scope, err := c.scope(ctx, tenant, name)
	if err != nil {
		return err
	}
	defer c.engine.Wrote(tenant, scope)
	return c.store.DeleteCollection(ctx, scope)
}

// Listing asks for some of a collection's documents, in the order of their sources.
type Listing struct {
	Tenant, Collection string
	Filter             Filter
	After              int64 // a source
	Limit              int
	// Named, if set, must hold of a document's path or title.
	Named func(name string) bool
}

// listBatch is how many documents are read at a time to test their names.
const listBatch = 2000

// Documents returns the documents that l asks for, and notes on its filter.
func (c *Corpus) Documents(ctx context.Context, l Listing) (docs []Document, notes []string, err error) {
	scope, err := c.scope(ctx, l.Tenant, l.Collection)
	if err != nil {
		return nil, nil, err
	}
	var matched selection
	if !l.Filter.isEmpty() {
		// The cache of filters does not know of documents without chunks.
		if matched, err = c.matchDocuments(ctx, []retrieve.Scope{scope}, l.Filter); err != nil {
			return nil, nil, err
		}
	}
	rest := slices.DeleteFunc(slices.Sorted(maps.Keys(matched.sources)), func(source int64) bool { return source <= l.After })
	size := l.Limit
	if l.Named != nil {
		size = listBatch
	}
	// A batch may come back short, and a short page would pass for the last.
	for more := true; more && len(docs) < l.Limit; {
		var batch []Document
		if l.Filter.isEmpty() {
			batch, err = c.store.Documents(ctx, scope, l.After, size)
			more = len(batch) == size
		} else {
			n := min(len(rest), size)
			batch, err = c.store.DocumentsOf(ctx, rest[:n])
			rest, more = rest[n:], n < len(rest)
		}
		if err != nil {
			return nil, nil, err
		}
		for _, d := range batch {
			if l.After = d.Source; len(docs) < l.Limit && (l.Named == nil || l.Named(d.Path) || l.Named(d.Title)) {
				docs = append(docs, d)
			}
		}
	}
	return docs, matched.notes, nil
}

// Content returns a whole document.
func (c *Corpus) Content(ctx context.Context, tenant, collection, id string) (Content, error) {
	scope, err := c.scope(ctx, tenant, collection)
	if err != nil {
		return Content{}, err
	}
	content, ok, err := c.store.Content(ctx, scope, id)
	if err == nil && !ok {
		err = fault.NotFound.Errorf("collection %q has no document %q", collection, id)
	}
	return content, err
}

// Delete deletes the documents with the given ids or, if there are none, all of
// the root. It returns how many there were.
func (c *Corpus) Delete(ctx context.Context, from Destination, ids []string) (int, error) {
	scope, err := c.scope(ctx, from.Tenant, from.Collection)
	if err != nil {
		return 0, err
	}
	defer c.engine.Wrote(from.Tenant, scope)
	if len(ids) > 0 {
		return c.store.DeleteDocuments(ctx, scope, ids)
	}
	_, counts, err := c.store.WriteDocuments(ctx, Write{Destination: from, Keep: map[string]bool{}})
	return counts.Removed, err
}
