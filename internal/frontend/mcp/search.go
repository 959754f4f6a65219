package mcp

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/internal/frontend/upload"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const (
	// maxCollections is the most that one search of the API takes.
	maxCollections = 64
	// smallChunk is the size in tokens, heading included, that decides how many
	// hits to ask for. Most are twice that.
	smallChunk = 125
	// nearest is how many hits are named for a name that nothing has.
	nearest = 8
	// searchDeadline bounds the wait for the keyword index to take in a large
	// ingest. With defaultIndexWait, it is half of what clients allow a call.
	searchDeadline = 20 * time.Second
)

// passages introduces the hits of a search.
const passages = "Passages, best first"

type searchInput struct {
	Query       string   `json:"query" jsonschema:"plain words or an identifier, not a regular expression"`
	Collections []string `json:"collections,omitempty" jsonschema:"in place of the default ones"`
	Paths       []string `json:"paths,omitempty" jsonschema:"only these files, folders or globs"`
	Budget      int      `json:"budget,omitempty" jsonschema:"most tokens to return, up to 20000"`
}

func (s *Server) addSearch() {
	what := "the stored documents"
	if s.project != nil {
		what = "this project's current code and documents"
	}
	addTool(s, &sdk.Tool{
		Name: "search", Annotations: reads,
		Description: "Search " + what + " by keyword and meaning. A question gets the best passages; " +
			"an identifier alone gets its definition and the lines that use it.",
	}, s.search)
}

func (s *Server) search(ctx context.Context, in searchInput) (string, error) {
	notes := s.refresh(in.Collections...)
	var others int
	var err error
	if len(in.Collections) == 0 {
		if in.Collections, others, err = s.defaults(ctx); err != nil {
			return "", err
		}
	}
	none := "Nothing matched."
	switch {
	case len(in.Collections) > 0:
		ctx, cancel := context.WithTimeout(ctx, searchDeadline)
		defer cancel()
		text, err := s.find(ctx, in, notes, none+otherCollections(others))
		if status.Code(err) != codes.DeadlineExceeded {
			return text, err
		}
		none, others = "The index is still catching up: search again shortly.", 0
	case s.project == nil:
		none = "There is nothing to search: the server was started outside any repository, and nothing has been ingested."
	}
	a, err := newAnswer(in.Budget, notes)
	if err != nil {
		return "", err
	}
	return a.end(none + otherCollections(others)), nil
}

func otherCollections(n int) string {
	if n == 0 {
		return ""
	}
	return " There are other collections: see list_collections."
}

// find answers in as few words as the query allows: the more of it is a name, the
// less of each hit is needed. It says none if nothing matches.
func (s *Server) find(ctx context.Context, in searchInput, notes []string, none string) (string, error) {
	r := &winnowv1.SearchRequest{
		Collections: in.Collections, Query: in.Query,
		Limit: int32(min(max(in.Budget, defaultBudget), maxBudget) / smallChunk),
	}
	for _, path := range in.Paths {
		r.Paths = append(r.Paths, s.belowProject(path))
	}
	n, only := nameIn(in.Query)
	absent := false
	if only {
		l, err := s.lookUp(ctx, r, n, in.Budget)
		if err != nil {
			return "", err
		}
		if absent = l != nil && l.uses == nil; l != nil && !absent {
			a, err := newAnswer(cmp.Or(in.Budget, lookupBudget), notes)
			if err != nil {
				return "", err
			}
			return s.describe(a, l), nil
		}
	}

	found, err := s.api.Search(ctx, r)
	if err != nil {
		return "", err
	}
	a, err := newAnswer(in.Budget, append(notes, found.GetNotes()...))
	if err != nil {
		return "", err
	}
	hits := found.GetHits()
	switch {
	case len(hits) == 0:
	case absent:
		a.write("No line has that name. These come nearest.\n")
		return s.rank(a, n, hits[:min(len(hits), nearest)], 0), nil
	case n.word != "" && !only && n.pattern().MatchString(hits[0].GetText()):
		return s.rank(a, n, hits, likely), nil
	}
	for _, hit := range hits {
		a.add(passages, heading(hit), hit.GetText())
	}
	return a.endList(len(hits), none), nil
}

// refresh picks up the project's changed files, unless only other collections are named.
func (s *Server) refresh(named ...string) (notes []string) {
	if s.project == nil || len(named) > 0 && !slices.Contains(named, s.project.name) {
		return nil
	}
	return s.project.refresh(s.opts.IndexWait)
}

// defaults returns the collections that a call gets if it names none, and how many
// others there are.
func (s *Server) defaults(ctx context.Context) (collections []string, others int, err error) {
	all, err := s.api.ListCollections(ctx, &winnowv1.ListCollectionsRequest{})
	if err != nil {
		return nil, 0, err
	}
	for _, c := range all.GetCollections() {
		if s.searchesByDefault(c.GetName()) {
			collections = append(collections, c.GetName())
		}
	}
	if len(collections) > maxCollections {
		return nil, 0, fmt.Errorf("there are %d collections, and one search takes %d: name some from list_collections", len(collections), maxCollections)
	}
	return collections, len(all.GetCollections()) - len(collections), nil
}

// searchesByDefault chooses the project's collection and the configured ones or,
// without either, all that are not some project's.
func (s *Server) searchesByDefault(collection string) bool {
	if s.project == nil && len(s.opts.Collections) == 0 {
		return !strings.HasPrefix(collection, upload.ProjectPrefix)
	}
	return s.project != nil && collection == s.project.name || slices.Contains(s.opts.Collections, collection)
}

// belowProject returns a path from the project's root, if it lies there.
func (s *Server) belowProject(path string) string {
	if s.project == nil {
		return path
	}
	return strings.TrimPrefix(path, s.project.root+"/")
}

// heading is "/abs/path:3-9 (Symbol)", which editors open. The lines of text that
// was drawn out of a document are only good for expand. Anything but a file also
// names its collection, which expand needs.
func heading(hit *winnowv1.Hit) string {
	place := hit.GetPlace()
	text := fmt.Sprintf("%s:%d-%d", hit.GetDocumentId(), place.GetFirstLine(), place.GetLastLine())
	if location := place.GetLocation(); location != nil {
		text = strings.TrimSuffix(hit.GetDocumentId()+", "+location.GetLabel(), ", ")
		text += fmt.Sprintf(", extracted lines %d-%d", place.GetFirstLine(), place.GetLastLine())
	}
	trail := place.GetTrail()
	if !filepath.IsAbs(hit.GetRoot()) {
		text += " in collection " + hit.GetCollection()
		if len(trail) == 0 && hit.GetTitle() != "" {
			trail = []string{hit.GetTitle()}
		}
	}
	if len(trail) > 0 {
		text += fmt.Sprintf(" (%.200s)", strings.Join(trail, " > "))
	}
	return text
}
