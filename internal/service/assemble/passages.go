package assemble

import (
	"context"
	"fmt"
	"strconv"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/ingest"
	"github.com/winnow/winnow/internal/service/corpus"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

// passages returns the chunks that might fill room, best first.
func (a *Assembler) passages(ctx context.Context, j *job, q question, room int) ([]candidate, error) {
	found, err := a.Corpus.Search(ctx, corpus.Query{
		Tenant: j.Tenant, Collections: j.Collections, Text: q.text, Before: q.before, Filter: j.Filter,
		// Chunks are near 200 tokens, so this is a few times what can fit.
		Limit:     min(30+room/100, 500),
		ForPrompt: true, Rerank: j.Rerank, Mode: j.Mode, Without: j.Without, PreferNewer: j.PreferNewer,
	})
	if err != nil {
		return nil, err
	}
	j.addCoverage(found.Items, found.Embedded, found.Notes)
	j.noteSpelling(found.Respelt)

	candidates := make([]candidate, len(found.Passages))
	for i := range found.Passages {
		p := passage{&found.Passages[i]}
		candidates[i] = candidate{p.piece(), p}
	}
	fillHeaders(candidates, j.PassageMetadata)
	return candidates, nil
}

// A passage is a [result] from a collection.
type passage struct{ *corpus.Passage }

func (p passage) hit() retrieve.Hit { return p.Hit }

// label is never given to other text, since a chunk's id never is.
func (p passage) label() string { return "d" + strconv.FormatInt(p.ID, 10) }

func (p passage) piece() budget.Piece {
	piece := budget.Piece{
		Kind: budget.Passage, Text: p.Text, Lead: p.Lead, Group: p.Parent, Position: p.Position,
		Label: p.label(), Trail: p.Trail, First: p.FirstLine, Last: p.LastLine,
	}
	if p.Location.Unit != "" {
		piece.Unit, piece.First, piece.Last = finest(p.Location)
	}
	return piece
}

func (p passage) receiptPiece() *winnowv1.Piece {
	return &winnowv1.Piece{Section: "passages", Label: p.label(), Collection: p.Collection, DocumentId: p.Document.ID, Path: p.Document.Path}
}

// ToPiece returns a passage as a receipt would list it, with its text.
func ToPiece(p corpus.Passage) *winnowv1.Piece {
	piece := pieceOf(candidate{result: passage{&p}}).Piece
	piece.Text, piece.Relevance = p.Text, 0
	return piece
}

// ToScores returns how a hit was judged, as the API gives it.
func ToScores(hit retrieve.Hit) *winnowv1.Scores {
	scores := &winnowv1.Scores{Keyword: hit.Keyword, Relevance: hit.Relevance}
	if hit.HasVector {
		scores.Vector = &hit.Cosine
	}
	return scores
}

// Citation says where a labelled block of the prompt is from.
type Citation struct {
	Label      string          `json:"label"`
	Collection string          `json:"collection"`
	DocumentID string          `json:"document_id"`
	Root       string          `json:"root,omitempty"`
	Path       string          `json:"path"`
	Title      string          `json:"title,omitempty"`
	Metadata   string          `json:"metadata"` // a JSON object
	Place      *winnowv1.Place `json:"place"`    // covers all the block's chunks
}

func cite(candidates []candidate, blocks []budget.Block) []Citation {
	var citations []Citation
	for _, block := range blocks {
		first, ok := candidates[block.Pieces[0]].result.(passage)
		if !ok {
			continue
		}
		span := first.Chunk.Chunk
		for _, i := range block.Pieces[1:] {
			next := candidates[i].result.(passage)
			span.End, span.LastLine = next.End, next.LastLine
			span.Trail = budget.CommonTrail(span.Trail, next.Trail)
			span.Location = span.Location.Through(next.Location)
		}
		d := first.Document
		citations = append(citations, Citation{
			Label: first.label(), Collection: first.Collection, DocumentID: d.ID, Root: d.Root, Path: d.Path, Title: d.Title,
			Metadata: d.Metadata, Place: ToPlace(span),
		})
	}
	return citations
}

// ToPlace returns where a chunk is in its document, as the API gives it.
func ToPlace(c ingest.Chunk) *winnowv1.Place {
	return &winnowv1.Place{
		Start: int32(c.Start), End: int32(c.End), FirstLine: int32(c.FirstLine), LastLine: int32(c.LastLine), Trail: c.Trail,
		Location: toLocation(c.Location),
	}
}

// toLocation returns a location as the API gives it, worded as a prompt words it.
func toLocation(l ingest.Location) *winnowv1.Location {
	if l.Unit == "" {
		return nil
	}
	to := &winnowv1.Location{Unit: l.Unit, First: int32(l.First), Last: int32(l.Last), FirstRow: int32(l.FirstRow), LastRow: int32(l.LastRow)}
	if unit, first, last := finest(l); last > first {
		to.Label = fmt.Sprintf("%ss %d-%d", unit, first, last)
	} else if first > 0 {
		to.Label = fmt.Sprintf("%s %d", unit, first)
	}
	return to
}

// finest returns the smallest thing that a location counts, and its range.
func finest(l ingest.Location) (unit string, first, last int) {
	if l.FirstRow > 0 {
		return fmt.Sprintf("%s %d, row", l.Unit, l.First), l.FirstRow, l.LastRow
	}
	return l.Unit, l.First, l.Last
}
