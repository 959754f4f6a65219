package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/walk"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func init() { register(newDocuments) }

func newDocuments(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "documents",
		GroupID: groupStore,
		Short:   "List, read and delete documents",
		Long: `List, read and delete documents.

A file's id is its root, a slash and its path. Its path from here will do too.`,
		Example: "  winnow documents list\n  winnow documents get README.md\n  winnow documents delete --root ~/old-project",
	}
	cmd.AddCommand(newListDocuments(e), newGetDocument(e), newDeleteDocuments(e))
	return cmd
}

func newListDocuments(e *env) *cobra.Command {
	req := &winnowv1.ListDocumentsRequest{}
	var filter filterFlag
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List a collection's documents, oldest first",
		Example: "  winnow documents list --collection handbook --limit 20\n  winnow documents list --filter 'published>=2024-01-01'",
		Args:    cobra.NoArgs,
		RunE: e.run(func(ctx context.Context, c *client.Client, _ []string) error {
			req.Filter = filter.proto()
			reply, err := listDocuments(ctx, c, req)
			if err != nil {
				return err
			}
			defer e.note(reply.GetNotes()...)
			return e.show(reply, func(out *output) {
				rows := [][]string{out.heading("UPDATED", "CHUNKS", "ID")}
				for _, d := range reply.GetDocuments() {
					rows = append(rows, []string{d.GetUpdated().AsTime().Local().Format(time.DateTime), commas(d.GetChunks()), safeLine(d.GetId())})
				}
				out.table("lrl", rows)
				if token := reply.GetNextPageToken(); token != "" {
					e.note("for the next page, add --page-token " + token)
				}
			})
		}),
	}
	collectionFlag(cmd, &req.Collection)
	filter.add(cmd, "list", "documents")
	cmd.Flags().StringArrayVar(&req.Paths, "path", nil, "list only this file, folder or `glob` below a root (repeatable)")
	cmd.Flags().Int32VarP(&req.Limit, "limit", "n", 0, "the most `documents` to list (default: all)")
	cmd.Flags().StringVar(&req.PageToken, "page-token", "", "go on from the page that gave this `token`")
	return cmd
}

// listDocuments returns one page if req has a limit, and otherwise all of them as one.
func listDocuments(ctx context.Context, c *client.Client, req *winnowv1.ListDocumentsRequest) (*winnowv1.ListDocumentsResponse, error) {
	if req.GetLimit() != 0 {
		return c.ListDocuments(ctx, req)
	}
	all := &winnowv1.ListDocumentsResponse{}
	for req.Limit = 1000; ; {
		page, err := c.ListDocuments(ctx, req)
		if err != nil {
			return nil, err
		}
		all.Documents = append(all.Documents, page.GetDocuments()...)
		all.Notes = page.GetNotes()
		if req.PageToken = page.GetNextPageToken(); req.PageToken == "" {
			return all, nil
		}
	}
}

func newGetDocument(e *env) *cobra.Command {
	var collection string
	cmd := &cobra.Command{
		Use:     "get ID",
		Short:   "Print a document's stored text",
		Long:    "Print a document's stored text. With --json, also its metadata and where its chunks lie.",
		Example: "  winnow documents get README.md\n  winnow documents get history.txt --json | jq .chunks",
		Args:    cobra.MatchAll(needs("a document's id"), cobra.ExactArgs(1)),
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			reply, err := getDocument(ctx, c, collection, args[0])
			if err != nil {
				return err
			}
			return e.show(reply, func(out *output) {
				out.printf("%s", out.data(reply.GetText()))
				if out.terminal && !strings.HasSuffix(reply.GetText(), "\n") {
					out.printf("\n")
				}
			})
		}),
	}
	collectionFlag(cmd, &collection)
	return cmd
}

// getDocument takes name as an id, and failing that as a path from here.
func getDocument(ctx context.Context, c *client.Client, collection, name string) (*winnowv1.GetDocumentResponse, error) {
	reply, err := c.GetDocument(ctx, &winnowv1.GetDocumentRequest{Collection: collection, Id: name})
	if status.Code(err) == codes.NotFound {
		if reply, err := c.GetDocument(ctx, &winnowv1.GetDocumentRequest{Collection: collection, Id: storedName(name)}); err == nil {
			return reply, nil
		}
	}
	return reply, err
}

// storedName is the name under which a path was ingested, even if it is gone.
func storedName(name string) string {
	if resolved, err := walk.Resolve(name); err == nil {
		return resolved
	}
	if dir := filepath.Dir(name); dir != name {
		return filepath.Join(storedName(dir), filepath.Base(name))
	}
	return name
}

func newDeleteDocuments(e *env) *cobra.Command {
	req := &winnowv1.DeleteDocumentsRequest{}
	cmd := &cobra.Command{
		Use:     "delete {ID... | --root ROOT}",
		Short:   "Delete documents, but not the files they were read from",
		Example: "  winnow documents delete notes/old.md\n  winnow documents delete --root ~/old-project",
		Args: func(cmd *cobra.Command, args []string) error {
			if req.GetRoot() == "" {
				return needs("ids or --root")(cmd, args)
			} else if len(args) > 0 {
				return errors.New("delete takes ids or --root, not both")
			}
			return nil
		},
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			if err := findTargets(ctx, c, req, args); err != nil {
				return err
			}
			reply, err := c.DeleteDocuments(ctx, req)
			if err != nil {
				return err
			}
			return e.show(reply, func(out *output) { out.printf("Deleted %s.\n", plural(reply.GetDeleted(), "document")) })
		}),
	}
	collectionFlag(cmd, &req.Collection)
	cmd.Flags().StringVar(&req.Root, "root", "", "delete every document from this `folder` or URL")
	return cmd
}

// findTargets turns what the user typed into stored names. The API ignores
// a name that is not there, but on a command line that is a typing mistake.
func findTargets(ctx context.Context, c *client.Client, req *winnowv1.DeleteDocumentsRequest, names []string) error {
	for _, name := range names {
		reply, err := getDocument(ctx, c, req.GetCollection(), name)
		if err != nil {
			return err
		}
		req.Ids = append(req.Ids, reply.GetDocument().GetId())
	}
	if req.GetRoot() == "" {
		return nil
	}
	reply, err := c.GetCollection(ctx, &winnowv1.GetCollectionRequest{Collection: req.GetCollection()})
	if err != nil {
		return err
	}
	for _, root := range []string{req.GetRoot(), gitRoot(req.GetRoot()), storedName(req.GetRoot())} {
		if slices.Contains(reply.GetCollection().GetRoots(), root) {
			req.Root = root
			return nil
		}
	}
	return fmt.Errorf("collection %q has no root %q; \"winnow collections get\" lists its roots", req.GetCollection(), gitRoot(req.GetRoot()))
}
