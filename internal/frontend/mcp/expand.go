package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// handleBudget is the default for a handle. It is larger than a search's, since the
// prompt has told the model what the text costs, and each further page costs a call.
const handleBudget = 8000

type expandInput struct {
	Handle     string `json:"handle,omitempty" jsonschema:"as shown in place of shortened text"`
	FirstTurn  *int32 `json:"first_turn,omitempty" jsonschema:"with a summary's handle"`
	LastTurn   *int32 `json:"last_turn,omitempty"`
	Document   string `json:"document,omitempty" jsonschema:"or a search hit's path or name"`
	Collection string `json:"collection,omitempty" jsonschema:"if the hit named one"`
	FirstLine  int    `json:"first_line,omitempty"`
	LastLine   int    `json:"last_line,omitempty"`
	Column     int    `json:"column,omitempty" jsonschema:"where to start in first_line"`
	Budget     int    `json:"budget,omitempty" jsonschema:"most tokens to return, up to 20000"`
}

func (s *Server) addExpand() {
	addContentTool(s, &sdk.Tool{
		Name: "expand", Annotations: reads,
		Description: "Read the original behind a handle in a shortened conversation, or the lines around a search hit, PDF and Office text included.",
	}, s.expand)
}

func (s *Server) expand(ctx context.Context, in expandInput) ([]sdk.Content, error) {
	original := &winnowv1.ExpandResponse{}
	var notes []string
	var err error
	switch {
	case (in.Handle == "") == (in.Document == ""):
		return nil, errors.New("give either a handle or a document")
	case in.Handle != "":
		in.Budget = cmp.Or(in.Budget, handleBudget)
		original, err = s.pruned(ctx, in)
	default:
		notes = s.refresh()
		original.Text, err = s.document(ctx, in)
	}
	if err != nil {
		return nil, err
	}
	a, err := newAnswer(in.Budget, notes)
	if err != nil {
		return nil, err
	}
	var images []sdk.Content
	if in.FirstLine <= 1 && in.Column <= 1 {
		images = a.attach(original.GetMessages())
	}
	text, err := a.page(original.GetText(), span{in.FirstLine, in.LastLine, in.Column})
	return append([]sdk.Content{&sdk.TextContent{Text: text}}, images...), err
}

// pruned looks for a handle among the project's, the global user's, and those made
// for no user, as the proxy's are unless a header names one.
func (s *Server) pruned(ctx context.Context, in expandInput) (*winnowv1.ExpandResponse, error) {
	r := &winnowv1.ExpandRequest{Handle: in.Handle, FirstTurn: in.FirstTurn, LastTurn: in.LastTurn}
	for _, k := range s.memoryScopes() {
		r.User = k.user
		if reply, err := s.api.Expand(ctx, r); status.Code(err) != codes.NotFound {
			return reply, err
		}
	}
	r.User = ""
	return s.api.Expand(ctx, r)
}

func (s *Server) document(ctx context.Context, in expandInput) (string, error) {
	collections := []string{in.Collection}
	if in.Collection == "" {
		var err error
		if collections, _, err = s.defaults(ctx); err != nil {
			return "", err
		}
	}
	ids := []string{in.Document}
	if s.project != nil && !filepath.IsAbs(in.Document) {
		ids = append(ids, filepath.Join(s.project.root, in.Document))
	}
	for _, id := range ids {
		for _, collection := range collections {
			reply, err := s.api.GetDocument(ctx, &winnowv1.GetDocumentRequest{Collection: collection, Id: id})
			if status.Code(err) != codes.NotFound {
				return reply.GetText(), err
			}
		}
	}
	return "", fmt.Errorf("there is no document %q: give it as search showed it, with the collection that was searched", in.Document)
}
