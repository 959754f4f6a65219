// Package app puts the service together: the record, the indexes, the models and
// the API over them.
package app

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/frontend/ui"
	"github.com/winnow/winnow/internal/redact"
	"github.com/winnow/winnow/internal/service/access"
	"github.com/winnow/winnow/internal/service/corpus"
	"github.com/winnow/winnow/internal/service/explain"
	"github.com/winnow/winnow/internal/service/extract"
	"github.com/winnow/winnow/internal/service/receipt"
	"github.com/winnow/winnow/internal/service/server"
	"github.com/winnow/winnow/internal/telemetry"
	"github.com/winnow/winnow/memory"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// closeDeadline bounds the tidying up on a stop. What it leaves, the next start finishes.
const closeDeadline = 5 * time.Second

// Options describe the process that the service runs in.
type Options struct {
	Config     config.Config
	Version    string
	Background bool   // whether a command started it
	Listen     string // the TCP address that it is served on, if any
	Stop       func() // begins a graceful stop
	Log        *slog.Logger
}

// App is a running service. The caller must own its data folder.
type App struct {
	// Corpus and Memory are for a program that needs more than the API gives.
	Corpus *corpus.Corpus
	Memory *memory.Memory

	storage
	redactor *redact.Redactor
	facts    *extract.Worker // nil without a chat model
	proxy    *localProxy
	audit    *access.Audit
	handler  http.Handler
	log      *slog.Logger

	stopping   chan struct{}
	stopTraces func(context.Context)
	stop       context.CancelFunc
	work       sync.WaitGroup
}

// Open starts the service on the data folder that the configuration names.
func Open(ctx context.Context, opts Options) (*App, error) {
	a := &App{log: opts.Log, stopping: make(chan struct{})}
	var err error
	if a.redactor, err = redact.New(redact.Options(opts.Config.Redact)); err != nil {
		return nil, err
	}
	tracer, stopTraces, err := telemetry.NewTracer(ctx, opts.Version, a.log)
	if err != nil {
		return nil, err
	}
	if err := a.openStorage(ctx, opts.Config); err != nil {
		stopTraces(ctx)
		return nil, err
	}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	a.stop, a.stopTraces = stop, stopTraces
	a.audit = &access.Audit{AuditStore: a.db}
	a.work.Go(func() { a.runUpkeep(background, opts.Config.Retention) })
	a.work.Go(func() { a.audit.Run(background, a.log) })
	keys, err := a.openKeys(ctx, opts)
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}

	a.Corpus = corpus.New(a.db, a.engine, a.redactor)
	a.Memory = memory.New(memory.Options{Store: a.db, Index: a.engine, Split: splitTurn, Redactor: a.redactor})
	a.engine.SetReader(a.Memory.Notice)
	receipts := receipt.New(a.db, a.Memory)
	if model := a.chatModel(opts.Config.Chat); model != nil {
		a.facts = &extract.Worker{Memory: a.Memory, Model: model, Source: opts.Config.Chat.Model, Claim: a.db.Claim, Log: a.log}
		a.work.Go(func() { a.facts.Run(background) })
	}
	if a.proxy, err = newProxy(opts.Config, a.redactor, a.log); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	assembler := a.newAssembler(background, opts.Config, receipts)
	a.handler, err = server.New(server.Options{
		Corpus:    a.Corpus,
		Memory:    a.Memory,
		Assembler: assembler,
		Explainer: &explain.Explainer{Assembler: assembler, Store: a.db, Vectors: a.engine},
		Receipts:  receipts,
		Users:     a.db,
		Usage:     a.db,
		Engine:    a.engine,
		Store:     &a.storage,
		Keys:      keys,
		Audit:     a.audit,
		Quotas:    &access.Quotas{Store: a.db, Limit: opts.Config.Limits.Quota},
		Proxy:     a.proxy,
		Inspector: ui.Handler(),
		Local:     a.proxy.pipe,
		Identity: &winnowv1.StatusResponse{
			Version: opts.Version, Config: opts.Config.Digest(), Pid: int32(os.Getpid()), Background: opts.Background,
			Data: opts.Config.Data, Listen: opts.Listen, Started: timestamppb.Now(),
		},
		Sanitize: sanitizer(opts.Config),
		Timeout:  time.Duration(opts.Config.Limits.TimeoutSeconds) * time.Second,
		Ready:    a.ready,
		Stop:     opts.Stop,
		Stopping: a.stopping,
		Log:      a.log,
		Tracer:   tracer,
	})
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// Handler serves gRPC, the JSON routes, the proxy, the probes and the metrics.
func (a *App) Handler() http.Handler { return a.handler }

// Busy reports whether background work is under way.
func (a *App) Busy() bool { return a.engine.Busy() || a.facts.Busy() || a.proxy.Busy() }

// Drain makes the service say that it is not ready. It goes on answering. Call it once at most.
func (a *App) Drain() { close(a.stopping) }

// Close stops the service. No call may be under way.
func (a *App) Close() error {
	a.proxy.close()
	a.stop()
	a.work.Wait()
	ctx, cancel := context.WithTimeout(fault.Urgent(context.Background()), closeDeadline)
	defer cancel()
	if err := a.audit.Flush(ctx); err != nil {
		a.log.Warn("the last entries in the audit log stay unfinished", "error", err)
	}
	defer a.stopTraces(ctx) // last, since a collector that is down takes all the time left
	return a.closeStorage(ctx)
}
