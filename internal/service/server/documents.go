package server

import (
	"cmp"
	"context"
	"strconv"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/internal/service/corpus"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
	"github.com/winnow/winnow/retrieve"
)

// What a request that names no limit gets.
const (
	defaultHits = 10
	defaultPage = 100

	nothingRelevant = "nothing relevant was found: these are only the nearest"
)

type documents struct {
	winnowv1.UnimplementedDocumentServiceServer
	Options
}

func (s *documents) Search(ctx context.Context, r *winnowv1.SearchRequest) (*winnowv1.SearchResponse, error) {
	filter, err := fromFilter(r)
	if err != nil {
		return nil, err
	}
	found, err := s.Corpus.Search(ctx, corpus.Query{
		Tenant: tenantOf(ctx), Collections: r.Collections, Text: r.Query, Filter: filter, Limit: cmp.Or(int(r.Limit), defaultHits),
		Rerank: r.Rerank, Mode: modes[r.Ranking.GetMode()], Without: r.Ranking.GetWithout(), PreferNewer: r.Ranking.GetPreferNewer(),
	})
	if err != nil {
		return nil, err
	}
	if len(found.Passages) > 0 && found.Passages[0].Hit.Relevance < retrieve.Relevant {
		found.Notes = append(found.Notes, nothingRelevant)
	}
	return &winnowv1.SearchResponse{Hits: each(found.Passages, toHit), Coverage: toCoverage(found.Items, found.Embedded), Notes: found.Notes}, nil
}

func (s *documents) ListCollections(ctx context.Context, _ *winnowv1.ListCollectionsRequest) (*winnowv1.ListCollectionsResponse, error) {
	collections, err := s.Corpus.Collections(ctx, tenantOf(ctx), "")
	return &winnowv1.ListCollectionsResponse{Collections: each(collections, toCollection)}, err
}

func (s *documents) GetCollection(ctx context.Context, r *winnowv1.GetCollectionRequest) (*winnowv1.GetCollectionResponse, error) {
	collections, err := s.Corpus.Collections(ctx, tenantOf(ctx), r.Collection)
	if err != nil {
		return nil, err
	}
	return &winnowv1.GetCollectionResponse{Collection: toCollection(collections[0])}, nil
}

func (s *documents) DeleteCollection(ctx context.Context, r *winnowv1.DeleteCollectionRequest) (*winnowv1.DeleteCollectionResponse, error) {
	return &winnowv1.DeleteCollectionResponse{}, s.Corpus.DeleteCollection(ctx, tenantOf(ctx), r.Collection)
}

func (s *documents) ListDocuments(ctx context.Context, r *winnowv1.ListDocumentsRequest) (*winnowv1.ListDocumentsResponse, error) {
	after, err := fromPageToken(r.PageToken)
	if err != nil {
		return nil, err
	}
	filter, err := fromFilter(r)
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(int(r.Limit), defaultPage)
	listing := corpus.Listing{Tenant: tenantOf(ctx), Collection: r.Collection, Filter: filter, After: after, Limit: limit + 1}
	if r.NameContains != "" {
		listing.Named = containing(r.NameContains)
	}
	docs, notes, err := s.Corpus.Documents(ctx, listing)
	if err != nil {
		return nil, err
	}
	docs, next := page(docs, limit, func(d corpus.Document) int64 { return d.Source })
	return &winnowv1.ListDocumentsResponse{Documents: each(docs, toDocumentInfo), NextPageToken: next, Notes: notes}, nil
}

func (s *documents) GetDocument(ctx context.Context, r *winnowv1.GetDocumentRequest) (*winnowv1.GetDocumentResponse, error) {
	content, err := s.Corpus.Content(ctx, tenantOf(ctx), r.Collection, r.Id)
	if err != nil {
		return nil, err
	}
	places := each(content.Chunks, func(c corpus.Chunk) *winnowv1.Place { return assemble.ToPlace(c.Chunk) })
	return &winnowv1.GetDocumentResponse{Document: toDocumentInfo(content.Document), Text: content.Text(), Chunks: places}, nil
}

func (s *documents) DeleteDocuments(ctx context.Context, r *winnowv1.DeleteDocumentsRequest) (*winnowv1.DeleteDocumentsResponse, error) {
	deleted, err := s.Corpus.Delete(ctx, corpus.Destination{Tenant: tenantOf(ctx), Collection: r.Collection, Root: r.Root}, r.Ids)
	return &winnowv1.DeleteDocumentsResponse{Deleted: int32(deleted)}, err
}

func fromPageToken(token string) (after int64, err error) {
	if after, err = strconv.ParseInt(cmp.Or(token, "0"), 10, 64); err != nil {
		return 0, fault.Invalid.Errorf("page_token: %q is not from an earlier page", token)
	}
	return after, nil
}

// page cuts rows, of which one more than limit were asked for, down to a page, and
// returns the token of the next.
func page[T any](rows []T, limit int, id func(T) int64) ([]T, string) {
	if len(rows) <= limit {
		return rows, ""
	}
	return rows[:limit], strconv.FormatInt(id(rows[limit-1]), 10)
}
