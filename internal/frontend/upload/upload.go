// Package upload brings a root of a collection up to date from files on this
// machine, sending only those that changed.
package upload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/winnow/winnow/internal/frontend/retry"
	"github.com/winnow/winnow/internal/frontend/walk"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// Options say where files go, and how they are read.
type Options struct {
	Collection string
	// Root names where the files come from. Left out, it is their folder.
	Root string
	// Encoding is that of text files that are neither UTF-8 nor marked.
	Encoding string
	// SkipHiddenSheets leaves out hidden sheets, rows, columns and slides.
	SkipHiddenSheets bool
	// Metadata is given to every file, and then PathMetadata to some.
	Metadata     *structpb.Struct
	PathMetadata []*winnowv1.PathMetadata
	// KeepMetadata leaves a stored file the keys that it is not given again.
	KeepMetadata bool
	// Wait holds the summary back until the whole collection has vectors.
	Wait bool
	// Data is Winnow's data folder, which is never read.
	Data string
	// Progress, if set, is called after each step, from one goroutine at a time.
	Progress func(Progress)

	seen *statCache // of a watched folder
}

// Progress is how far an upload has come.
type Progress struct {
	// Read counts the files read, Changed those of them that must be sent, and
	// Stored those that the server has made durable.
	Read, Changed, Stored int
	// Paths are the files that this step made durable.
	Paths []string
	// Embedding is set while the upload waits for vectors.
	Embedding *winnowv1.Coverage
}

// A Refusal is a file that was not stored, or a folder (ending in a slash)
// that was not entered.
type Refusal struct {
	Path, Reason string
}

// Summary is what an upload did.
type Summary struct {
	*winnowv1.IngestResponse
	// Root is the name that the files are stored under.
	Root string
	// Skipped were left out on purpose.
	Skipped []Refusal
	// Failed could not be read. What was stored for them before stays.
	Failed []Refusal
}

// Folder makes a root hold what dir holds now. Files that are gone are
// removed, unless some folder could not be read.
func Folder(ctx context.Context, docs winnowv1.DocumentServiceClient, dir string, opts Options) (*Summary, error) {
	dir, err := walk.Resolve(dir)
	if err != nil {
		return nil, err
	}
	opts.Root = cmp.Or(opts.Root, dir)
	return run(ctx, docs, walk.Folder(dir, opts.walk()), true, opts)
}

// Files adds or replaces some paths below dir, and removes nothing.
func Files(ctx context.Context, docs winnowv1.DocumentServiceClient, dir string, paths []string, opts Options) (*Summary, error) {
	dir, err := walk.Resolve(dir)
	if err != nil {
		return nil, err
	}
	opts.Root = cmp.Or(opts.Root, dir)
	return run(ctx, docs, walk.Files(dir, paths, opts.walk()), false, opts)
}

// Reader adds or replaces one document, whose bytes come from r.
func Reader(ctx context.Context, docs winnowv1.DocumentServiceClient, id string, r io.Reader, opts Options) (*Summary, error) {
	entry := walk.Read(id, r, opts.walk())
	return run(ctx, docs, func(yield func(walk.Entry) bool) { yield(entry) }, false, opts)
}

func (o Options) walk() walk.Options {
	return walk.Options{Data: o.Data, Wide: strings.HasPrefix(strings.ToLower(o.Encoding), "utf-16")}
}

func run(ctx context.Context, docs winnowv1.DocumentServiceClient, entries iter.Seq[walk.Entry], prune bool, opts Options) (*Summary, error) {
	if !utf8.ValidString(opts.Root) {
		return nil, fmt.Errorf("the name of %q is not valid UTF-8", opts.Root)
	}
	u, earlier := new(upload), 0
	err := retry.WhileBusy(ctx, func() error {
		earlier += u.progress.Stored
		u = &upload{opts: opts, summary: Summary{Root: opts.Root}}
		return u.run(ctx, docs, entries, prune)
	})
	if err != nil {
		return nil, err
	}
	if earlier > 0 {
		u.summary.Notes = append(u.summary.Notes, fmt.Sprintf("the server was busy, so the upload began again: the %d files stored before that count as unchanged", earlier))
	}
	return u.result(), nil
}

func (u *upload) run(ctx context.Context, docs winnowv1.DocumentServiceClient, entries iter.Seq[walk.Entry], prune bool) (err error) {
	group, ctx := errgroup.WithContext(ctx)
	if u.stream, err = docs.IngestFiles(ctx); err != nil {
		return err
	}
	group.Go(func() error {
		manifest, err := u.start()
		if err != nil {
			return err
		}
		// Reading the next files overlaps with the server's work on the last.
		group.Go(func() error { return sendError(u.send(entries, manifest, prune)) })
		return u.receive()
	})
	return group.Wait()
}

// start opens the stream, and returns the hashes of what the server has.
func (u *upload) start() (map[string][]byte, error) {
	err := u.stream.Send(&winnowv1.IngestFilesRequest{Step: &winnowv1.IngestFilesRequest_Start_{
		Start: &winnowv1.IngestFilesRequest_Start{
			Collection: u.opts.Collection, Root: u.opts.Root, Encoding: u.opts.Encoding, SkipHiddenSheets: u.opts.SkipHiddenSheets,
			Metadata: u.opts.Metadata, PathMetadata: u.opts.PathMetadata, KeepMetadata: u.opts.KeepMetadata,
		},
	}})
	if err := sendError(err); err != nil {
		return nil, err
	}
	manifest := map[string][]byte{}
	for {
		step, err := u.recv()
		if err != nil {
			return nil, err
		}
		maps.Copy(manifest, step.GetManifest().GetSha256())
		if step.GetManifest().GetLast() {
			return manifest, nil
		}
	}
}

// sendError drops the io.EOF that Send returns on a broken stream: Recv has the cause.
func sendError(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
