package corpus

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/winnow/winnow/ingest"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/retrieve"
)

// Ingestion is one caller's run of writes to a root. It is not safe for
// concurrent use.
type Ingestion struct {
	corpus   *Corpus
	to       Destination
	opts     Options
	rules    metadataRules
	scope    retrieve.Scope  // 0 until the collection exists
	seen     map[string]bool // the paths that the caller has said exist
	complete bool            // they are all that do
	skips    []Skip
	warnings warnings

	// Counts says what has been done so far.
	Counts Counts
}

// Options apply to every document of an ingestion.
type Options struct {
	Read ingest.ExtractOptions
	// Metadata goes to every document, and then PathMetadata to some.
	Metadata     string
	PathMetadata []PathMetadata
	// KeepMetadata leaves a stored document the keys that it is not given again.
	KeepMetadata bool
}

// Begin starts an ingestion. It writes nothing yet.
func (c *Corpus) Begin(ctx context.Context, to Destination, opts Options) (*Ingestion, error) {
	if _, err := ingest.Extract("", nil, opts.Read); err != nil {
		return nil, fault.Invalid.Errorf("encoding: %w", err)
	}
	rules, err := newMetadataRules(opts.PathMetadata)
	if err != nil {
		return nil, err
	}
	scope, err := c.store.CollectionScope(ctx, to.Tenant, to.Collection)
	return &Ingestion{
		corpus: c, to: to, opts: opts, rules: rules, scope: scope,
		seen: map[string]bool{}, warnings: warnings{lostKeys: map[string]bool{}},
	}, err
}

// Input is a document as it is sent: Text or, if IsFile, a file's Data.
type Input struct {
	Path, Title, Metadata string
	Text                  string
	Data                  []byte
	IsFile                bool
}

// WriteAll stores inputs in one step, or none if one cannot be read. With sync, that
// step also removes the rest of the root.
func (in *Ingestion) WriteAll(ctx context.Context, inputs []Input, sync bool) error {
	for i, input := range inputs {
		if in.seen[input.Path] {
			return fault.Invalid.Errorf("documents[%d].id: %q is given twice", i, input.Path)
		}
		in.seen[input.Path] = true
	}
	b, err := in.read(ctx, inputs)
	if err != nil {
		return err
	}
	for i, err := range b.failures {
		if errors.Is(err, ingest.ErrBinary) {
			err = fmt.Errorf("%w; the id's extension, such as .pdf, says how to read it", err)
		}
		if err != nil {
			return fault.Invalid.Errorf("documents[%d]: %q: %w", i, inputs[i].Path, err)
		}
	}
	in.complete = sync
	return in.write(ctx, b)
}

// WriteEach stores inputs in one step, and returns for each the reason that it
// was not, or nil. One that is [ingest.ErrBinary] loses what was stored for it;
// after any other error that stays.
func (in *Ingestion) WriteEach(ctx context.Context, inputs []Input) ([]error, error) {
	for _, input := range inputs {
		in.seen[input.Path] = true
	}
	b, err := in.read(ctx, inputs)
	if err != nil {
		return nil, err
	}
	in.skipFailures(b)
	return b.failures, in.write(ctx, b)
}

// Manifest returns the digests of the root's files that would be stored as they
// are now if they were sent again.
func (in *Ingestion) Manifest(ctx context.Context) (map[string][sha256.Size]byte, error) {
	docs, err := in.corpus.store.DocumentsAt(ctx, in.scope, in.to.Root, nil)
	manifest := make(map[string][sha256.Size]byte, len(docs))
	for _, doc := range docs {
		if doc.Origin == in.fileOrigin(doc.Path, doc.Digest, in.metadata(Input{Path: doc.Path}, doc)) {
			manifest[doc.Path] = doc.Digest
		}
	}
	return manifest, err
}

// Keep says that files exist which are not sent.
func (in *Ingestion) Keep(paths []string) {
	for _, path := range paths {
		in.seen[path] = true
	}
	in.Counts.Unchanged += len(paths)
}

// End makes sure that the collection exists. If the caller has been through the
// whole root, it removes what was neither written nor kept.
func (in *Ingestion) End(ctx context.Context, complete bool) error {
	in.complete = complete
	return in.write(ctx, batch{skips: in.skips})
}

// Scope returns the collection's scope, once anything has been written.
func (in *Ingestion) Scope() retrieve.Scope { return in.scope }

// A batch is inputs that have been read. Each has a reading, a failure, or neither if
// it is stored already.
type batch struct {
	inputs   []Input
	readings []*reading
	failures []error
	stored   map[string]Document // by path
	skips    []Skip
}

func (in *Ingestion) read(ctx context.Context, inputs []Input) (b batch, err error) {
	if len(inputs) > 0 {
		in.corpus.engine.Expect()
	}
	b = batch{inputs: inputs, readings: make([]*reading, len(inputs)), failures: make([]error, len(inputs))}
	if b.stored, err = in.stored(ctx, inputs); err != nil {
		return b, err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	now := time.Now()
	for i, input := range inputs {
		old := b.stored[input.Path]
		d := in.draft(ctx, input, old)
		if old.Origin == d.Origin {
			in.Counts.Unchanged++
			continue
		}
		group.Go(func() error {
			if ctx.Err() == nil {
				b.readings[i], b.failures[i] = d.read(now, in.corpus.redactor)
			}
			return ctx.Err()
		})
	}
	return b, group.Wait()
}

func (in *Ingestion) write(ctx context.Context, b batch) error {
	w := Write{Destination: in.to, Skips: b.skips}
	if in.complete {
		w.Keep = in.seen
	}
	for i, r := range b.readings {
		if r != nil {
			w.Put = append(w.Put, r.Content)
			in.warnings.add(b.stored[r.Path], r)
		} else if errors.Is(b.failures[i], ingest.ErrBinary) {
			w.Remove = append(w.Remove, b.inputs[i].Path)
		}
	}
	scope, counts, err := in.corpus.store.WriteDocuments(ctx, w)
	if err != nil {
		return err
	}
	in.scope = scope
	in.Counts.add(counts)
	if counts != (Counts{}) {
		in.corpus.engine.Wrote(in.to.Tenant, scope)
	}
	return nil
}

func (in *Ingestion) stored(ctx context.Context, inputs []Input) (map[string]Document, error) {
	paths := make([]string, len(inputs))
	for i, input := range inputs {
		paths[i] = input.Path
	}
	docs, err := in.corpus.store.DocumentsAt(ctx, in.scope, in.to.Root, paths)
	byPath := make(map[string]Document, len(docs))
	for _, doc := range docs {
		byPath[doc.Path] = doc
	}
	return byPath, err
}
