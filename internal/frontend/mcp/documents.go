package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/internal/frontend/upload"
	"github.com/winnow/winnow/internal/frontend/walk"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// defaultCollection is also the command line's.
const defaultCollection = "default"

type ingestInput struct {
	Text       string `json:"text,omitempty"`
	ID         string `json:"id,omitempty" jsonschema:"the text's name, such as notes.md; replaces any of that name"`
	Path       string `json:"path,omitempty" jsonschema:"a file or folder, in place of text and id"`
	Collection string `json:"collection,omitempty"`
}

func (s *Server) addDocuments() {
	addTool(s, &sdk.Tool{
		Name: "ingest", Annotations: removes, // it replaces what has the same name
		Description: "Make long material searchable, such as fetched documentation. The project's files are indexed already.",
	}, s.ingest)
	addTool(s, &sdk.Tool{
		Name: "list_collections", Annotations: reads,
		Description: "List the collections that search can look in.",
	}, s.listCollections)
}

func (s *Server) ingest(ctx context.Context, in ingestInput) (string, error) {
	switch {
	case in.Collection != "":
	case s.project != nil:
		in.Collection = s.project.name
	case len(s.opts.Collections) > 0:
		in.Collection = s.opts.Collections[0]
	default:
		in.Collection = defaultCollection
	}
	switch {
	case in.Path != "" && in.Text == "" && in.ID == "":
		return s.ingestPath(ctx, in.Path, in.Collection)
	case in.Path != "" || in.Text == "" || in.ID == "":
		return "", errors.New("give either a path, or a text and its id")
	}
	done, err := s.api.Ingest(ctx, &winnowv1.IngestRequest{
		Collection: in.Collection, Documents: []*winnowv1.Document{{Id: in.ID, Text: in.Text}},
		KeepMetadata: true, // the tool can give none, and stored labels may limit access
	})
	if err != nil {
		return "", err
	}
	return describeIngest(in.Collection, &upload.Summary{IngestResponse: done})
}

func (s *Server) ingestPath(ctx context.Context, path, collection string) (string, error) {
	path, root, err := s.allowed(path)
	if err != nil {
		return "", err
	}
	if s.project != nil && root == s.project.root && collection == s.project.name {
		return "", errors.New("the project's files are indexed already; to index one that is ignored, name another collection")
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}

	p := &pass{done: make(chan struct{})}
	opts := upload.Options{Collection: collection, Data: s.opts.Data, KeepMetadata: true}
	s.work.Go(func() {
		defer close(p.done)
		if info.IsDir() {
			p.summary, p.err = upload.Folder(s.detached(ctx), s.api, path, opts)
		} else {
			p.summary, p.err = upload.Files(s.detached(ctx), s.api, filepath.Dir(path), []string{filepath.Base(path)}, opts)
		}
	})
	select {
	case <-p.done:
	case <-ctx.Done():
		return "", ctx.Err()
	case <-time.After(s.opts.IndexWait):
		return "Still indexing into collection " + budget.SafeName(collection) + ". It goes on, and what is stored so far can be searched.", nil
	}
	if p.err != nil {
		return "", p.err
	}
	return describeIngest(collection, p.summary)
}

// allowed resolves a path, and returns the permitted folder that it lies in. The
// caller is a model, which a page that it has read may be steering.
func (s *Server) allowed(name string) (path, root string, err error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(s.opts.Project, name)
	}
	roots := s.opts.Allow
	if s.project != nil {
		roots = slices.Concat([]string{s.project.root}, roots)
	}
	path, err = walk.Resolve(name)
	for _, root := range roots {
		// What lies outside gets one answer, whether it exists or not.
		if _, below := walk.Below(root, cmp.Or(path, name)); below {
			return path, root, err
		}
	}
	return "", "", fmt.Errorf(`%s is outside the folders that this server may read: the user can run "winnow ingest" on it, or start the server with --allow`, budget.SafeName(name))
}

func describeIngest(collection string, s *upload.Summary) (string, error) {
	notes := slices.Concat(s.GetNotes(), refusalNotes("was skipped", s.Skipped), refusalNotes("could not be read", s.Failed), s.GetWarnings())
	a, err := newAnswer(0, notes)
	if err != nil {
		return "", err
	}
	return a.end(fmt.Sprintf("Collection %s: %d added, %d updated, %d unchanged, %d removed.",
		budget.SafeName(collection), s.GetAdded(), s.GetUpdated(), s.GetUnchanged(), s.GetRemoved())), nil
}

func (s *Server) listCollections(ctx context.Context, _ struct{}) (string, error) {
	notes := s.refresh()
	all, err := s.api.ListCollections(ctx, &winnowv1.ListCollectionsRequest{})
	if err != nil {
		return "", err
	}
	a, err := newAnswer(maxBudget, notes)
	if err != nil {
		return "", err
	}
	for _, c := range all.GetCollections() {
		line := fmt.Sprintf("%s: %d documents", c.GetName(), c.GetDocuments())
		if len(c.GetRoots()) > 0 {
			line += fmt.Sprintf(" from %.500s", strings.Join(c.GetRoots(), ", "))
		}
		if s.searchesByDefault(c.GetName()) {
			line += " (searched by default)"
		}
		if a.write("- " + budget.SafeName(line) + "\n") {
			a.entries++
		}
	}
	return a.endList(len(all.GetCollections()), "There are no collections yet."), nil
}
