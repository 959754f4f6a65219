package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/client"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// scope is the flags that search and assemble share: where to look, and how.
type scope struct {
	read        readFlags
	from        string
	collections []string
	filter      filterFlag
	paths       []string
	roots       []string // set by prepare
	rerank      bool
	mode        searchMode
	preferNewer string
}

func (s *scope) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.from, "from", "", "index this folder, file or git URL first, and search only that `path`")
	flags.StringArrayVarP(&s.collections, "collection", "c", []string{defaultCollection}, "the `name` of a collection to search (repeatable)")
	s.filter.add(cmd, "search", "documents")
	flags.StringVar(&s.preferNewer, "prefer-newer", "", "favour documents with a later date under this `key` of their metadata")
	flags.StringArrayVar(&s.paths, "path", nil, "search only this file, folder or `glob` below a root (repeatable)")
	flags.BoolVar(&s.rerank, "rerank", false, "have a cross-encoder look again at the best hits")
	flags.Var(&s.mode, "mode", "hybrid, keyword or vector")
	s.read.add(cmd)
	_ = cmd.RegisterFlagCompletionFunc("mode", cobra.FixedCompletions(searchModes, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	cmd.Args = cobra.MatchAll(needs("a query"), s.check)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
}

func (s *scope) check(cmd *cobra.Command, _ []string) error {
	switch {
	case cmd.Flags().Changed("from") && (s.from == "" || s.from == "-"):
		return usageErrorf("--from takes a folder, a file or a git URL")
	case s.from != "" && len(s.collections) > 1:
		return usageErrorf("--from searches one root, so it takes one --collection")
	case s.from == "" && s.read.given() != "":
		return usageErrorf("--%s applies to --from; to search by metadata, use --filter", s.read.given())
	}
	return nil
}

func (s *scope) ranking() *winnowv1.Ranking {
	return &winnowv1.Ranking{Mode: winnowv1.SearchMode(s.mode), PreferNewer: s.preferNewer}
}

// prepare readies a search: it ingests --from while the model loads, and
// narrows the scope to what it ingested.
func (e *env) prepare(ctx context.Context, c *client.Client, s *scope) error {
	from, err := s.source(ctx, c)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if winnowv1.SearchMode(s.mode) != winnowv1.SearchMode_SEARCH_MODE_KEYWORD {
		defer e.loadModel(ctx, c)()
	}
	if s.from == "" {
		return nil
	}
	if err = e.ingestFrom(ctx, c, from, s); err != nil {
		cancel() // so as not to wait for the model
	}
	return err
}

// source finds what --from names. Without it, it checks that there is something
// to search, so that a mistyped name does not first cost a download.
func (s *scope) source(ctx context.Context, c *client.Client) (source, error) {
	if s.from != "" {
		sources, err := findSources(ctx, c, s.collections[0], []string{s.from}, "")
		if err != nil {
			return source{}, err
		}
		return sources[0], nil
	}
	_, err := c.ListDocuments(ctx, &winnowv1.ListDocumentsRequest{Collection: s.collections[0], Limit: 1})
	if status.Code(err) == codes.NotFound {
		err = fmt.Errorf("collection %q does not exist: %s", s.collections[0], collectionHint(ctx, c))
	}
	return source{}, err
}

// collectionHint says what could be searched instead.
func collectionHint(ctx context.Context, c *client.Client) string {
	const shown = 5
	reply, _ := c.ListCollections(ctx, &winnowv1.ListCollectionsRequest{}) // without it, the hint is a general one
	var names []string
	for _, collection := range reply.GetCollections() {
		names = append(names, strconv.Quote(collection.GetName()))
	}
	switch {
	case len(names) == 0:
		return `fill it with "winnow ingest", or add --from FOLDER`
	case len(names) > shown:
		return `give --collection one that "winnow collections list" shows, or add --from FOLDER`
	}
	return "use --collection " + strings.Join(names, " or ") + ", or add --from FOLDER"
}

func (e *env) ingestFrom(ctx context.Context, c *client.Client, from source, s *scope) error {
	if len(s.read.metadata)+len(s.read.metadataFile) == 0 {
		s.read.keepMetadata = true // a search must not take away the labels that an ingest gave
	}
	if !from.whole() && len(s.paths) > 0 {
		return usageErrorf("--path narrows a folder, and --from names one file")
	}
	start := time.Now()
	summary, err := e.upload(ctx, c, from, s.read.options(s.collections[0]))
	if err != nil {
		return err
	}
	e.reportProblems(from, summary, s.read.showSkipped)
	e.tellf("%s\n", e.stderr.dim(describeUpload(from, summary, time.Since(start))))
	e.note(summary.GetNotes()...)
	if summary.GetAdded()+summary.GetUpdated()+summary.GetUnchanged() == 0 {
		if len(summary.Skipped) > 0 && from.whole() && !s.read.showSkipped {
			return fmt.Errorf("%s has nothing to search; --show-skipped says why", summary.Root)
		}
		return fmt.Errorf("%s has nothing to search", summary.Root)
	}
	s.roots = []string{summary.Root}
	if !from.whole() {
		s.paths = []string{globQuoter.Replace(from.files[0])}
	}
	return nil
}

// globQuoter makes a path such as "pages/[id].tsx" match itself.
var globQuoter = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// describeCoverage says how much of what was searched had vectors.
func describeCoverage(c *winnowv1.Coverage, mode searchMode) string {
	searched := "Searched " + plural(c.GetItems(), "chunk")
	switch {
	case winnowv1.SearchMode(mode) == winnowv1.SearchMode_SEARCH_MODE_VECTOR:
		return fmt.Sprintf("Searched %s of %s by vector.", commas(c.GetWithVectors()), plural(c.GetItems(), "chunk"))
	case c.GetWithVectors() == 0 || winnowv1.SearchMode(mode) == winnowv1.SearchMode_SEARCH_MODE_KEYWORD:
		return searched + " by keyword."
	case c.GetWithVectors() < c.GetItems():
		return fmt.Sprintf("%s by keyword, and the %s with vectors so far by meaning too.", searched, commas(c.GetWithVectors()))
	}
	return searched + " by keyword and meaning."
}
