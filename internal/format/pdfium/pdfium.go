// Package pdfium reads the words of a PDF's pages with PDFium, Chromium's PDF library.
// It runs as WebAssembly, with no files or network, and bounded in time and memory.
package pdfium

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	gopdfium "github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	// maxMemory is for each file being read, and holds the file too.
	maxMemory    = 512 << 20
	wasmPageSize = 64 << 10
	maxReaders   = 4

	// An ordinary page takes some hundredths of a second.
	maxPageTime = 30 * time.Second
	maxFileTime = 10 * time.Minute

	maxPages = 20_000
	maxChars = 64 << 20
)

// ErrEncrypted reports a file that needs a password to be opened.
var ErrEncrypted = errors.New("encrypted")

// A Document is what a PDF has besides its pages.
type Document struct {
	Outline []Bookmark
	// XFA says that the pages only stand in for a form that Adobe's programs would draw.
	XFA bool
}

// pool compiles PDFium on first use. That takes seconds, so the result is kept in
// the user's cache folder for the next process.
var pool = sync.OnceValues(func() (gopdfium.Pool, error) {
	config := webassembly.Config{
		MaxTotal: min(runtime.GOMAXPROCS(0), maxReaders),
		FSConfig: wazero.NewFSConfig(), // left out, it mounts "/"
		Stdout:   io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(maxMemory / wasmPageSize).
			WithCloseOnContextDone(true),
		Context: experimental.WithMemoryAllocator(
			experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
			experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return new(memory) })),
	}
	if dir, err := os.UserCacheDir(); err == nil {
		if cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(dir, "winnow")); err == nil {
			cached := config
			cached.RuntimeConfig = config.RuntimeConfig.WithCompilationCache(cache)
			if p, err := webassembly.Init(cached); err == nil {
				return p, nil
			}
		}
	}
	return webassembly.Init(config) // a cache that is full or read-only only costs time
})

// memory is an instance's linear memory. It grows fourfold, since wazero's own grows by quarters, and
// on its way to the limit leaves three times that for the collector.
type memory struct{ bytes []byte }

func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(cap(m.bytes)) {
		m.bytes = append(make([]byte, 0, max(size, min(4*uint64(cap(m.bytes)), maxMemory))), m.bytes...)
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

// Free leaves the memory to the collector, as a killed instance may still be using it.
func (*memory) Free() {}

// Read reads a file in its own instance of PDFium, and hands each page in turn to a function.
func Read(ctx context.Context, data []byte, each func(Page)) (Document, error) {
	p, err := pool()
	if err != nil {
		return Document{}, fmt.Errorf("start PDFium: %w", err)
	}
	instance, err := p.GetInstanceWithContext(ctx)
	if err != nil {
		return Document{}, err
	}
	// Closing would run more of a PDFium that may have failed; killing frees all the same.
	kill := sync.OnceValue(instance.Kill)
	defer kill() //nolint:errcheck // there is nothing more to do with it

	ctx, cancel := context.WithTimeoutCause(ctx, maxFileTime, fmt.Errorf("it takes more than %.0f minutes to read", maxFileTime.Minutes()))
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	pageTimer := time.AfterFunc(maxPageTime, func() { abort(fmt.Errorf("a page takes more than %s to read", maxPageTime)) })
	defer pageTimer.Stop()
	defer context.AfterFunc(ctx, func() { _ = kill() })()

	r := reader{Pdfium: instance}
	doc, err := r.read(data, func(p Page) {
		each(p)
		pageTimer.Reset(maxPageTime)
	})
	if ctx.Err() != nil {
		return Document{}, context.Cause(ctx)
	}
	return doc, err
}

type reader struct {
	gopdfium.Pdfium
	doc     references.FPDF_DOCUMENT
	form    references.FPDF_FORMHANDLE // once a field has been met
	total   int                        // characters so far
	objects int
}

var errDamaged = fmt.Errorf("it is damaged, or needs more than %d MB to read", maxMemory>>20)

func (r *reader) read(data []byte, each func(Page)) (Document, error) {
	opened, err := r.OpenDocument(&requests.OpenDocument{File: &data})
	switch {
	case errors.Is(err, pdferrors.ErrPassword), errors.Is(err, pdferrors.ErrSecurity):
		return Document{}, ErrEncrypted
	case errors.Is(err, pdferrors.ErrFormat):
		return Document{}, errors.New("it is damaged: its pages cannot be found")
	case err != nil:
		return Document{}, errDamaged
	}
	r.doc = opened.Document
	count, err := r.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: r.doc})
	if err != nil {
		return Document{}, errDamaged
	}
	if count.PageCount > maxPages {
		return Document{}, fmt.Errorf("it has more than %d pages", maxPages)
	}
	for i := range count.PageCount {
		page, err := r.readPage(i)
		if r.total > maxChars {
			return Document{}, fmt.Errorf("it holds more than %d MB of text", maxChars>>20)
		} else if err != nil {
			return Document{}, fmt.Errorf("page %d: %w", i+1, errDamaged)
		}
		each(page)
	}
	form, _ := try(r.FPDF_GetFormType, requests.FPDF_GetFormType{Document: r.doc})
	return Document{r.outline(nil, nil, 1), form.FormType == enums.FPDF_FORMTYPE_XFA_FULL}, nil
}
