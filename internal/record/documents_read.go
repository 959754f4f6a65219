package record

import (
	"context"
	"encoding/json"
	"time"

	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/retrieve"
)

const documentColumns = `d.source, d.scope, d.name, d.root, d.path, d.title, d.metadata, coalesce(d.sent, d.metadata),
	d.digest, d.encoding, d.extractor, d.chunker, d.chunks, d.updated`

func scanDocument(scan scanner, d *corpus.Document) error {
	var digest []byte
	var updated int64
	err := scan(&d.Source, &d.Scope, &d.ID, &d.Root, &d.Path, &d.Title, &d.Metadata, &d.Sent,
		&digest, &d.Options, &d.Extractor, &d.Chunker, &d.ChunkCount, &updated)
	copy(d.Digest[:], digest)
	d.Updated = time.UnixMicro(updated)
	return err
}

const chunkColumns = `i.id, i.source, i.position, i.lead, i.text, c.start, c.first_line, c.last_line, c.trail,
	c.unit, c.first_unit, c.last_unit, c.first_row, c.last_row`

func scanChunk(scan scanner, c *corpus.Chunk) error {
	var trail []byte
	l := &c.Location
	err := scan(&c.ID, &c.Parent, &c.Position, &c.Lead, &c.Text, &c.Start, &c.FirstLine, &c.LastLine, &trail,
		&l.Unit, &l.First, &l.Last, &l.FirstRow, &l.LastRow)
	if err != nil {
		return err
	}
	c.End = c.Start + len(c.Text)
	if string(trail) == "[]" {
		return nil
	}
	return json.Unmarshal(trail, &c.Trail)
}

// Documents implements [corpus.Store].
func (db *DB) Documents(ctx context.Context, scope retrieve.Scope, after int64, limit int) ([]corpus.Document, error) {
	return all(db.read(ctx), scanDocument, `SELECT `+documentColumns+` FROM documents d
		WHERE d.scope = ? AND d.source > ? ORDER BY d.source LIMIT +?`, scope, after, limit)
}

// DocumentsAt implements [corpus.Store].
func (db *DB) DocumentsAt(ctx context.Context, scope retrieve.Scope, root string, paths []string) ([]corpus.Document, error) {
	if paths == nil {
		return all(db.read(ctx), scanDocument, `SELECT `+documentColumns+` FROM documents d WHERE d.scope = ? AND d.root = ?`, scope, root)
	}
	return all(db.read(ctx), scanDocument, `SELECT `+documentColumns+` FROM list(?) j
		CROSS JOIN documents d ON d.scope = ? AND d.root = ? AND d.path = j.value`, list(paths), scope, root)
}

// DocumentsOf implements [corpus.Store].
func (db *DB) DocumentsOf(ctx context.Context, sources []int64) ([]corpus.Document, error) {
	return documentsOf(db.read(ctx), sources)
}

func documentsOf(q querier, sources []int64) ([]corpus.Document, error) {
	return all(q, scanDocument, `SELECT `+documentColumns+` FROM documents d
		WHERE d.source IN (SELECT value FROM list(?)) ORDER BY d.source`, list(sources))
}

// Content implements [corpus.Store].
func (db *DB) Content(ctx context.Context, scope retrieve.Scope, id string) (content corpus.Content, ok bool, err error) {
	err = db.view(ctx, func(q querier) error {
		row := q.row(`SELECT `+documentColumns+` FROM documents d WHERE d.scope = ? AND d.name = ? ORDER BY d.updated DESC`, scope, id)
		if ok, err = found(scanDocument(row, &content.Document)); !ok {
			return err
		}
		if err := q.row(`SELECT tail FROM documents WHERE source = ?`, content.Source)(&content.Tail); err != nil {
			return err
		}
		content.Chunks, err = all(q, scanChunk, `SELECT `+chunkColumns+`
			FROM items i CROSS JOIN chunks c ON c.item = i.id WHERE i.source = ? ORDER BY i.position`, content.Source)
		return err
	})
	return content, ok, err
}

// Chunks implements [corpus.Store].
func (db *DB) Chunks(ctx context.Context, ids []int64) (chunks []corpus.Chunk, docs []corpus.Document, err error) {
	err = db.view(ctx, func(q querier) error {
		chunks, err = all(q, scanChunk, `SELECT `+chunkColumns+`
			FROM list(?) j CROSS JOIN items i ON i.id = j.value CROSS JOIN chunks c ON c.item = i.id`, list(ids))
		if err != nil {
			return err
		}
		sources := make([]int64, len(chunks))
		for i, c := range chunks {
			sources[i] = c.Parent
		}
		docs, err = documentsOf(q, sources)
		return err
	})
	return chunks, docs, err
}

// Places implements [corpus.Store].
func (db *DB) Places(ctx context.Context, scope retrieve.Scope, each func(source int64, root, path string)) error {
	return db.read(ctx).each(func(scan scanner) error {
		var source int64
		var root, path string
		if err := scan(&source, &root, &path); err != nil {
			return err
		}
		each(source, root, path)
		return nil
	}, `SELECT source, root, path FROM documents WHERE scope = ?`, scope)
}

// Paths implements [corpus.Store].
func (db *DB) Paths(ctx context.Context, sources []int64) (map[int64]string, error) {
	paths := make(map[int64]string, len(sources))
	err := db.read(ctx).each(func(scan scanner) error {
		var source int64
		var path string
		err := scan(&source, &path)
		paths[source] = path
		return err
	}, `SELECT d.source, d.path FROM list(?) j CROSS JOIN documents d ON d.source = j.value`, list(sources))
	return paths, err
}
