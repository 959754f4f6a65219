package cli

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/upload"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func init() { register(newIngest) }

// readFlags say how files are read, for ingest and for --from.
type readFlags struct {
	encoding         string
	skipHiddenSheets bool
	metadata         pairs
	metadataFile     metadataFile
	keepMetadata     bool
	showSkipped      bool

	flags *pflag.FlagSet
}

func (f *readFlags) add(cmd *cobra.Command) {
	f.flags = pflag.NewFlagSet("", pflag.ContinueOnError)
	f.flags.StringVar(&f.encoding, "encoding", "", "the `encoding` of files that are not UTF-8, such as windows-1252")
	f.flags.BoolVar(&f.skipHiddenSheets, "skip-hidden-sheets", false, "leave out hidden sheets, rows, columns and slides")
	f.flags.Var(&f.metadata, "metadata", "give every file this metadata (repeatable)")
	f.flags.Var(&f.metadataFile, "metadata-file", `give files their own metadata, from JSON such as {"hr/*.pdf": {"team": "hr"}}`)
	f.flags.BoolVar(&f.keepMetadata, "keep-metadata", false, "let stored files keep the metadata that is not given again")
	f.flags.BoolVar(&f.showSkipped, "show-skipped", false, "list the files that are skipped, and why")
	cmd.Flags().AddFlagSet(f.flags)
}

// given returns the name of one of the flags that were given, if any was.
func (f *readFlags) given() (name string) {
	f.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = flag.Name
		}
	})
	return name
}

func (f *readFlags) options(collection string) upload.Options {
	return upload.Options{
		Collection: collection, Encoding: f.encoding, SkipHiddenSheets: f.skipHiddenSheets,
		Metadata: f.metadata.proto(), PathMetadata: f.metadataFile, KeepMetadata: f.keepMetadata,
	}
}

type ingestFlags struct {
	readFlags
	collection string
	id         string
	wait       bool
	watch      bool
}

func newIngest(e *env) *cobra.Command {
	var f ingestFlags
	cmd := &cobra.Command{
		Use:     "ingest PATH...",
		GroupID: groupUse,
		Short:   "Index folders, files, git repositories or standard input",
		Long: `Index folders, files, git repositories or standard input ("-").

It reads text and code, PDF, Word, PowerPoint, Excel, CSV, HTML, EPUB, email,
notebooks and JSON. Running it again costs only what changed, and removes the files
that a folder or repository no longer has. It honours .gitignore and .winnowignore,
and skips binaries, lock files, minified files and key files.

Each run replaces its files' metadata, unless it has --keep-metadata.`,
		Example: `  winnow ingest .
  winnow ingest docs README.md --collection handbook --metadata lang=en
  winnow ingest docs --metadata-file labels.json --keep-metadata
  winnow ingest ~/papers --watch
  winnow ingest https://github.com/spf13/cobra --wait
  git log -50 | winnow ingest - --id history.txt`,
		Args: cobra.MatchAll(needs("a folder, a file, a git URL or -"), f.checkStdin),
		RunE: e.run(func(ctx context.Context, c *client.Client, args []string) error { return e.ingest(ctx, c, args, &f) }),
	}
	collectionFlag(cmd, &f.collection)
	f.add(cmd)
	cmd.Flags().StringVar(&f.id, "id", "", "the `name` of the document on standard input; its extension says how to read it")
	cmd.Flags().BoolVar(&f.wait, "wait", false, "return only when every chunk has a vector")
	cmd.Flags().BoolVar(&f.watch, "watch", false, "keep the folders current as they change, until interrupted")
	return cmd
}

func (f *ingestFlags) checkStdin(_ *cobra.Command, args []string) error {
	switch i := slices.Index(args, "-"); {
	case i >= 0 && f.id == "":
		return usageErrorf("standard input needs a name: add --id, such as --id notes.md")
	case i < 0 && f.id != "":
		return usageErrorf("--id names standard input, so it needs the path -")
	case i >= 0 && slices.Contains(args[i+1:], "-"):
		return usageErrorf("standard input can be read only once")
	}
	return nil
}

func (e *env) ingest(ctx context.Context, c *client.Client, args []string, f *ingestFlags) error {
	sources, err := findSources(ctx, c, f.collection, args, f.id)
	if err != nil {
		return err
	}
	if f.wait {
		ctx, cancel := context.WithCancel(ctx)
		defer e.loadModel(ctx, c)()
		defer cancel()
	}
	if f.watch {
		return e.watch(ctx, c, sources, f)
	}
	total := &winnowv1.IngestResponse{}
	failed := 0
	for i, s := range sources {
		start := time.Now()
		opts := f.options(f.collection)
		opts.Wait = f.wait && i == len(sources)-1 // it waits for the whole collection
		summary, err := e.upload(ctx, c, s, opts)
		if err != nil {
			return err
		}
		e.reportProblems(s, summary, f.showSkipped)
		if !e.json {
			e.progress.clear()
			e.stdout.printf("%s\n", describeUpload(s, summary, time.Since(start)))
		}
		addCounts(total, summary.IngestResponse)
		failed += len(summary.Failed)
	}
	e.note(total.GetNotes()...)
	e.tellIfEmbedding(ctx, c, total.GetCoverage())
	if err := e.show(total, func(*output) {}); err != nil || failed == 0 {
		return err
	}
	return &exitError{exitPartial, fmt.Errorf("%s could not be read", plural(failed, "path"))}
}

// tellIfEmbedding warns that searches will be poorer for a while.
func (e *env) tellIfEmbedding(ctx context.Context, c *client.Client, coverage *winnowv1.Coverage) {
	left := coverage.GetItems() - coverage.GetWithVectors()
	if left == 0 || e.json {
		return
	}
	status, _ := c.Status(ctx, &winnowv1.StatusRequest{}) // without it, nothing is said
	switch status.GetModel().GetState() {
	case winnowv1.ModelState_MODEL_STATE_UNSPECIFIED, winnowv1.ModelState_MODEL_STATE_OFF, winnowv1.ModelState_MODEL_STATE_FAILED:
	default:
		e.tellf("%s\n", e.stderr.dim("You can search now, but the vectors of "+plural(left, "chunk")+" are still to be made: --wait waits for them."))
	}
}

func addCounts(total, r *winnowv1.IngestResponse) {
	total.Added += r.GetAdded()
	total.Updated += r.GetUpdated()
	total.Unchanged += r.GetUnchanged()
	total.Removed += r.GetRemoved()
	total.Chunks += r.GetChunks()
	total.Coverage = r.GetCoverage()
	total.Warnings = append(total.Warnings, r.GetWarnings()...)
	for _, note := range r.GetNotes() {
		if !slices.Contains(total.Notes, note) {
			total.Notes = append(total.Notes, note)
		}
	}
}

// reportProblems lists warnings and what failed. It lists what was skipped when asked to, or
// when the user named the files and would otherwise think them stored.
func (e *env) reportProblems(s source, summary *upload.Summary, showSkipped bool) {
	if showSkipped || !s.whole() {
		for _, r := range summary.Skipped {
			e.tellf("%s %s: %s\n", e.stderr.dim("skipped"), safeLine(r.Path), safeLine(r.Reason))
		}
	}
	for _, r := range summary.Failed {
		e.tellf("%s %s: %s\n", e.stderr.red("unreadable"), safeLine(r.Path), safeLine(r.Reason))
	}
	for _, warning := range summary.GetWarnings() {
		e.tellf("%s %s\n", e.stderr.yellow("warning:"), safeLine(warning))
	}
}

// describeUpload writes "/src/app: 3 added, 40 unchanged, 2 skipped (31 chunks, 0.2 s)".
func describeUpload(s source, summary *upload.Summary, took time.Duration) string {
	name := cmp.Or(s.id, summary.Root)
	if len(s.files) == 1 {
		name = path.Join(name, s.files[0])
	}
	var counts []string
	count := func(n int, what string) {
		if n > 0 {
			counts = append(counts, commas(n)+" "+what)
		}
	}
	count(int(summary.GetAdded()), "added")
	count(int(summary.GetUpdated()), "updated")
	count(int(summary.GetRemoved()), "removed")
	count(int(summary.GetUnchanged()), "unchanged")
	count(len(summary.Skipped), "skipped")
	count(len(summary.Failed), "unreadable")
	cost := fmt.Sprintf("%.1f s", took.Seconds())
	if summary.GetChunks() > 0 {
		cost = plural(summary.GetChunks(), "chunk") + ", " + cost
	}
	return fmt.Sprintf("%s: %s (%s)", safeLine(name), cmp.Or(strings.Join(counts, ", "), "no files"), cost)
}
