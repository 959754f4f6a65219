package record

import (
	"context"
	"slices"

	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/retrieve"
)

// WriteDocuments implements [corpus.Store].
func (db *DB) WriteDocuments(ctx context.Context, w corpus.Write) (scope retrieve.Scope, counts corpus.Counts, err error) {
	err = db.write(ctx, ofTenant(w.Tenant), func(q querier) error {
		if scope, err = ensureScope(q, w.Tenant, collectionScope, w.Collection); err != nil {
			return err
		}
		for _, doc := range w.Put {
			replaced, err := putDocument(q, scope, doc)
			if err != nil {
				return err
			}
			if replaced {
				counts.Updated++
			} else {
				counts.Added++
			}
			counts.Chunks += len(doc.Chunks)
		}
		remove := w.Remove
		if w.Keep != nil {
			paths, err := all(q, column[string], `SELECT path FROM documents WHERE scope = ? AND root = ?`, scope, w.Root)
			if err != nil {
				return err
			}
			remove = append(slices.DeleteFunc(paths, func(path string) bool { return w.Keep[path] }), remove...)
		}
		counts.Removed, err = q.exec(`DELETE FROM sources WHERE id IN (
			SELECT source FROM documents WHERE scope = ? AND root = ? AND path IN (SELECT value FROM list(?)))`,
			scope, w.Root, list(remove))
		return err
	})
	return scope, counts, err
}

// putDocument keeps a replaced document's id, and gives its chunks new ones.
func putDocument(q querier, scope retrieve.Scope, doc corpus.Content) (replaced bool, err error) {
	var source int64
	replaced, err = found(q.row(`SELECT source FROM documents WHERE scope = ? AND root = ? AND path = ?`,
		scope, doc.Root, doc.Path)(&source))
	if err != nil {
		return false, err
	}
	var vectors map[string]keptVectors
	if replaced {
		if err := relabel(q, source, doc.Metadata); err != nil {
			return false, err
		}
		if vectors, err = vectorsByText(q, source); err == nil {
			err = execAll(q, []any{source}, `DELETE FROM items WHERE source = ?`, `DELETE FROM documents WHERE source = ?`)
		}
	} else {
		source, err = addSource(q, scope)
	}
	if err != nil {
		return false, err
	}

	for i, c := range doc.Chunks {
		item, err := addItem(q, itemRow{
			scope: scope, source: source, position: i,
			heading: c.Heading, names: c.Defines, lead: c.Lead, text: c.Text, plain: c.Plain,
		})
		if err != nil {
			return false, err
		}
		l := c.Location
		_, err = q.exec(`INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			item, c.Start, c.FirstLine, c.LastLine, jsonList(c.Trail), l.Unit, l.First, l.Last, l.FirstRow, l.LastRow)
		if err != nil {
			return false, err
		}
		if replaced {
			if err := restoreVectors(q, item, vectors[searchedText(c.Heading, c.Text, c.Plain)]); err != nil {
				return false, err
			}
		}
	}
	_, err = q.exec(`INSERT INTO documents
		(source, scope, root, path, title, metadata, sent, digest, encoding, extractor, chunker, chunks, updated, tail)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		source, scope, doc.Root, doc.Path, doc.Title, doc.Metadata, doc.Sent, doc.Digest[:], doc.Options, doc.Extractor, doc.Chunker,
		len(doc.Chunks), doc.Updated.UnixMicro(), doc.Tail)
	if err != nil {
		return false, err
	}
	return replaced, addTerms(q, scope, source, doc.Metadata)
}

// DeleteDocuments implements [corpus.Store].
func (db *DB) DeleteDocuments(ctx context.Context, scope retrieve.Scope, ids []string) (deleted int, err error) {
	err = db.write(ctx, ofScope(scope), func(q querier) error {
		deleted, err = q.exec(`DELETE FROM sources WHERE id IN (
			SELECT source FROM documents WHERE scope = ? AND name IN (SELECT value FROM list(?)))`, scope, list(ids))
		return err
	})
	return deleted, err
}
