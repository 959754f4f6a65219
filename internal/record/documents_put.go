package record

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/internal/service/filter"
	"github.com/winnow/winnow/retrieve"
)

// putStep is how many documents are written together.
const putStep = 1024

var (
	bulkDocuments = newBulk("documents", "source", "scope", "root", "path", "title", "metadata", "sent", "digest", "encoding", "extractor", "chunker", "chunks", "updated", "tail")
	bulkTerms     = newBulk("document_terms", "scope", "term", "source")
	bulkItems     = newBulk("items", "scope", "source", "position", "heading", "tags", "names", "lead", "text", "plain")
	bulkChunks    = newBulk("chunks", "item", "start", "first_line", "last_line", "trail", "unit", "first_unit", "last_unit", "first_row", "last_row")
	bulkVectors   = newBulk("vectors", "item", "space", "data")
)

// A put writes documents to one root, with a few statements for all of them together.
type put struct {
	querier
	scope    retrieve.Scope
	docs     []*putDocument
	bySource map[int64]*putDocument
	replaced []int64 // sources
	// vectors are those of the items that go, by the text that they were made from.
	vectors map[string][]keptVector
}

type putDocument struct {
	*corpus.Content
	source int64
	chunks []putChunk
}

type putChunk struct {
	*corpus.Chunk
	source   int64
	position int
	item     int64 // 0 until it has one
	placed   bool  // its row of chunks is as it should be
}

type keptVector struct {
	item, space int64
	data        []byte
}

// putDocuments returns how many documents it replaced. Each keeps its id, and the items
// that are as they were, so that an edit costs the indexes only what it changes.
func putDocuments(q querier, scope retrieve.Scope, root string, docs []corpus.Content) (replaced int, err error) {
	for step := range slices.Chunk(docs, putStep) {
		p := put{querier: q, scope: scope, bySource: map[int64]*putDocument{}, vectors: map[string][]keptVector{}}
		if err := p.findSources(root, step); err != nil {
			return 0, err
		}
		for _, do := range []func() error{p.removeOld, p.addChunks, p.addDocuments} {
			if err := do(); err != nil {
				return 0, err
			}
		}
		replaced += len(p.replaced) + len(step) - len(p.docs)
	}
	return replaced, nil
}

// findSources gives each document its source. Of those that share a path, the last counts.
func (p *put) findSources(root string, docs []corpus.Content) error {
	byPath := map[string]*putDocument{}
	var paths []string
	for i, doc := range docs {
		if byPath[doc.Path] == nil {
			byPath[doc.Path] = new(putDocument)
			paths, p.docs = append(paths, doc.Path), append(p.docs, byPath[doc.Path])
		}
		byPath[doc.Path].Content = &docs[i]
	}
	old, err := all(p.querier, func(scan scanner, l *corpus.Label) error { return scan(&l.Source, &l.Path, &l.Metadata) },
		`SELECT d.source, d.path, d.metadata FROM list(?) j CROSS JOIN documents d ON d.scope = ? AND d.root = ? AND d.path = j.value`,
		list(paths), p.scope, root)
	if err != nil {
		return err
	}
	for _, label := range old {
		doc := byPath[label.Path]
		doc.source, p.replaced = label.Source, append(p.replaced, label.Source)
		if doc.Metadata != label.Metadata {
			if err := relabel(p.querier, doc.source, doc.Metadata); err != nil {
				return err
			}
		}
	}
	fresh, err := all(p.querier, column[int64], `INSERT INTO sources (scope) SELECT ? FROM list(?) RETURNING id`,
		p.scope, list(make([]int64, len(p.docs)-len(old))))
	if err != nil {
		return err
	}
	slices.Sort(fresh)
	for _, doc := range p.docs {
		if doc.source == 0 {
			doc.source, fresh = fresh[0], fresh[1:]
		}
		p.bySource[doc.source] = doc
		doc.chunks = make([]putChunk, len(doc.Chunks))
		for i := range doc.chunks {
			doc.chunks[i] = putChunk{Chunk: &doc.Chunks[i], source: doc.source, position: i}
		}
	}
	return nil
}

// removeOld deletes what the replaced documents no longer have. A document's last item
// always goes, since it is by new items that caches notice a change of its label.
func (p *put) removeOld() error {
	if len(p.replaced) == 0 {
		return nil
	}
	var gone, moved []int64
	err := p.each(func(scan scanner) error {
		var old corpus.Chunk
		var names string
		if err := scanChunk(func(dest ...any) error { return scan(append(dest, &old.Heading, &names, &old.Plain)...) }, &old); err != nil {
			return err
		}
		chunks := p.bySource[old.Parent].chunks
		if old.Position >= len(chunks)-1 || !chunks[old.Position].hasItemOf(old, names) {
			gone = append(gone, old.ID)
			return nil
		}
		c := &chunks[old.Position]
		if c.item, c.placed = old.ID, c.hasPlaceOf(old); !c.placed {
			moved = append(moved, old.ID)
		}
		return nil
	}, `SELECT `+chunkColumns+`, i.heading, i.names, i.plain
		FROM list(?) j CROSS JOIN items i ON i.source = j.value CROSS JOIN chunks c ON c.item = i.id`, list(p.replaced))
	if err == nil {
		err = p.keepVectors(gone)
	}
	if err == nil {
		_, err = p.exec(`DELETE FROM items WHERE id IN (SELECT value FROM list(?))`, list(gone))
	}
	if err == nil {
		_, err = p.exec(`DELETE FROM chunks WHERE item IN (SELECT value FROM list(?))`, list(moved))
	}
	if err == nil {
		_, err = p.exec(`DELETE FROM documents WHERE source IN (SELECT value FROM list(?))`, list(p.replaced))
	}
	return err
}

func (c *putChunk) hasItemOf(old corpus.Chunk, names string) bool {
	return c.Text == old.Text && c.Lead == old.Lead && c.Heading == old.Heading && c.Plain == old.Plain && strings.Join(c.Defines, "\n") == names
}

func (c *putChunk) hasPlaceOf(old corpus.Chunk) bool {
	return c.Start == old.Start && c.FirstLine == old.FirstLine && c.LastLine == old.LastLine && c.Location == old.Location && slices.Equal(c.Trail, old.Trail)
}

// keepVectors saves the vectors of items that are about to go, for a text that has only moved.
func (p *put) keepVectors(items []int64) error {
	return p.each(func(scan scanner) error {
		var heading, text, plain string
		var v keptVector
		err := scan(&heading, &text, &plain, &v.space, &v.data)
		text = searchedText(heading, text, plain)
		if !slices.ContainsFunc(p.vectors[text], func(other keptVector) bool { return other.space == v.space }) {
			p.vectors[text] = append(p.vectors[text], v)
		}
		return err
	}, `SELECT i.heading, i.text, i.plain, v.space, v.data
		FROM list(?) j CROSS JOIN items i ON i.id = j.value CROSS JOIN vectors v ON v.item = i.id`, list(items))
}

func (p *put) addChunks() error {
	var fresh, unplaced []*putChunk
	for _, doc := range p.docs {
		for i := range doc.chunks {
			c := &doc.chunks[i]
			if c.item == 0 {
				fresh = append(fresh, c)
			}
			if !c.placed {
				unplaced = append(unplaced, c)
			}
		}
	}
	if err := p.addItems(fresh); err != nil {
		return err
	}
	var vectors []keptVector
	for i := 0; i < len(fresh) && len(p.vectors) > 0; i++ {
		c := fresh[i]
		for _, v := range p.vectors[searchedText(c.Heading, c.Text, c.Plain)] {
			vectors = append(vectors, keptVector{c.item, v.space, v.data})
		}
	}
	if err := addAll(p.querier, bulkVectors, vectors, func(v keptVector) []any { return []any{v.item, v.space, v.data} }); err != nil {
		return err
	}
	return addAll(p.querier, bulkChunks, unplaced, func(c *putChunk) []any {
		l := c.Location
		return []any{c.item, c.Start, c.FirstLine, c.LastLine, jsonList(c.Trail), l.Unit, l.First, l.Last, l.FirstRow, l.LastRow}
	})
}

// addItems gives chunks their items.
func (p *put) addItems(chunks []*putChunk) error {
	var newest int64
	if _, err := found(p.row(`SELECT id FROM items WHERE scope = ? ORDER BY scope DESC, id DESC LIMIT 1`, p.scope)(&newest)); err != nil {
		return err
	}
	err := addAll(p.querier, bulkItems, chunks, func(c *putChunk) []any {
		return []any{p.scope, c.source, c.position, c.Heading, "", strings.Join(c.Defines, "\n"), c.Lead, c.Text, c.Plain}
	})
	if err != nil {
		return err
	}
	return p.each(func(scan scanner) error {
		var ref retrieve.Ref
		err := scan(&ref.ID, &ref.Parent, &ref.Position)
		if err == nil {
			p.bySource[ref.Parent].chunks[ref.Position].item = ref.ID
		}
		return err
	}, `SELECT id, source, position FROM items WHERE scope = ? AND id > ?`, p.scope, newest)
}

func (p *put) addDocuments() error {
	err := addAll(p.querier, bulkDocuments, p.docs, func(d *putDocument) []any {
		return []any{d.source, p.scope, d.Root, d.Path, d.Title, d.Metadata, d.Sent, d.Digest[:], d.Options, d.Extractor, d.Chunker,
			len(d.Chunks), d.Updated.UnixMicro(), d.Tail}
	})
	if err != nil {
		return err
	}
	var terms [][]any
	for _, doc := range p.docs {
		for _, term := range filter.Terms(doc.Metadata) {
			terms = append(terms, []any{p.scope, term, doc.source})
		}
	}
	return addAll(p.querier, bulkTerms, terms, func(row []any) []any { return row })
}
