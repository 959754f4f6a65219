// Package apptest runs the real service in a test's own process.
package apptest

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/app"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/record/pgtest"
)

// Options choose how the service is set up.
type Options struct {
	// Config gets a new data folder unless it names one.
	Config config.Config
	// Vectors loads the built-in embedding model. Without it, and unless Config
	// names a model, search is by keyword.
	Vectors bool
}

// Server is a running service and a client of it.
type Server struct {
	*client.Client
	URL  string // of its JSON routes
	Data string // its data folder
	// Shutdown stops it, as the end of the test otherwise does.
	Shutdown func()

	t    testing.TB
	opts Options
}

// Start starts a service on loopback.
func Start(t testing.TB, opts Options) *Server {
	t.Helper()
	if opts.Config.Data == "" {
		opts.Config.Data = t.TempDir()
		if os.Getenv("WINNOW_TEST_SHARED") != "" {
			opts.Config.Postgres, opts.Config.Qdrant.URL = pgtest.URL(t), os.Getenv("WINNOW_TEST_QDRANT")
		}
	}
	if !opts.Vectors && opts.Config.Embedding.Model == "" {
		opts.Config.Embedding.Model = config.NoModel
	}
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	service, err := app.Open(t.Context(), app.Options{Config: opts.Config, Stop: func() {}, Log: log})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(service.Handler())
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	c, err := client.New(server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}

	s := &Server{Client: c, URL: server.URL, Data: opts.Config.Data, t: t, opts: opts}
	s.Shutdown = sync.OnceFunc(func() {
		_ = c.Close() // every call has had its answer
		server.Close()
		if err := service.Close(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(s.Shutdown)
	return s
}

// Restart stops the service and starts another on the same data folder.
func (s *Server) Restart() *Server {
	s.t.Helper()
	s.Shutdown()
	return Start(s.t, s.opts)
}
