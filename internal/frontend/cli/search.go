package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/walk"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func init() { register(newSearch) }

func newSearch(e *env) *cobra.Command {
	var s scope
	var limit int32
	cmd := &cobra.Command{
		Use:     "search QUERY",
		GroupID: groupUse,
		Short:   "Find the chunks that best answer a query",
		Example: `  winnow search "where are retries configured?"
  winnow search parseHeader --from . --path '*.go' --limit 3
  winnow search refunds --collection handbook --filter lang=en --json`,
		PreRunE: func(*cobra.Command, []string) error {
			if limit < 1 {
				return usageErrorf("--limit must be 1 or more, not %d", limit)
			}
			return nil
		},
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error {
			if err := e.prepare(ctx, c, &s); err != nil {
				return err
			}
			reply, err := c.Search(ctx, &winnowv1.SearchRequest{
				Collections: s.collections, Query: strings.Join(args, " "), Limit: limit,
				Filter: s.filter.proto(), Roots: s.roots, Paths: s.paths, Rerank: s.rerank, Ranking: s.ranking(),
			})
			if err != nil {
				return err
			}
			defer e.note(reply.GetNotes()...)
			return e.show(reply, func(out *output) {
				printHits(out, reply.GetHits())
				e.tellf("%s\n", e.stderr.dim(plural(len(reply.GetHits()), "hit")+". "+describeCoverage(reply.GetCoverage(), s.mode)))
			})
		}),
	}
	s.add(cmd)
	cmd.Flags().Int32VarP(&limit, "limit", "n", 10, "the most `hits` to show")
	return cmd
}

func printHits(out *output, hits []*winnowv1.Hit) {
	here, _ := walk.Resolve(".") // without one, paths stay absolute
	for _, hit := range hits {
		p := hit.GetPlace()
		about := fmt.Sprintf("relevance %.2f", hit.GetScores().GetRelevance())
		if trail := cmp.Or(strings.Join(p.GetTrail(), " > "), hit.GetTitle()); trail != "" {
			about = safeLine(trail) + " · " + about
		}
		out.printf("%s  %s\n", out.cyan(citation(displayPath(here, hit), p)), out.dim(about))
		for line := range strings.SplitSeq(strings.TrimRight(safeText(hit.GetText()), "\n"), "\n") {
			out.printf("%s\n", strings.TrimRight("    "+line, " "))
		}
		out.printf("\n")
	}
}

// displayPath names a hit's document as briefly as still opens it from here.
func displayPath(here string, hit *winnowv1.Hit) string {
	if rel, below := walk.Below(here, hit.GetDocumentId()); below && filepath.IsAbs(hit.GetRoot()) {
		return rel
	}
	return hit.GetDocumentId()
}

// located is a hit's place or a receipt's piece.
type located interface {
	GetFirstLine() int32
	GetLastLine() int32
	GetLocation() *winnowv1.Location
}

// citation writes "a.go:3-9" or "a.pdf, page 2". It leaves out lines that are not the file's own.
func citation(name string, p located) string {
	switch location := p.GetLocation(); {
	case location == nil:
		return place(name, p.GetFirstLine(), p.GetLastLine())
	case location.GetLabel() != "":
		name += ", " + location.GetLabel()
	}
	return safeLine(name)
}
